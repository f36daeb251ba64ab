/* A list's columns in a reader's words, and in the units of the charts. */
#ifndef ANALYZER_REPORT_HEADINGS_H
#define ANALYZER_REPORT_HEADINGS_H

#include "formats/output/document.h"

/* Gives LISTING a heading for each column of its grid. */
void headings_add(struct listing *listing);

#endif
