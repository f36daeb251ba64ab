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

/* What the sizes of a run's tables call for. */
struct remedy {
	bool repeats_run;
	struct error *jump; /* If this is set, the huge tables are abandoned because of it. */
};

static void remedy_scope_end(struct remedy *remedy)
{
	error_destroy(remedy->jump);
}

/* Refuses a table that is huge because of a time jump, unless the run can do without it. */
static struct error *check_sizes(struct results *results, struct trace *trace,
				 const struct settings *settings, struct remedy *remedy)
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
	/* The search replaces what the recording's last pass found. */
	remedy->repeats_run = true;

	SCOPED(error)
	struct error *refusal =
		time_jumps_check(trace, settings, huge->window.start, huge->window.end);

	if (can_be_abandoned(huge))
		remedy->jump = TAKE(refusal);
	return TAKE(refusal);
}

static void abandon_huge_tables(struct results *results, const struct error *jump)
{
	notes_add(&results->warnings, "%s", jump->message);
	for (size_t i = 0; i < results->answer_count; i++) {
		struct tally *tally = results->answers[i].tally;

		if (tally && is_huge(tally) && can_be_abandoned(tally))
			tally_abandon(tally);
	}
}

static struct lessons lessons_for(size_t query_count)
{
	struct lessons lessons = { xcalloc(query_count + 1, sizeof(struct hindsight)),
				   query_count + 1 };

	for (size_t i = 0; i < lessons.count; i++)
		map_init(&lessons.hindsights[i].facts, 2, sizeof(int64_t));
	return lessons;
}

static void lessons_scope_end(struct lessons *lessons)
{
	for (size_t i = 0; i < lessons->count; i++)
		map_deinit(&lessons->hindsights[i].facts);
	free(lessons->hindsights);
}

static bool want_another_pass(const struct lessons *lessons)
{
	bool wants = false;

	for (size_t i = 0; i < lessons->count; i++)
		wants |= lessons->hindsights[i].wants_another_pass;
	return wants;
}

struct error *run_pass(struct trace *trace, const struct settings *settings,
		       struct query *const *queries, size_t count, struct results **ret)
{
	SCOPED(results) struct results *results = results_create(trace, count);
	SCOPED(lessons) struct lessons lessons = lessons_for(count);
	SCOPED(error) struct error *error = pass_make(results, trace, settings, queries, &lessons);
	SCOPED(remedy) struct remedy remedy = { 0 };

	if (lessons.has_stacks) {
		results_destroy(results);
		results = results_create(trace, count);
		error = pass_make(results, trace, settings, queries, &lessons);
	}
	TRY(trace_error(trace, check_sizes(results, trace, settings, &remedy) ?: TAKE(error)));
	if (remedy.repeats_run || want_another_pass(&lessons)) {
		results_destroy(results);
		results = results_create(trace, count);
		TRY(trace_error(trace, pass_make(results, trace, settings, queries, &lessons)));
	}
	if (remedy.jump)
		abandon_huge_tables(results, remedy.jump);
	*ret = TAKE(results);
	return NULL;
}

struct error *run_trace(const char *path, const struct settings *settings,
			struct query *const *queries, size_t count, struct results **ret)
{
	SCOPED(trace) struct trace *trace = NULL;

	TRY(trace_open(path, settings, &trace));
	TRY(run_pass(trace, settings, queries, count, ret));
	(*ret)->owns_recording = true;
	trace->recording = NULL;
	return NULL;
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
	notes_clear(&results->warnings);
	if (results->owns_recording)
		recording_destroy(results->recording);
	free(results);
}
