#include "analyzer/engine/run.h"

#include "analyzer/engine/time_jumps.h"
#include "analyzer/tally/tally.h"

static struct results *results_create(struct trace *trace, size_t count)
{
	struct results *results = NEW(struct results);

	results->recording = trace->recording;
	results->answers = xcalloc(count, sizeof(*results->answers));
	results->answer_count = count;
	return results;
}

/* Whether a time jump is reason enough to refuse the table. A wide one has a row for every bucket.
 */
static bool is_huge(const struct tally *tally)
{
	const struct window *window = &tally->window;
	bool is_dense = (tally->query->wide || tally->query->classic) && window->end != INT64_MAX;

	return tally->interval &&
	       (tally->is_too_large || tally->cell_count > TIME_JUMP_ROWS_MAX ||
		(is_dense && (window->end - window->start) / tally->interval > TIME_JUMP_ROWS_MAX));
}

static bool can_be_abandoned(const struct tally *tally)
{
	return tally->query->is_dispensable && !tally->is_too_large;
}

/* Refuses a table that is huge because of a time jump, or abandons it if the caller can do without.
 */
static struct error *check_sizes(struct results *results, const struct pass_plan *plan)
{
	const struct tally *huge = NULL;

	for (size_t i = 0; i < results->answer_count; i++) {
		const struct tally *tally = results->answers[i].tally;

		if (tally && is_huge(tally) && (!huge || !can_be_abandoned(tally)))
			huge = tally;
	}
	results_note_time(results, results->recording->found.last);
	if (!huge || !results->may_have_time_jump)
		return NULL;

	SCOPED(error)
	struct error *jump =
		time_jumps_check(plan->trace, plan->settings, huge->window.start, huge->window.end);

	if (!jump || !can_be_abandoned(huge))
		return TAKE(jump);
	notes_add(&results->warnings, "%s", jump->message);
	for (size_t i = 0; i < results->answer_count; i++) {
		struct tally *tally = results->answers[i].tally;

		if (tally && is_huge(tally) && can_be_abandoned(tally))
			tally_abandon(tally);
	}
	return NULL;
}

/* The machine, a job for each query at most, and the timeline's. */
static size_t fact_owners(const struct pass_plan *plan)
{
	return plan->query_count + 2;
}

static void pass_plan_scope_end(struct pass_plan *plan)
{
	for (size_t i = 0; i < fact_owners(plan); i++)
		map_deinit(&plan->late_facts[i]);
	free(plan->late_facts);
}

static size_t fact_count(const struct pass_plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < fact_owners(plan); i++)
		count += plan->late_facts[i].count;
	return count;
}

struct error *run_pass(struct pass_plan asked, struct results **ret)
{
	SCOPED(pass_plan) struct pass_plan plan = asked;

	plan.late_facts = xcalloc(fact_owners(&plan), sizeof(*plan.late_facts));
	for (size_t i = 0; i < fact_owners(&plan); i++)
		map_init(&plan.late_facts[i], 2, sizeof(int64_t));
	for (bool is_repeat = false;;) {
		SCOPED(results)
		struct results *results = results_create(plan.trace, plan.query_count);
		size_t known = fact_count(&plan);
		SCOPED(error) struct error *error = pass_make(results, &plan);

		if (plan.starts_over) {
			plan.starts_over = false;
			for (size_t i = 0; !is_repeat && i < fact_owners(&plan); i++)
				map_clear(&plan.late_facts[i]);
			continue;
		}
		TRY(trace_error(plan.trace, check_sizes(results, &plan) ?: TAKE(error)));
		if (is_repeat || fact_count(&plan) == known) {
			*ret = TAKE(results);
			return NULL;
		}
		is_repeat = true;
	}
}

static struct error *open_and_run(const char *path, enum guess *guess, struct pass_plan asked,
				  struct results **ret)
{
	SCOPED(trace) struct trace *trace = NULL;

	TRY(trace_open_source(path, NULL, guess, asked.settings, &trace));
	asked.trace = trace;
	TRY(run_pass(asked, ret));
	(*ret)->owns_recording = true;
	trace->recording = NULL;
	return NULL;
}

struct error *run_trace(const char *path, struct pass_plan asked, struct results **ret)
{
	/* A timeline takes a search of a text first, and --kallsyms may name a pipe. */
	if (asked.wants_timeline || asked.settings->kallsyms)
		return open_and_run(path, NULL, asked, ret);

	enum guess guess = GUESS_NONE;
	SCOPED(results) struct results *results = NULL;
	SCOPED(error) struct error *error = open_and_run(path, &guess, asked, &results);

	if (guess == GUESS_NONE || (guess == GUESS_RIGHT && !error)) {
		*ret = TAKE(results);
		return TAKE(error);
	}
	if (results)
		results_destroy(TAKE(results));
	return open_and_run(path, NULL, asked, ret);
}

bool results_lost_events(const struct results *results)
{
	for (size_t i = 0; i < results->answer_count; i++) {
		if (results->answers[i].tally && results->answers[i].tally->window.has_gaps)
			return true;
	}
	return results->recording->found.has_unplaced_loss;
}

bool results_is_incomplete(const struct results *results, bool strict)
{
	return results->recording->damaged || (strict && results_lost_events(results));
}

void results_destroy(struct results *results)
{
	for (struct answer *answer = results->answers;
	     answer < results->answers + results->answer_count; answer++) {
		if (answer->tally)
			tally_destroy(answer->tally);
		error_destroy(answer->unusable);
	}
	free(results->answers);
	timeline_scope_end(&results->timeline);
	notes_clear(&results->warnings);
	if (results->owns_recording)
		recording_destroy(results->recording);
	free(results);
}
