/* Every table of one trace from one pass, as CSV files, a workbook and a page of charts. */
#ifndef ANALYZER_REPORT_REPORT_H
#define ANALYZER_REPORT_REPORT_H

#include "analyzer/explain/breakdown_pass.h"
#include "analyzer/explain/stall.h"
#include "analyzer/gate/extract.h"
#include "formats/output/document.h"

struct report {
	const char *trace;
	const struct settings *settings;
	struct catalogue *catalogue;
	struct metrics_plan metrics;
	struct breakdown_plan causes; /* Its queries come last. */
	const struct analysis **sections;
	/* The metrics', each analysis's default table, those of the charts and lists, then those of
	 * the stalls. */
	VECTOR(struct query *) queries;
	VECTOR(struct layout_query {
		const struct query_text *text; /* in a layout */
		size_t index; /* of its query and its answer */
	})
	layout_queries;
	size_t first_stall_query; /* From there on, each table has one for its list and one for
				     findings. */
	struct trace *opened; /* It owns the names in the answers and in the stalls. */
	struct results *results;
	struct stalls stalls; /* the findings, and then the others of the lists */
};

/* Reads the trace. TRACE and SETTINGS must outlive the report. */
struct error *report_create(const char *trace, const struct settings *settings,
			    struct report **ret) MUST_CHECK;
void report_destroy(struct report *report);
DEFINE_SCOPED(report)

/* The table NAME, as its command gives it with no options. */
const struct answer *report_table(const struct report *report, const char *name);
/* The findings, charts and lists, as a page or a workbook with these LIMITS shows them. */
struct error *report_compose(const struct report *report, const struct document_limits *limits,
			     struct document **ret) MUST_CHECK;

/* Writes the files into the folder PATH, all of them or none. */
struct error *report_write(const struct report *report, const char *path,
			   struct notes *warnings) MUST_CHECK;

#endif
