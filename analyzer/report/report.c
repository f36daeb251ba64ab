#include "analyzer/report/report.h"

#include "analyzer/explain/selection.h"
#include "analyzer/report/charts.h"
#include "analyzer/report/commands.h"
#include "analyzer/report/health.h"
#include "analyzer/report/lists.h"
#include "analyzer/report/stall_figures.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/tally.h"
#include "util/text.h"

/* A CSV file is left out if it has more rows than each of these. */
#define SMALL_TABLE_ROWS 250000
#define ROWS_PER_RECORD 20
#define ROWS_PER_CPU_AND_BUCKET 4

/* If one of these tables passes the limit on rows, the report fails. Others are left out. */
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
		if (chart->stays.by) {
			TRY(ask_for_layout(report, analysis, &chart->stays));
			report->queries.at[report->queries.count - 1]->lists = LISTS_TIME;
		}
	}
	for (const struct list_layout *list = layout->lists; list->title; list++) {
		TRY(ask_for_layout(report,
				   list->table ? analyses[table_index(list->table)] : analysis,
				   &list->query));
		report->queries.at[report->queries.count - 1]->takes_unfinished = list->stall_rank;
	}
	return NULL;
}

static struct error *ask_for_stalls(struct report *report)
{
	SCOPED(free) const struct analysis **tables = tables_with_stall_lists();
	struct query *query;

	report->first_stall_query = report->queries.count;
	for (const struct analysis **table = tables; *table; table++) {
		TRY(listed_query_create(*table, &stall_list_of(*table)->query, &query));
		query->is_unasked = true;
		*VECTOR_PUSH(&report->queries) = query;
		TRY(standout_query_create(*table, NULL, &query));
		*VECTOR_PUSH(&report->queries) = query;
	}
	report->response_query = report->queries.count;
	TRY(response_query_create(analysis_find("periodic"), &query));
	*VECTOR_PUSH(&report->queries) = query;
	report->span_query = report->queries.count;
	TRY(every_stall_query_create(analysis_find("spans"),
				     &(struct query_text){ .takes_unfinished = true }, &query));
	query->is_unasked = true;
	*VECTOR_PUSH(&report->queries) = query;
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
	TRY(ask_for_stalls(report));
	TRY(breakdown_plan_init(&report->causes, &(struct breakdown_request){ 0 }));
	VECTOR_EACH(query, &report->causes.queries)
		*VECTOR_PUSH(&report->queries) = *query;
	report->borrowed_causes = report->causes.queries.count;
	return NULL;
}

const struct answer *report_table(const struct report *report, const char *name)
{
	return &report->results->answers[report->metrics.queries.count + table_index(name)];
}

/*
 * Whether a table is far larger than its trace, as when 2,000 sleeping threads each have a row in
 * every bucket.
 */
static bool dwarfs_trace(const struct tally *tally, const struct pass_summary *found)
{
	uint64_t buckets = (tally->window.end - tally->window.start) / tally->interval + 1;

	return tally->cell_count > SMALL_TABLE_ROWS &&
	       tally->cell_count / ROWS_PER_RECORD > found->records &&
	       tally->cell_count / ROWS_PER_CPU_AND_BUCKET / buckets > found->cpus.count;
}

bool report_has_csv(const struct report *report, const char *name)
{
	const struct tally *tally = report_table(report, name)->tally;

	return tally && !tally->is_abandoned &&
	       !dwarfs_trace(tally, &report->results->recording->found);
}

static void warn_of_missing_csv(struct report *report, const struct analysis *table)
{
	const char *name = table->name;
	const struct tally *tally = report_table(report, name)->tally;
	SCOPED(free) struct text arguments = { 0 };

	if (!tally || report_has_csv(report, name))
		return;
	command_add_trace(&arguments, report->trace);
	report->options.add_for_table(report->options.context, table, &arguments);
	if (tally->is_abandoned)
		notes_add(&report->results->warnings,
			  "%s.csv is left out, because it would pass the limit on rows; use a "
			  "longer --interval, or 'ftally %s --total'",
			  name, name);
	else
		notes_add(
			&report->results->warnings,
			"%s.csv is left out, because it would have about %s rows for the trace's %s "
			"records; this writes it: ftally %s%s -o %s.csv",
			name, count_text(tally->cell_count).at,
			count_text(report->results->recording->found.records).at, name,
			arguments.at, name);
}

static struct error *explain(struct report *report)
{
	const struct answer *answers = report->results->answers;
	struct findings *findings = &report->findings;
	SCOPED(stalls) struct stalls listed = { 0 };

	text_printf(&findings->export_command, "ftally export");
	command_add_trace(&findings->export_command, report->trace);
	text_printf(&findings->export_command, "%s", report->options.for_stalls);
	if (answers[report->response_query].tally)
		TRY(misses_find(&findings->misses, report->results->timeline,
				answers[report->response_query].tally));
	/*
	 * Only here is an unfinished response known to be a miss, so these go first.
	 */
	VECTOR_EACH(miss, &findings->misses.rows)
		*VECTOR_PUSH(&listed) = *miss;
	for (size_t i = report->first_stall_query; i < report->response_query; i++) {
		const struct tally *tally = answers[i].tally;
		SCOPED(stalls) struct stalls rows = { 0 };

		if (tally)
			stalls_add(tally->query->subject_columns ? &findings->stalls : &rows,
				   tally);
		VECTOR_EACH(row, &rows)
			*VECTOR_PUSH(&listed) = *row;
	}
	TRY(findings_explain(report->results, &listed, &findings->stalls));
	findings->has_spans = answers[report->span_query].tally;
	if (!findings->has_spans)
		return NULL;
	return step_spans_read(&findings->spans, &findings->stalls,
			       answers[report->span_query].tally);
}

struct error *report_create(const char *trace, const struct settings *settings,
			    struct repeated_options options, struct report **ret)
{
	SCOPED(report) struct report *report = NEW(struct report);

	report->trace = trace;
	report->settings = settings;
	report->options = options;
	report->catalogue = catalogue_create();
	report->sections = sections_in_order();
	TRY(ask_everything(report));
	TRY(trace_open(trace, settings, &report->opened));
	TRY(run_pass((struct pass_plan){ report->opened, settings, report->queries.at,
					 report->queries.count, .wants_timeline = true },
		     &report->results));
	for (const struct analysis *const *table = analyses; *table; table++)
		warn_of_missing_csv(report, *table);
	TRY(explain(report));
	*ret = TAKE(report);
	return NULL;
}

void report_destroy(struct report *report)
{
	if (report->results)
		results_destroy(report->results);
	findings_scope_end(&report->findings);
	trace_scope_end(&report->opened);
	for (size_t i = report->metrics.queries.count;
	     i < report->queries.count - report->borrowed_causes; i++)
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

struct drawn_charts {
	struct drawn_chart *at;
	size_t count, capacity;
};

/* DRAWN gets the charts that have figures for a stall. */
static struct error *add_section(const struct report *report, const struct analysis *analysis,
				 const struct document_limits *limits, struct document *document,
				 struct drawn_charts *drawn)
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
		const struct chart_layout *chart = &layout->charts[i];
		struct tally *tally = chart_tally(report, analysis, chart);

		first_parts[i] = section->charts.count;
		if (tally)
			TRY(chart_add(section, chart, tally, limits));
		if (chart->in_stall && limits->zooms_to_stalls &&
		    section->charts.count > first_parts[i])
			*VECTOR_PUSH(drawn) = (struct drawn_chart){
				analysis, chart, document->sections.count - 1, first_parts[i],
				chart->stays.by
					? report->results
						  ->answers[query_index(report, &chart->stays)]
						  .tally
					: NULL
			};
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
	SCOPED(free) struct drawn_charts drawn = { 0 };

	document->title =
		xstrdup(text_equal(report->trace, "-") ? "standard input" : report->trace);
	health_describe(document, report->results);
	for (const struct analysis **table = report->sections; *table; table++)
		TRY(add_section(report, *table, limits, document, &drawn));
	TRY(findings_add(document, &report->findings, report->results, limits));
	VECTOR_EACH(chart, &drawn)
		TRY(stall_figures_add(document, &report->findings.stalls, chart));
	document_colour(document);
	*ret = TAKE(document);
	return NULL;
}
