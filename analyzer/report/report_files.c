/* Writes a report's files, several at a time. */
#include "analyzer/report/report.h"

#include "analyzer/gate/metrics_file.h"
#include "analyzer/gate/stored_causes.h"
#include "analyzer/report/folder.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/tally.h"
#include "formats/output/page/page.h"
#include "formats/output/workbook/workbook.h"
#include "formats/output/writer.h"
#include "util/prefetch.h"

struct file {
	struct error *(*write)(const struct report *report, const struct file *file);
	struct tally *tally; /* of a table */
	struct output *output;
	struct error *error;
};

struct files {
	VECTOR(struct file) left; /* the last is written first */
	const struct report *report;
	struct folder *folder;
};

static struct error *write_table(const struct report *report UNUSED, const struct file *file)
{
	SCOPED(table_sink) struct table_sink *sink = csv_writer(file->output, NULL);

	TRY(view_write(&file->tally, NULL, 1, sink));
	sink->end(sink);
	return NULL;
}

static struct error *write_metrics(const struct report *report, const struct file *file)
{
	SCOPED(metrics) struct metrics *metrics = NULL;

	TRY(metrics_extract(&report->metrics, report->results, report->settings, &metrics));
	TRY(breakdown_measure(&report->causes, report->results, &metrics->causes));
	TRY(causes_trim_parts(metrics->causes));
	causes_trim_subjects(metrics->causes);
	metrics_write(metrics, file->output);
	return NULL;
}

#ifdef HAVE_XLSXWRITER
static struct error *write_workbook(const struct report *report, const struct file *file)
{
	SCOPED(document) struct document *document = NULL;

	TRY(report_compose(report, &workbook_limits, &document));
	return workbook_write(document, file->output);
}
#endif

static struct error *write_page(const struct report *report, const struct file *file)
{
	SCOPED(document) struct document *document = NULL;

	TRY(report_compose(report, &page_limits, &document));
	page_write(document, file->output);
	return NULL;
}

static struct error *add_file(struct files *files, const char *name, struct file file)
{
	TRY(folder_add(files->folder, name, &file.output));
	*VECTOR_PUSH(&files->left) = file;
	return NULL;
}

/* The page and the workbook take longest, so they come last and are begun first. */
static struct error *add_files(struct files *files, struct notes *warnings UNUSED)
{
	for (const struct analysis *const *table = analyses; *table; table++) {
		SCOPED(free) char *name = xasprintf("%s.csv", (*table)->name);
		struct tally *tally = report_table(files->report, (*table)->name)->tally;

		if (report_has_csv(files->report, (*table)->name))
			TRY(add_file(files, name, (struct file){ write_table, tally }));
		else
			folder_omit(files->folder, name);
	}
	TRY(add_file(files, "metrics.csv", (struct file){ write_metrics }));
#ifdef HAVE_XLSXWRITER
	TRY(add_file(files, "report.xlsx", (struct file){ write_workbook }));
#else
	notes_add(warnings, "report.xlsx is left out: this build of ftally has no libxlsxwriter");
	folder_omit(files->folder, "report.xlsx");
#endif
#ifndef HAVE_DYGRAPHS
	notes_add(warnings, "report.html has no charts: this build of ftally has no dygraphs");
#endif
	return add_file(files, "report.html", (struct file){ write_page });
}

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct files *files = context;

	if (!files->left.count)
		return false;
	*(struct file *)slot = files->left.at[--files->left.count];
	return true;
}

static void prepare(void *context, unsigned int thread UNUSED, void *slot)
{
	struct file *file = slot;

	file->error = file->write(((struct files *)context)->report, file);
}

static void release(void *slot)
{
	error_destroy(((struct file *)slot)->error);
}

/* Its threads have ended when it returns, as folder_commit() needs. */
static struct error *write_files(struct files *files)
{
	SCOPED(prefetch)
	struct prefetch *prefetch = prefetch_create(&(struct prefetch_plan){
		.context = files,
		.lanes = 1,
		.depth = files->left.count,
		.slot_size = sizeof(struct file),
		.threads = MIN(files->report->settings->threads, files->left.count),
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});

	for (struct file *file; (file = prefetch_next(prefetch, 0));)
		TRY(TAKE(file->error));
	return NULL;
}

struct error *report_write(const struct report *report, const char *path, struct notes *warnings)
{
	SCOPED(folder) struct folder *folder = NULL;
	SCOPED(free) struct files files = { .report = report };

	TRY(folder_open(path, &folder));
	files.folder = folder;
	TRY(add_files(&files, warnings));
	TRY(write_files(&files));
	return folder_commit(folder, warnings);
}
