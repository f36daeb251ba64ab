#include "analyzer/gate/unfinished.h"

#include "analyzer/gate/statistics.h"
#include "util/text.h"

/* Past this many, one more would go unread. */
#define REASONS_MAX 20
#define SUBJECT_SHOWN_MAX 500

void longest_unfinished_add(struct longest_unfinished *longest, const struct samples *runs,
			    const struct gate_metric *metric, const char *subject)
{
	VECTOR_EACH(run, runs) {
		const struct reading *found =
			readings_find(&run->metrics->unfinished, metric, subject);

		if (found && found->value > longest->least)
			*longest = (struct longest_unfinished){ found->value, run };
	}
}

bool is_new_hang(const struct gate_metric *metric, int64_t usual,
		 const struct longest_unfinished *earlier, const struct longest_unfinished *later)
{
	if (metric->dimension != DIMENSION_TIME || usual == NO_VALUE)
		return false;

	int64_t hang = MAX(HANG_FACTOR * usual, metric->floor + 1);

	return later->least >= hang && earlier->least < hang;
}

int64_t median_with_unfinished(const struct samples *runs, const int64_t *values,
			       const struct gate_metric *metric, const char *subject)
{
	SCOPED(free) int64_t *room = xcalloc(runs->count + 1, sizeof(int64_t));

	for (size_t i = 0; i < runs->count; i++) {
		const struct reading *found =
			readings_find(&runs->at[i].metrics->with_unfinished, metric, subject);

		room[i] = found ? found->value : values[i];
	}
	return median_of_values(room, runs->count);
}

void unfinished_add_reason(struct notes *reasons, const struct gate_metric *metric,
			   const char *subject, const struct longest_unfinished *longest,
			   const char *rule)
{
	const struct analysis *table = metric->part->analysis;
	struct text text = { 0 };

	if (reasons->count >= REASONS_MAX)
		return;
	text_printf(&text, "in '%s', a %s of '%.*s' was not seen to end in %s, ",
		    longest->run->name,
		    metric->declared && metric->declared->stretch ? metric->declared->stretch
								  : "stretch",
		    SUBJECT_SHOWN_MAX, subject, duration_text(longest->least).at);
	if (rule)
		text_printf(&text, "which would break the rule '%s'", rule);
	else
		text_printf(&text, "over %d times its usual %s, and no earlier run has one like it",
			    HANG_FACTOR, metric->name);
	text_printf(&text, ": ");
	if (table && table->stall)
		text_printf(&text, "see whether it hung with 'ftally explain --of %s'; if not, ",
			    table->name);
	text_printf(&text,
		    "record until it has ended and with no loss, or set it aside with --ignore");
	notes_add(reasons, "%s", text.at);
	free(text.at);
}
