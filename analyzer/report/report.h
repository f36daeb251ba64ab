/* Every table of one trace from one pass, as CSV files, a workbook and a page of charts. */
#ifndef ANALYZER_REPORT_REPORT_H
#define ANALYZER_REPORT_REPORT_H

#include "analyzer/explain/breakdown_pass.h"
#include "analyzer/gate/extract.h"
#include "analyzer/report/findings.h"

/* The user's options again, for the commands that the report offers. Each starts with a space. */
struct repeated_options {
	const char *for_stalls; /* those that `export` needs to find the same stalls and names */
	/* Appends those that the command of TABLE needs to print the report's CSV file. */
	void (*add_for_table)(void *context, const struct analysis *table, struct text *command);
	void *context;
};

struct report {
	const char *trace;
	struct repeated_options options;
	const struct settings *settings;
	struct catalogue *catalogue;
	struct metrics_plan metrics;
	struct breakdown_plan causes;
	size_t borrowed_causes; /* The last so many queries are that plan's. */
	const struct analysis **sections;
	/*
	 * In this order: those of the metrics, each table's default, those of the charts and lists,
	 * and those of the stalls.
	 */
	VECTOR(struct query *) queries;
	VECTOR(struct layout_query {
		const struct query_text *text; /* in a layout */
		size_t index; /* of its query and its answer */
	})
	layout_queries;
	/* For each table with stalls, one query for its list and one for its findings. */
	size_t first_stall_query;
	/* These two come next. They list every response and every span. */
	size_t response_query, span_query;
	struct trace *opened; /* It owns the names in the answers and in the stalls. */
	struct results *results;
	struct findings findings;
};

/* Reads the trace. The arguments must outlive the report. */
struct error *report_create(const char *trace, const struct settings *settings,
			    struct repeated_options options, struct report **ret) MUST_CHECK;
void report_destroy(struct report *report);
DEFINE_SCOPED(report)

/* The table NAME, as its command gives it with no options. */
const struct answer *report_table(const struct report *report, const char *name);
/* Whether that table is there, and neither passes the limit on rows nor dwarfs the trace. */
bool report_has_csv(const struct report *report, const char *name);
/* The findings, charts and lists, as a page or a workbook with these LIMITS shows them. */
struct error *report_compose(const struct report *report, const struct document_limits *limits,
			     struct document **ret) MUST_CHECK;

/* Writes the files into the folder PATH, all of them or none. */
struct error *report_write(const struct report *report, const char *path,
			   struct notes *warnings) MUST_CHECK;

#endif
