/* Every table of one trace from one pass, as CSV files, a workbook and a page of charts. */
#ifndef ANALYZER_REPORT_REPORT_H
#define ANALYZER_REPORT_REPORT_H

#include "analyzer/gate/extract.h"

struct report {
	const char *trace;
	const struct settings *settings;
	struct catalogue *catalogue;
	struct metrics_plan metrics;
	const struct analysis **sections;
	/* The metrics', each analysis's default table, then the lists of each section. */
	VECTOR(struct query *) queries;
	size_t first_list;
	struct run *run;
};

/* Reads the trace. TRACE and SETTINGS must outlive the report. */
struct error *report_create(const char *trace, const struct settings *settings,
			    struct report **ret) MUST_CHECK;
void report_destroy(struct report *report);
DEFINE_SCOPED(report)

/* Writes the files into the folder PATH, all of them or none. */
struct error *report_write(const struct report *report, const char *path,
			   struct notes *warnings) MUST_CHECK;

#endif
