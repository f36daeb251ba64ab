#include "analyzer/gate/history.h"

void history_scope_end(struct history *history)
{
	VECTOR_EACH(build, &history->builds)
		samples_clear(build);
	VECTOR_EACH(series, &history->series)
		free(series->values);
	free(history->builds.at);
	free(history->series.at);
	free(history->rows.at);
	notes_clear(&history->reasons);
	notes_clear(&history->warnings);
}

char *history_row_sentence(const struct history *history, const struct history_row *row)
{
	const struct level_change *change = &row->change;
	enum dimension dimension = row->series->metric->dimension;
	SCOPED(free) char *title = subject_title(row->series->metric, row->series->subject);
	struct text text = { 0 };

	if (!history_row_has_change(row))
		return xasprintf("%s %s, and has a median of %s", title,
				 row->verdict == VERDICT_UNTESTED ? "has too few runs to test"
								  : "shows no change",
				 quantity_text(change->after, dimension).at);
	text_printf(&text, "%s %s from %s to %s (%s) ", title,
		    change_is_drift(change) ? "drifted" : "went",
		    quantity_text(change->before, dimension).at,
		    quantity_text(change->after, dimension).at,
		    change_text(dimension, change->before, change->after - change->before, "+").at);
	if (change_is_drift(change))
		text_printf(&text, "between %s and %s", history->names[change->first],
			    history->names[change->last]);
	else
		text_printf(&text, "at %s", history->names[change->first]);
	return text.at;
}

/* The series that have a row with a verdict from FIRST to LAST, which has to fail if MUST_FAIL. */
static size_t count_series(const struct history *history, enum verdict first, enum verdict last,
			   bool must_fail)
{
	SCOPED(free) bool *seen = xcalloc(history->series.count + 1, sizeof(bool));
	size_t count = 0;

	VECTOR_EACH(row, &history->rows) {
		bool *was_seen = &seen[row->series - history->series.at];

		if (row->verdict < first || row->verdict > last || (must_fail && !row->fails))
			continue;
		count += !*was_seen;
		*was_seen = true;
	}
	return count;
}

struct summary history_summarize(const struct history *history)
{
	size_t failed = count_series(history, VERDICT_WORSE, VERDICT_BROKEN, true);
	size_t worse = count_series(history, VERDICT_WORSE, VERDICT_BROKEN, false);
	struct text text = { 0 };

	if (history->is_untested)
		text_printf(&text, "undecided: there are too few runs to test for a change");
	else if (history->outcome == OUTCOME_UNDECIDED)
		text_printf(&text, "undecided: the history can neither pass nor fail");
	else if (failed)
		text_printf(&text, "fail: %zu metric%s got worse after the --since build", failed,
			    plural(failed));
	else if (history->since != NO_BUILD)
		text_printf(&text, "pass: no gated metric got worse after the --since build");
	else if (worse)
		text_printf(&text, "%zu metric%s got worse", worse, plural(worse));
	else
		text_printf(&text, "no gated metric got worse");
	text_printf(&text, " (%zu builds, %zu runs)", history->builds.count, history->run_count);

	size_t result_length = text.count;
	bool is_decided = history->outcome != OUTCOME_UNDECIDED;
	bool names_row = is_decided && (failed || (history->since == NO_BUILD && worse));
	SCOPED(free)
	char *worst = names_row ? history_row_sentence(history, history->rows.at) : NULL;

	if (names_row)
		text_printf(&text, "; the worst: %s", worst);
	else if (is_decided)
		describe_shown(&text, count_series(history, VERDICT_HIGHER, VERDICT_HIGHER, false));
	return (struct summary){ text.at, result_length, names_row };
}
