#include "analyzer/report/report.h"

#include "analyzer/explain/selection.h"
#include "analyzer/report/charts.h"
#include "analyzer/report/findings.h"
#include "analyzer/report/health.h"
#include "analyzer/report/lists.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/tally.h"
#include "util/text.h"

/* The manual promises these tables' CSV files, so a report fails rather than leave one out. */
static bool is_essential(const struct analysis *analysis)
{
	static const char *const names[] = { "locks", "rt",    "freq",	 "wakeups",
					     "io",    "spans", "counts", "contention" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (text_equal(names[i], analysis->name))
			return true;
	}
	return false;
}

static struct error *ask(struct report *report, const struct analysis *analysis,
			 const struct query_text *text, bool is_dispensable)
{
	struct query *query;

	TRY(query_create(analysis, text, &query));
	query->is_dispensable = is_dispensable;
	query->expects_no_stacks = true;
	query->is_unasked = text->where_count;
	*VECTOR_PUSH(&report->queries) = query;
	return NULL;
}

static size_t table_index(const char *name)
{
	size_t index = 0;

	while (!text_equal(analyses[index]->name, name))
		index++;
	return index;
}

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? text_equal(a, b) : a == b;
}

static struct error *ask_for_layout(struct report *report, const struct analysis *analysis,
				    const struct query_text *text)
{
	*VECTOR_PUSH(&report->layout_queries) =
		(struct layout_query){ text, report->queries.count };
	return ask(report, analysis, text, text->shape == SHAPE_BUCKETS);
}

/* Buckets take the most memory, so neighbouring charts that ask for the same rows share them. */
static bool repeats_rows(const struct section_layout *layout, const struct chart_layout *chart)
{
	return chart > layout->charts && is_same_text(chart[-1].query.by, chart->query.by) &&
	       is_same_text(chart[-1].query.values, chart->query.values) &&
	       chart[-1].query.where == chart->query.where;
}

static struct error *ask_for_section(struct report *report, const struct analysis *analysis)
{
	const struct section_layout *layout = analysis->section;

	for (const struct chart_layout *chart = layout->charts; chart->title; chart++) {
		if (chart->query.by && !repeats_rows(layout, chart))
			TRY(ask_for_layout(report, analysis, &chart->query));
	}
	for (const struct list_layout *list = layout->lists; list->title; list++) {
		TRY(ask_for_layout(report,
				   list->table ? analyses[table_index(list->table)] : analysis,
				   &list->query));
		report->queries.at[report->queries.count - 1]->takes_unfinished = list->stall_rank;
	}
	return NULL;
}

static struct error *ask_everything(struct report *report)
{
	TRY(metrics_plan_init(&report->metrics, report->catalogue));
	VECTOR_EACH(query, &report->metrics.queries)
		*VECTOR_PUSH(&report->queries) = *query;
	for (size_t i = 0; analyses[i]; i++)
		TRY(ask(report, analyses[i], &(struct query_text){ 0 },
			!is_essential(analyses[i])));
	for (const struct analysis **table = report->sections; *table; table++)
		TRY(ask_for_section(report, *table));
	report->first_stall_query = report->queries.count;

	SCOPED(free) const struct analysis **tables = tables_with_stall_lists();

	for (const struct analysis **table = tables; *table; table++) {
		struct query *query;

		TRY(stall_query_create(*table, &stall_list_of(*table)->query, &query));
		query->is_unasked = true;
		*VECTOR_PUSH(&report->queries) = query;
		TRY(standout_query_create(*table, NULL, &query));
		*VECTOR_PUSH(&report->queries) = query;
	}
	TRY(breakdown_plan_init(&report->causes, &(struct breakdown_request){ 0 }));
	VECTOR_EACH(query, &report->causes.queries)
		*VECTOR_PUSH(&report->queries) = *query;
	return NULL;
}

const struct answer *report_table(const struct report *report, const char *name)
{
	return &report->results->answers[report->metrics.queries.count + table_index(name)];
}

static void warn_of_abandoned_tables(struct report *report)
{
	for (const struct analysis *const *table = analyses; *table; table++) {
		const struct tally *tally = report_table(report, (*table)->name)->tally;

		if (tally && tally->is_abandoned)
			notes_add(
				&report->results->warnings,
				"%s.csv is left out, because it would pass the limit on rows; use a "
				"longer --interval, or 'ftally %s --total'",
				(*table)->name, (*table)->name);
	}
}

static struct error *explain(struct report *report)
{
	SCOPED(stalls) struct stalls listed = { 0 };

	for (size_t i = report->first_stall_query; i < report->queries.count; i++) {
		const struct tally *tally = report->results->answers[i].tally;

		if (tally && !tally->query->lists)
			stalls_add(tally->query->subject_columns ? &report->stalls : &listed,
				   tally);
	}
	return findings_explain(report->results, &listed, &report->stalls);
}

struct error *report_create(const char *trace, const struct settings *settings, struct report **ret)
{
	SCOPED(report) struct report *report = NEW(struct report);

	report->trace = trace;
	report->settings = settings;
	report->catalogue = catalogue_create();
	report->sections = sections_in_order();
	TRY(ask_everything(report));
	TRY(trace_open(trace, settings, &report->opened));
	TRY(run_pass((struct pass_plan){ report->opened, settings, report->queries.at,
					 report->queries.count, .wants_timeline = true },
		     &report->results));
	warn_of_abandoned_tables(report);
	TRY(explain(report));
	*ret = TAKE(report);
	return NULL;
}

void report_destroy(struct report *report)
{
	if (report->results)
		results_destroy(report->results);
	stalls_scope_end(&report->stalls);
	trace_scope_end(&report->opened);
	for (size_t i = report->metrics.queries.count;
	     i < report->queries.count && !report->queries.at[i]->lists; i++)
		query_destroy(report->queries.at[i]);
	breakdown_plan_scope_end(&report->causes);
	metrics_plan_scope_end(&report->metrics);
	catalogue_destroy(report->catalogue);
	free(report->sections);
	free(report->queries.at);
	free(report->layout_queries.at);
	free(report);
}

static size_t query_index(const struct report *report, const struct query_text *text)
{
	const struct layout_query *asked = report->layout_queries.at;

	while (asked->text != text)
		asked++;
	return asked->index;
}

static struct tally *chart_tally(const struct report *report, const struct analysis *analysis,
				 const struct chart_layout *chart)
{
	if (!chart->query.by)
		return report_table(report, analysis->name)->tally;
	while (repeats_rows(analysis->section, chart))
		chart--;
	return report->results->answers[query_index(report, &chart->query)].tally;
}

static struct error *add_section(const struct report *report, const struct analysis *analysis,
				 const struct document_limits *limits, struct document *document)
{
	const struct section_layout *layout = analysis->section;
	const struct answer *table = report_table(report, analysis->name);
	size_t first_parts[CHARTS_MAX] = { 0 };

	if (!table->tally) {
		*VECTOR_PUSH(&document->absent) =
			(struct fact){ xstrdup(layout->title), xstrdup(table->unusable->message) };
		return NULL;
	}

	struct section *section = VECTOR_PUSH(&document->sections);

	*section = (struct section){ xstrdup(analysis->name), xstrdup(layout->title) };
	time_axis_add(section, tally_window(table->tally), report->settings->interval, limits);
	for (size_t i = 0; layout->charts[i].title; i++) {
		struct tally *tally = chart_tally(report, analysis, &layout->charts[i]);

		first_parts[i] = section->charts.count;
		if (tally)
			TRY(chart_add(section, &layout->charts[i], tally, limits));
	}
	for (const struct list_layout *list = layout->lists; list->title; list++) {
		size_t index = query_index(report, &list->query);
		struct tally *tally = report->results->answers[index].tally;

		if (tally)
			TRY(list_add(document, list, first_parts[list->chart],
				     report->queries.at[index], tally,
				     tally_window(tally)->has_gaps ||
					     report->results->recording->found.has_unplaced_loss));
	}
	return NULL;
}

struct error *report_compose(const struct report *report, const struct document_limits *limits,
			     struct document **ret)
{
	SCOPED(document) struct document *document = NEW(struct document);

	document->title =
		xstrdup(text_equal(report->trace, "-") ? "standard input" : report->trace);
	health_describe(document, report->results);
	for (const struct analysis **table = report->sections; *table; table++)
		TRY(add_section(report, *table, limits, document));
	TRY(findings_add(document, report->results->timeline, &report->stalls));
	document_colour(document);
	*ret = TAKE(document);
	return NULL;
}
