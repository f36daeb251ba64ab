/* A comparison in the formats for people. */
#include "analyzer/gate/show.h"
#include "analyzer/gate/text_table.h"

enum field {
	VERDICT,
	METRIC,
	SUBJECT,
	BASE,
	NEW,
	CHANGE,
	UNCERTAINTY,
	RULE,
};

static void fill_line(const void *rows, size_t index, struct text_line *line)
{
	const struct comparison_row *row = (const struct comparison_row *)rows + index;

	line->fails = verdict_fails(row->verdict);
	line->texts[VERDICT] = verdict_name(row->verdict);
	line->texts[METRIC] = row->metric->name;
	line->texts[SUBJECT] = row->subject;
	line->texts[RULE] = row->rule;
	line->numbers[BASE] = row_value_text(row, row->medians[SIDE_BASE]);
	line->numbers[NEW] = row_value_text(row, row->medians[SIDE_NEW]);
	line->numbers[CHANGE] = row_change_text(row);
	line->numbers[UNCERTAINTY] = row_uncertainty_text(row);
}

static void show_with(const struct showing *showing,
		      void (*write)(const struct text_table *table, struct output *output))
{
	const struct comparison *comparison = showing->comparison;
	const struct text_column columns[] = {
		[VERDICT] = { "verdict", TEXT_WORD },
		[METRIC] = { "metric", TEXT_WORD },
		[SUBJECT] = { "subject", TEXT_NAME },
		[BASE] = { "base", TEXT_NUMBER },
		[NEW] = { comparison->runs[SIDE_BASE].count ? "new" : "value", TEXT_NUMBER },
		[CHANGE] = { "change", TEXT_NUMBER },
		[UNCERTAINTY] = { "+/-", TEXT_NUMBER },
		[RULE] = { "rule", TEXT_NAME },
		{ NULL },
	};
	SCOPED(summary) struct summary summary = comparison_summarize(comparison);
	size_t count = comparison->rows.count;

	while (count && !showing->unchanged &&
	       comparison->rows.at[count - 1].verdict == VERDICT_UNCHANGED)
		count--;
	write(&(struct text_table){ columns, comparison->rows.at, count,
				    comparison->rows.count - count, fill_line, &summary,
				    comparison->outcome, &comparison->reasons,
				    &comparison->warnings },
	      showing->output);
}

void show_table(const struct showing *showing)
{
	show_with(showing, text_table_align);
}

void show_markdown(const struct showing *showing)
{
	show_with(showing, text_table_markdown);
}
