#include "analyzer/gate/show.h"

#include "analyzer/gate/history.h"

/* A field may go by other names in a history, or in a format for people. */
static const char *const field_headings[SHOWN_FIELDS][3] = {
	[SHOWN_VERDICT] = { "verdict" },
	[SHOWN_METRIC] = { "metric" },
	[SHOWN_UNIT] = { "unit" },
	[SHOWN_KIND] = { "kind" },
	[SHOWN_SUBJECT] = { "subject" },
	[SHOWN_BUILD] = { "build" },
	[SHOWN_UNTIL] = { "until" },
	[SHOWN_RULE] = { "rule" },
	[SHOWN_BEFORE] = { "before", "base" },
	[SHOWN_AFTER] = { "after", "new", "value" },
	[SHOWN_CHANGE] = { "change" },
	[SHOWN_UNCERTAINTY] = { "uncertainty", "+/-" },
	[SHOWN_CHANGE_PCT] = { "change_pct", "change (%)" },
	[SHOWN_CHANCE_PCT] = { "chance_pct", "chance (%)" },
};

static struct shown_column find_column(const char *heading)
{
	for (enum shown_field field = 0; field < SHOWN_FIELDS; field++) {
		for (size_t i = 0; i < COUNT_OF(*field_headings); i++) {
			if (text_equal(heading, field_headings[field][i] ?: ""))
				return (struct shown_column){ field_headings[field][i], field };
		}
	}
	abort();
}

struct shown_columns shown_columns(const char *headings)
{
	SCOPED(free) char *copy = xstrdup(headings);
	struct shown_columns columns = { 0 };
	size_t count = 0;

	for (char *rest = copy; rest;)
		columns.at[count++] = find_column(strsep(&rest, ","));
	return columns;
}

struct showing showing_of_comparison(const struct comparison *comparison)
{
	struct run_groups runs = comparison_groups(comparison);

	return (struct showing){ .comparison = comparison,
				 .title = comparison->runs[SIDE_BASE].count ? "Comparison of runs"
									    : "Check of a run",
				 .outcome = comparison->outcome,
				 .summary = comparison_summarize(comparison),
				 .row_count = comparison->rows.count,
				 .reasons = &comparison->reasons,
				 .warnings = &comparison->warnings,
				 .runs = runs,
				 .window = runs_describe_window(&runs) };
}

struct showing showing_of_history(const struct history *history)
{
	struct run_groups runs = history_groups(history);

	return (struct showing){ .history = history,
				 .title = "History of builds",
				 .outcome = history->outcome,
				 .summary = history_summarize(history),
				 .row_count = history->rows.count,
				 .reasons = &history->reasons,
				 .warnings = &history->warnings,
				 .runs = runs,
				 .window = runs_describe_window(&runs) };
}

void showing_scope_end(struct showing *showing)
{
	free(showing->summary.line);
	free(showing->window);
	why_scope_end(&showing->why);
}

static struct shown_row of_comparison(const struct comparison_row *row)
{
	return (struct shown_row){ row->metric,
				   row->verdict,
				   verdict_fails(row->verdict),
				   { [SHOWN_SUBJECT] = row->subject, [SHOWN_RULE] = row->rule },
				   { [SHOWN_BEFORE] = row->medians[SIDE_BASE],
				     [SHOWN_AFTER] = row->medians[SIDE_NEW],
				     [SHOWN_CHANGE] = row->change,
				     [SHOWN_UNCERTAINTY] = row->uncertainty,
				     [SHOWN_CHANCE_PCT] = row->chance } };
}

static struct shown_row of_history(const struct history *history, const struct history_row *row)
{
	const struct level_change *change = &row->change;
	struct shown_row shown = {
		row->series->metric,
		row->verdict,
		row->fails,
		{ [SHOWN_SUBJECT] = row->series->subject, [SHOWN_RULE] = row->rule },
		{ [SHOWN_BEFORE] = change->before,
		  [SHOWN_AFTER] = change->after,
		  [SHOWN_CHANGE] = change->after - change->before,
		  [SHOWN_CHANCE_PCT] = change->chance }
	};

	if (history_row_has_change(row)) {
		shown.texts[SHOWN_KIND] = change_is_drift(change) ? "drift" : "shift";
		shown.texts[SHOWN_BUILD] = history->names[change->first];
	}
	if (change_is_drift(change))
		shown.texts[SHOWN_UNTIL] = history->names[change->last];
	return shown;
}

struct shown_row showing_row(const struct showing *showing, size_t index)
{
	const struct history *history = showing->history;
	struct shown_row row = history ? of_history(history, &history->rows.at[index])
				       : of_comparison(&showing->comparison->rows.at[index]);
	int64_t base = row.numbers[SHOWN_BEFORE], change = row.numbers[SHOWN_CHANGE];

	row.texts[SHOWN_VERDICT] = verdict_name(row.verdict);
	row.texts[SHOWN_METRIC] = row.metric->name;
	row.texts[SHOWN_UNIT] = dimension_unit(row.metric->dimension);
	row.numbers[SHOWN_CHANGE_PCT] = change_share(base, change);
	return row;
}
