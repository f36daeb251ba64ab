/* What a report says of the recording itself, and of how far its figures can be trusted. */
#ifndef ANALYZER_REPORT_HEALTH_H
#define ANALYZER_REPORT_HEALTH_H

#include "analyzer/engine/run.h"
#include "formats/output/document.h"

/* Gives DOCUMENT its health, facts and warnings. RESULTS has at least one table. */
void health_describe(struct document *document, const struct results *results);

#endif
