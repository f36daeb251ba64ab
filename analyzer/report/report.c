#include "analyzer/report/report.h"

#include "analyzer/gate/metrics_file.h"
#include "analyzer/report/charts.h"
#include "analyzer/report/folder.h"
#include "analyzer/report/health.h"
#include "analyzer/report/lists.h"
#include "analyzer/tables/registry.h"
#include "formats/output/page/page.h"
#include "formats/output/workbook/workbook.h"
#include "formats/output/writer.h"
#include "util/text.h"

static struct error *ask(struct report *report, const struct analysis *analysis,
			 const struct query_text *text)
{
	struct query *query;

	TRY(query_create(analysis, text, &query));
	*VECTOR_PUSH(&report->queries) = query;
	return NULL;
}

static struct error *ask_everything(struct report *report)
{
	TRY(metrics_plan_init(&report->metrics, report->catalogue));
	VECTOR_EACH(query, &report->metrics.queries)
		*VECTOR_PUSH(&report->queries) = *query;
	for (size_t i = 0; analyses[i]; i++)
		TRY(ask(report, analyses[i], &(struct query_text){ 0 }));
	report->first_list = report->queries.count;
	for (const struct analysis **table = report->sections; *table; table++) {
		for (const struct list_layout *list = (*table)->section->lists; list->title; list++)
			TRY(ask(report, *table, &list->query));
	}
	return NULL;
}

struct error *report_create(const char *trace, const struct settings *settings, struct report **ret)
{
	SCOPED(report) struct report *report = NEW(struct report);

	report->trace = trace;
	report->settings = settings;
	report->catalogue = catalogue_create();
	report->sections = sections_in_order();
	TRY(ask_everything(report));
	TRY(run_trace(trace, settings, report->queries.at, report->queries.count, &report->run));
	*ret = TAKE(report);
	return NULL;
}

void report_destroy(struct report *report)
{
	if (report->run)
		run_destroy(report->run);
	for (size_t i = report->metrics.queries.count; i < report->queries.count; i++)
		query_destroy(report->queries.at[i]);
	metrics_plan_scope_end(&report->metrics);
	catalogue_destroy(report->catalogue);
	free(report->sections);
	free(report->queries.at);
	free(report);
}

static const struct answer *default_table(const struct report *report, const char *name)
{
	size_t index = 0;

	while (!text_equal(analyses[index]->name, name))
		index++;
	return &report->run->answers[report->metrics.queries.count + index];
}

static struct error *add_section(const struct report *report, const struct analysis *analysis,
				 const struct answer *lists, const struct document_limits *limits,
				 struct document *document)
{
	const struct section_layout *layout = analysis->section;
	const struct answer *table = default_table(report, analysis->name);

	if (!table->tally) {
		*VECTOR_PUSH(&document->absent) =
			(struct fact){ xstrdup(layout->title), xstrdup(table->unusable->message) };
		return NULL;
	}

	struct section *section = VECTOR_PUSH(&document->sections);

	*section = (struct section){ xstrdup(analysis->name), xstrdup(layout->title) };
	TRY(charts_add(section, layout, table->tally, report->settings->interval, limits));
	for (size_t i = 0; layout->lists[i].title; i++) {
		if (lists[i].tally)
			TRY(list_add(document, &layout->lists[i], lists[i].tally));
	}
	return NULL;
}

static struct error *compose(const struct report *report, const struct document_limits *limits,
			     struct document **ret)
{
	SCOPED(document) struct document *document = NEW(struct document);
	const struct answer *lists = &report->run->answers[report->first_list];

	document->title =
		xstrdup(text_equal(report->trace, "-") ? "standard input" : report->trace);
	health_describe(document, report->run);
	for (const struct analysis **table = report->sections; *table; table++) {
		TRY(add_section(report, *table, lists, limits, document));
		for (const struct list_layout *list = (*table)->section->lists; list->title; list++)
			lists++;
	}
	document_colour(document);
	*ret = TAKE(document);
	return NULL;
}

static struct error *write_table(const struct report *report, const char *table,
				 struct folder *folder)
{
	SCOPED(free) char *name = xasprintf("%s.csv", table);
	struct tally *tally = default_table(report, table)->tally;
	struct output *output;

	if (!tally) {
		folder_omit(folder, name);
		return NULL;
	}
	TRY(folder_add(folder, name, &output));

	SCOPED(table_sink) struct table_sink *sink = csv_writer(output, NULL);

	TRY(view_write(&tally, NULL, 1, sink));
	sink->end(sink);
	return NULL;
}

static struct error *write_metrics(const struct report *report, struct folder *folder)
{
	SCOPED(metrics) struct metrics *metrics = NULL;
	struct output *output;

	TRY(metrics_extract(&report->metrics, report->run, report->settings, &metrics));
	TRY(folder_add(folder, "metrics.csv", &output));
	metrics_write(metrics, output);
	return NULL;
}

#ifdef HAVE_XLSXWRITER
static struct error *write_workbook(const struct report *report, struct folder *folder,
				    struct notes *warnings UNUSED)
{
	SCOPED(document) struct document *document = NULL;
	struct output *output;

	TRY(compose(report, &workbook_limits, &document));
	TRY(folder_add(folder, "report.xlsx", &output));
	return workbook_write(document, output);
}
#else
static struct error *write_workbook(const struct report *report UNUSED, struct folder *folder,
				    struct notes *warnings)
{
	notes_add(warnings, "report.xlsx is left out: this build of ftally has no libxlsxwriter");
	folder_omit(folder, "report.xlsx");
	return NULL;
}
#endif

static struct error *write_page(const struct report *report, struct folder *folder,
				struct notes *warnings UNUSED)
{
	SCOPED(document) struct document *document = NULL;
	struct output *output;

#ifndef HAVE_DYGRAPHS
	notes_add(warnings, "report.html has no charts: this build of ftally has no dygraphs");
#endif
	TRY(compose(report, &page_limits, &document));
	TRY(folder_add(folder, "report.html", &output));
	page_write(document, output);
	return NULL;
}

struct error *report_write(const struct report *report, const char *path, struct notes *warnings)
{
	SCOPED(folder) struct folder *folder = NULL;

	TRY(folder_open(path, &folder));
	for (size_t i = 0; analyses[i]; i++)
		TRY(write_table(report, analyses[i]->name, folder));
	TRY(write_metrics(report, folder));
	TRY(write_workbook(report, folder, warnings));
	TRY(write_page(report, folder, warnings));
	return folder_commit(folder, warnings);
}
