#include "analyzer/report/gate_workbook.h"

#include <math.h>

#include "analyzer/gate/history.h"
#include "analyzer/report/gate_page.h"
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

/* It has only the headings yet. */
static struct data_table *add_table(struct document *document, const char *name,
				    const struct shown_column *columns)
{
	struct data_table *table = VECTOR_PUSH(&document->tables);

	*table = (struct data_table){ name };
	while (columns[table->column_count].heading)
		add_text(table, columns[table->column_count++].heading);
	return table;
}

/* A sheet with a row for each metric and subject, and a column for each run. */
static void add_runs(struct document *document, const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	const struct history *history = showing->history;
	const struct run_groups *groups = &showing->runs;
	size_t runs = 0, rows = history ? history->series.count : comparison->rows.count;

	for (size_t group = 0; group < groups->count; group++)
		runs += groups->at[group].count;
	if ((uint64_t)runs * rows > RUN_CELLS_MAX) {
		notes_add(&document->warnings,
			  "the values of each run are left out, as they are more "
			  "than %s; --format json has them",
			  count_text(RUN_CELLS_MAX).at);
		return;
	}

	struct data_table *table =
		add_table(document, "runs", shown_columns("metric,subject,unit").at);

	for (size_t group = 0; group < groups->count; group++) {
		VECTOR_EACH(run, &groups->at[group]) {
			SCOPED(free)
			char *name = xasprintf("%s: %s", groups->names[group], run->name);

			*VECTOR_PUSH(&table->cells) =
				(struct data_cell){ text_after(run->name, groups->names[group])
							    ? xstrdup(run->name)
							    : TAKE(name) };
		}
	}
	table->column_count += runs;
	for (size_t i = 0; i < rows; i++) {
		const struct gate_metric *metric =
			history ? history->series.at[i].metric : comparison->rows.at[i].metric;
		const char *subject =
			history ? history->series.at[i].subject : comparison->rows.at[i].subject;

		add_text(table, metric->name);
		add_text(table, subject);
		add_text(table, dimension_unit(metric->dimension));
		for (size_t group = 0; group < groups->count; group++) {
			VECTOR_EACH(run, &groups->at[group])
				add_value(table, sample_value(run, metric, subject),
					  metric->dimension);
		}
	}
}

static void add_why(struct document *document, const struct why *why)
{
	VECTOR_EACH(line, why) {
		const struct why_part *part = &line->part;

		*VECTOR_PUSH(&document->why) =
			(struct fact){ line->kind == WHY_PART
					       ? xasprintf("%s  %s", part->size.at, part->share.at)
					       : NULL,
				       xstrdup(line->text + part->words) };
	}
}

static void explain_metric(struct document *document, const struct gate_metric *metric)
{
	VECTOR_EACH(entry, &document->glossary) {
		if (text_equal(entry->label, metric->name))
			return;
	}
	*VECTOR_PUSH(&document->glossary) =
		(struct fact){ xstrdup(metric->name), metric_meaning(metric) };
}

/* Takes ownership of SENTENCE. */
static void conclude(struct document *document, const struct showing *showing, size_t index,
		     char *sentence)
{
	struct shown_row row = showing_row(showing, index);
	size_t count = document->conclusions.count;
	SCOPED(free)
	char *energy = energy_text(showing, index);

	if (row.verdict < VERDICT_NOISE && count < CONCLUSIONS_MAX) {
		*VECTOR_PUSH(&document->conclusions) =
			(struct fact){ xstrdup(verdict_name(row.verdict)),
				       xasprintf("%s%s%s", sentence, energy ? "; that is " : "",
						 energy ?: "") };
		explain_metric(document, row.metric);
	} else if (row.verdict < VERDICT_NOISE && count == CONCLUSIONS_MAX) {
		*VECTOR_PUSH(&document->conclusions) =
			(struct fact){ xstrdup(""), xstrdup("The sheet \"rows\" has more.") };
	}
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

static void add_rows(struct document *document, const struct showing *showing)
{
	const struct history *history = showing->history;
	struct shown_columns columns = shown_columns(
		history ? "verdict,metric,subject,unit,build,before,after,change (%),chance (%),rule"
			: "verdict,metric,subject,unit,base,new,change,change (%),+/-,chance (%),rule");
	struct data_table *table = add_table(document, "rows", columns.at);

	for (size_t i = 0; i < showing->row_count; i++) {
		struct shown_row row = showing_row(showing, i);

		conclude(document, showing, i,
			 history ? history_row_sentence(history, &history->rows.at[i])
				 : row_sentence(&showing->comparison->rows.at[i]));
		for (const struct shown_column *column = columns.at; column->heading; column++) {
			if (shown_is_number(column->field))
				add_value(table, row.numbers[column->field],
					  shown_dimension(&row, column->field));
			else
				add_text(table, row.texts[column->field]);
		}
	}
}

struct error *gate_workbook_write(const struct showing *showing)
{
	SCOPED(document) struct document *document = NEW(struct document);

	if (!showing->output->draft)
		return error_new("a workbook needs a regular file, and %s is none",
				 showing->output->name);
	document->title = xstrdup(showing->title);
	document->health = xstrdup(showing->summary.line);
	document->healthy = showing->outcome == OUTCOME_PASS;
	notes_add_all(&document->warnings, showing->reasons);
	notes_add_all(&document->warnings, showing->warnings);
	gate_facts_add(document, showing);
	glossary_add(document, showing);
	add_why(document, &showing->why);
	add_rows(document, showing);
	add_runs(document, showing);
	if (showing->comparison)
		TRY(overlay_add(document, showing->comparison, showing->settings));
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
