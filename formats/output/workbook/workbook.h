/* A document as an .xlsx workbook: a summary sheet, then a sheet of charts for each section. */
#ifndef FORMATS_OUTPUT_WORKBOOK_WORKBOOK_H
#define FORMATS_OUTPUT_WORKBOOK_WORKBOOK_H

#include "formats/output/document.h"
#include "util/output.h"

/* Only in a build with HAVE_XLSXWRITER. */
extern const struct document_limits workbook_limits;

/* OUTPUT is the draft of a regular file, with nothing written to it yet. */
struct error *workbook_write(const struct document *document, struct output *output) MUST_CHECK;

#endif
