/* What every page shares: its frame, and text that stays text. */
#ifndef FORMATS_OUTPUT_PAGE_HTML_H
#define FORMATS_OUTPUT_PAGE_HTML_H

#include "formats/output/document.h"
#include "formats/output/markup.h"

/* Up to the page's heading, which is the raw TITLE, and a line below it in green or in orange. */
void html_begin(struct output *output, const char *title, const char *verdict, bool good);
void html_end(struct output *output);

/* Like xml_put_text(), but a line break stays one. */
void html_lines(struct output *output, const char *text);
/* <TAG>TEXT</TAG>, where TAG may go on with attributes. */
void html_element(struct output *output, const char *tag, const char *text);
/* A list of raw texts, under a heading. Nothing if there are none. */
void html_warnings(struct output *output, const char *heading, const struct notes *notes);
void html_facts(struct output *output, const struct document *document);
/* The words that DOCUMENT explains, under a heading. Nothing if there are none. */
void html_glossary(struct output *output, const struct document *document);

#endif
