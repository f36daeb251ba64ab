/* The runs of a comparison over time, laid over one another from their starts. */
#ifndef ANALYZER_REPORT_OVERLAY_H
#define ANALYZER_REPORT_OVERLAY_H

#include "analyzer/gate/comparison.h"
#include "formats/output/document.h"

/*
 * Reads the comparison's traces again, and adds a section with a chart for each of the first few
 * rows that changed, and a series for each run. It adds nothing unless both sides have a trace. The
 * level of a series is its side.
 */
struct error *overlay_add(struct document *document, const struct comparison *comparison,
			  const struct settings *settings) MUST_CHECK;

#endif
