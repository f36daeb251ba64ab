#include "analyzer/gate/unfinished.h"

#include "analyzer/gate/statistics.h"
#include "util/text.h"

/* Nobody reads more reasons than this. */
#define REASONS_MAX 20
#define SUBJECT_SHOWN_MAX 500

/* The metric of the longest among the same stretches, as io.service_max is for io.service_mean. */
static const struct gate_metric *maximum_of(const struct catalogue *catalogue,
					    const struct gate_metric *metric)
{
	const char *statistic = strrchr(metric->name, '_');

	if (!statistic || !metric->declared)
		return NULL;

	SCOPED(free)
	char *name = xasprintf("%.*s_max", (int)(statistic - metric->name), metric->name);

	return catalogue_lookup(catalogue, name);
}

void longest_unfinished_add(struct longest_unfinished *longest, const struct samples *runs,
			    const struct gate_metric *metric, const char *subject)
{
	const struct gate_metric *maximum =
		runs->count ? maximum_of(runs->at->metrics->catalogue, metric) : NULL;

	VECTOR_EACH(run, runs) {
		const struct reading *open =
			readings_find(&run->metrics->unfinished, metric, subject);
		const struct reading *ended =
			maximum ? metrics_find(run->metrics, maximum, subject) : NULL;

		if (open && open->value > longest->least) {
			longest->least = open->value;
			longest->run = run;
		}
		if (ended)
			longest->finished = MAX(longest->finished, ended->value);
	}
}

bool is_new_hang(const struct gate_metric *metric, int64_t usual,
		 const struct longest_unfinished *earlier, const struct longest_unfinished *later)
{
	if (metric->dimension != DIMENSION_TIME || usual == NO_VALUE)
		return false;

	int64_t hang = MAX(HANG_FACTOR * usual, metric->floor + 1);

	/* If the earlier runs had such a stretch too, only a far longer one is news. */
	if (earlier->least >= hang)
		hang = HANG_FACTOR * earlier->least;
	/* Waits have long tails, and the window's end often cuts one that would have ended. */
	return later->least >= hang && later->least > earlier->finished;
}

int64_t value_with_unfinished(const struct sample *run, const struct gate_metric *metric,
			      const char *subject)
{
	const struct reading *found =
		readings_find(&run->metrics->with_unfinished, metric, subject);

	return found ? found->value : sample_value(run, metric, subject);
}

int64_t median_with_unfinished(const struct samples *runs, const struct gate_metric *metric,
			       const char *subject)
{
	SCOPED(free) int64_t *room = xcalloc(runs->count + 1, sizeof(int64_t));

	for (size_t i = 0; i < runs->count; i++)
		room[i] = value_with_unfinished(&runs->at[i], metric, subject);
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
