/*
 * A document as one HTML file that needs no network. Its text and lists are plain HTML. Scripts
 * draw its charts, which a build without HAVE_DYGRAPHS leaves out.
 */
#ifndef FORMATS_OUTPUT_PAGE_PAGE_H
#define FORMATS_OUTPUT_PAGE_PAGE_H

#include "formats/output/document.h"
#include "util/output.h"

extern const struct document_limits page_limits;

void page_write(const struct document *document, struct output *output);

#endif
