/* A comparison in the formats for people. */
#include "analyzer/gate/show.h"
#include "analyzer/gate/text_table.h"
#include "util/text.h"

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

/* What to say of the rows from FIRST on. NULL if there are none. */
static char *describe_folded(const struct comparison *comparison, size_t first)
{
	size_t noise = comparison_first_with(comparison, VERDICT_UNCHANGED), rises = 0;
	size_t unchanged = comparison->rows.count - MAX(noise, first);
	struct text text = { 0 };

	noise -= MIN(noise, first);
	for (size_t i = first; i < first + noise; i++)
		rises += row_may_hide_a_rise(&comparison->rows.at[i]);
	if (noise)
		text_printf(&text, "%zu row%s of noise not shown", noise, plural(noise));
	if (rises)
		text_printf(&text, ", among them %zu gated rise%s of up to %s", rises,
			    plural(rises), row_change_text(&comparison->rows.at[first]).at);
	if (noise)
		text_printf(&text, " (see --noise)%s", unchanged ? "; " : "");
	if (unchanged)
		text_printf(&text, "%zu unchanged row%s not shown (see --unchanged)", unchanged,
			    plural(unchanged));
	return text.at;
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
	size_t count = showing->unchanged ? comparison->rows.count
					  : comparison_first_with(comparison,
								  showing->noise ? VERDICT_UNCHANGED
										 : VERDICT_NOISE);
	SCOPED(free) char *folded = describe_folded(comparison, count);

	write(&(struct text_table){ columns, comparison->rows.at, count, folded, fill_line,
				    &summary, showing },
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
