/* Raw text, escaped as in every table and then made inert in a markup language. */
#ifndef FORMATS_OUTPUT_MARKUP_H
#define FORMATS_OUTPUT_MARKUP_H

#include "util/output.h"

/* For an element's content, or an attribute's value. */
void xml_put_text(struct output *output, const char *text);
/* As a code span in a Markdown table's cell, or outside a table. Empty text gives nothing. */
void markdown_put_code(struct output *output, const char *text, bool in_table);

#endif
