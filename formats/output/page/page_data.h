/* A document's charts as the JSON that data.js describes. */
#ifndef FORMATS_OUTPUT_PAGE_PAGE_DATA_H
#define FORMATS_OUTPUT_PAGE_PAGE_DATA_H

#include "formats/output/document.h"
#include "util/output.h"

/*
 * The time that a page counts from. JavaScript's numbers cannot hold a date in nanoseconds, so
 * times are relative to this. It is a round number, so that round times stay round.
 */
int64_t page_epoch(const struct document *document);

void page_data_write(const struct document *document, struct output *output);

#endif
