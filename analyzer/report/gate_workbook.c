#include "analyzer/report/gate_workbook.h"

#include <math.h>

#include "analyzer/gate/history.h"
#include "analyzer/report/gate_glossary.h"
#include "analyzer/report/overlay.h"
#include "formats/output/workbook/workbook.h"
#include "util/text.h"

#ifdef HAVE_XLSXWRITER
#define CONCLUSIONS_MAX 12
/* The library keeps a workbook in memory until it is closed. */
#define RUN_CELLS_MAX 500000

struct error *gate_workbook_check(const char *path)
{
	if (!path || text_equal(path, "-"))
		return error_new("a workbook needs a file: name one, as in '-o result.xlsx'");
	return NULL;
}

static void add_text(struct data_table *table, const char *text)
{
	*VECTOR_PUSH(&table->cells) = (struct data_cell){ text ? xstrdup(text) : NULL, NAN };
}

/* In the unit of the metrics file, as the CSV has it. */
static void add_value(struct data_table *table, int64_t value, enum dimension dimension)
{
	*VECTOR_PUSH(&table->cells) = (struct data_cell){
		NULL, value == NO_VALUE ? NAN : strtod(quantity_exact(value, dimension).at, NULL)
	};
}

static void add_subject(struct data_table *table, const struct gate_metric *metric,
			const char *subject)
{
	add_text(table, metric->name);
	add_text(table, subject);
	add_text(table, dimension_unit(metric->dimension));
}

/* HEADINGS are separated by commas. */
static struct data_table *add_table(struct document *document, const char *name,
				    const char *headings)
{
	struct data_table *table = VECTOR_PUSH(&document->tables);
	SCOPED(free) char *copy = xstrdup(headings);

	*table = (struct data_table){ name };
	for (char *rest = copy; rest; table->column_count++)
		add_text(table, strsep(&rest, ","));
	return table;
}

/* A sheet with a column for each run of the GROUPS, or NULL if ROWS of them would be too many. */
static struct data_table *add_runs_table(struct document *document, const struct samples *groups,
					 const char *const *names, size_t group_count, size_t rows)
{
	size_t runs = 0;

	for (size_t group = 0; group < group_count; group++)
		runs += groups[group].count;
	if ((uint64_t)runs * rows > RUN_CELLS_MAX) {
		notes_add(&document->warnings,
			  "the values of each run are left out, as they are more "
			  "than %s; --format json has them",
			  count_text(RUN_CELLS_MAX).at);
		return NULL;
	}

	struct data_table *table = add_table(document, "runs", "metric,subject,unit");

	for (size_t group = 0; group < group_count; group++) {
		VECTOR_EACH(sample, &groups[group]) {
			*VECTOR_PUSH(&table->cells) =
				(struct data_cell){ text_after(sample->name, names[group])
							    ? xstrdup(sample->name)
							    : xasprintf("%s: %s", names[group],
									sample->name) };
		}
	}
	table->column_count += runs;
	return table;
}

/* Takes ownership of SENTENCE. */
static void conclude(struct document *document, enum verdict verdict, char *sentence)
{
	size_t count = document->conclusions.count;

	if (verdict < VERDICT_NOISE && count < CONCLUSIONS_MAX)
		*VECTOR_PUSH(&document->conclusions) =
			(struct fact){ xstrdup(verdict_name(verdict)), TAKE(sentence) };
	else if (verdict < VERDICT_NOISE && count == CONCLUSIONS_MAX)
		*VECTOR_PUSH(&document->conclusions) =
			(struct fact){ xstrdup(""), xstrdup("The sheet \"rows\" has more.") };
	free(sentence);
}

static char *row_sentence(const struct comparison_row *row)
{
	SCOPED(free) char *title = row_title(row);
	struct short_text base = row_value_text(row, row->medians[SIDE_BASE]);
	struct short_text new = row_value_text(row, row->medians[SIDE_NEW]);
	struct text text = { 0 };

	if (row->change != NO_VALUE)
		text_printf(&text, "%s went from %s to %s: %s", title, base.at, new.at,
			    row_change_text(row).at);
	else
		text_printf(&text, "%s %s %s", title, *new.at ? "is" : "was",
			    *new.at ? new.at : base.at);
	if (row->uncertainty != NO_VALUE)
		text_printf(&text, " +/- %s", row_uncertainty_text(row).at);
	if (row->rule)
		text_printf(&text, " (%s)", row->rule);
	return text.at;
}

static void add_comparison(struct document *document, const struct comparison *comparison)
{
	struct data_table *table = add_table(
		document, "rows",
		"verdict,metric,subject,unit,base,new,change,change (%),+/-,chance (%),rule");

	VECTOR_EACH(row, &comparison->rows) {
		enum dimension dimension = row->metric->dimension;

		conclude(document, row->verdict, row_sentence(row));
		add_text(table, verdict_name(row->verdict));
		add_subject(table, row->metric, row->subject);
		add_value(table, row->medians[SIDE_BASE], dimension);
		add_value(table, row->medians[SIDE_NEW], dimension);
		add_value(table, row->change, dimension);
		add_value(table, change_share(row->medians[SIDE_BASE], row->change),
			  DIMENSION_SHARE);
		add_value(table, row->uncertainty, dimension);
		add_value(table, row->chance, DIMENSION_SHARE);
		add_text(table, row->rule);
	}
	table = add_runs_table(document, comparison->runs, side_names, SIDES,
			       comparison->rows.count);
	for (size_t i = 0; table && i < comparison->rows.count; i++) {
		const struct comparison_row *row = &comparison->rows.at[i];

		add_subject(table, row->metric, row->subject);
		for (enum side side = 0; side < SIDES; side++) {
			for (size_t run = 0; run < comparison->runs[side].count; run++)
				add_value(table, row->values[side][run], row->metric->dimension);
		}
	}
}

static void add_history(struct document *document, const struct history *history)
{
	struct data_table *table = add_table(
		document, "rows",
		"verdict,metric,subject,unit,build,before,after,change (%),chance (%),rule");

	VECTOR_EACH(row, &history->rows) {
		const struct gate_metric *metric = row->series->metric;
		const struct level_change *change = &row->change;

		conclude(document, row->verdict, history_row_sentence(history, row));
		add_text(table, verdict_name(row->verdict));
		add_subject(table, metric, row->series->subject);
		add_text(table, history_row_build(history, row));
		add_value(table, change->before, metric->dimension);
		add_value(table, change->after, metric->dimension);
		add_value(table, change_share(change->before, change->after - change->before),
			  DIMENSION_SHARE);
		add_value(table, change->chance, DIMENSION_SHARE);
		add_text(table, row->rule);
	}
	table = add_runs_table(document, history->builds.at, history->names, history->builds.count,
			       history->series.count);
	for (size_t i = 0; table && i < history->series.count; i++) {
		const struct history_series *series = &history->series.at[i];

		add_subject(table, series->metric, series->subject);
		for (size_t run = 0; run < history->run_count; run++)
			add_value(table, series->values[run], series->metric->dimension);
	}
}

static void add_warnings(struct document *document, const struct notes *notes)
{
	VECTOR_EACH(note, notes)
		notes_add(&document->warnings, "%s", *note);
}

struct error *gate_workbook_write(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	const struct history *history = showing->history;
	SCOPED(document) struct document *document = NEW(struct document);
	SCOPED(summary)
	struct summary summary =
		history ? history_summarize(history) : comparison_summarize(comparison);

	if (!showing->output->draft)
		return error_new("a workbook needs a regular file, and %s is none",
				 showing->output->name);
	document->title = xstrdup(history			      ? "History of builds"
				  : comparison->runs[SIDE_BASE].count ? "Comparison of runs"
								      : "Check of a run");
	document->health = summary_line(&summary);
	document->healthy = showing->outcome == OUTCOME_PASS;
	add_warnings(document, showing->reasons);
	add_warnings(document, showing->warnings);
	*VECTOR_PUSH(&document->facts) =
		(struct fact){ xstrdup("Window"), xstrdup(showing->window) };
	glossary_add(document, showing);
	if (history) {
		add_history(document, history);
	} else {
		add_comparison(document, comparison);
		TRY(overlay_add(document, comparison, showing->settings));
	}
	return workbook_write(document, showing->output);
}
#else
struct error *gate_workbook_check(const char *path UNUSED)
{
	return error_new("cannot write a workbook: this build of ftally has no libxlsxwriter");
}

struct error *gate_workbook_write(const struct showing *showing UNUSED)
{
	return gate_workbook_check(NULL);
}
#endif
