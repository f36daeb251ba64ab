/* The words of a comparison or a history, explained for a reader who has not seen the manual. */
#ifndef ANALYZER_REPORT_GATE_GLOSSARY_H
#define ANALYZER_REPORT_GATE_GLOSSARY_H

#include "analyzer/gate/show.h"
#include "formats/output/document.h"

/* Explains the verdicts that occur in SHOWING, and its columns. */
void glossary_add(struct document *document, const struct showing *showing);

#endif
