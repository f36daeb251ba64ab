#include "analyzer/engine/run.h"

#include "analyzer/engine/leap.h"
#include "analyzer/tally/tally.h"

static struct run *run_create(struct trace *trace, size_t count)
{
	struct run *run = NEW(struct run);

	run->recording = trace->recording;
	run->answers = xcalloc(count, sizeof(*run->answers));
	run->answer_count = count;
	return run;
}

/* Whether a leap is reason enough to refuse the table. A wide one has a row for every bucket. */
static bool is_huge(const struct tally *tally)
{
	const struct window *window = &tally->window;
	bool is_dense = (tally->query->wide || tally->query->classic) && window->end != INT64_MAX;

	return tally->interval &&
	       (tally->is_too_large || tally->cell_count > LEAP_ROWS_MAX ||
		(is_dense && (window->end - window->start) / tally->interval > LEAP_ROWS_MAX));
}

static bool can_be_abandoned(const struct tally *tally)
{
	return tally->query->is_dispensable && !tally->is_too_large;
}

/* What the sizes of a run's tables call for. */
struct remedy {
	bool repeats_run;
	struct error *leap; /* If this is set, the huge tables are abandoned because of it. */
};

static void remedy_scope_end(struct remedy *remedy)
{
	error_destroy(remedy->leap);
}

/* Refuses a table that is huge because of a leap, unless the run can do without it. */
static struct error *check_sizes(struct run *run, struct trace *trace,
				 const struct settings *settings, struct remedy *remedy)
{
	const struct tally *huge = NULL;

	for (size_t i = 0; i < run->answer_count; i++) {
		const struct tally *tally = run->answers[i].tally;

		if (tally && is_huge(tally) && (!huge || !can_be_abandoned(tally)))
			huge = tally;
	}
	run_note_time(run, run->recording->found.last);
	if (!huge || !run->may_leap)
		return NULL;
	/* The search replaces what the recording's last pass found. */
	remedy->repeats_run = true;

	SCOPED(error)
	struct error *refusal = leaps_check(trace, settings, huge->window.start, huge->window.end);

	if (can_be_abandoned(huge))
		remedy->leap = TAKE(refusal);
	return TAKE(refusal);
}

static void abandon_huge_tables(struct run *run, const struct error *leap)
{
	notes_add(&run->warnings, "%s", leap->message);
	for (size_t i = 0; i < run->answer_count; i++) {
		struct tally *tally = run->answers[i].tally;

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
		       struct query *const *queries, size_t count, struct run **ret)
{
	SCOPED(run) struct run *run = run_create(trace, count);
	SCOPED(lessons) struct lessons lessons = lessons_for(count);
	SCOPED(error) struct error *error = pass_make(run, trace, settings, queries, &lessons);
	SCOPED(remedy) struct remedy remedy = { 0 };

	if (lessons.has_stacks) {
		run_destroy(run);
		run = run_create(trace, count);
		error = pass_make(run, trace, settings, queries, &lessons);
	}
	TRY(trace_error(trace, check_sizes(run, trace, settings, &remedy) ?: TAKE(error)));
	if (remedy.repeats_run || want_another_pass(&lessons)) {
		run_destroy(run);
		run = run_create(trace, count);
		TRY(trace_error(trace, pass_make(run, trace, settings, queries, &lessons)));
	}
	if (remedy.leap)
		abandon_huge_tables(run, remedy.leap);
	*ret = TAKE(run);
	return NULL;
}

struct error *run_trace(const char *path, const struct settings *settings,
			struct query *const *queries, size_t count, struct run **ret)
{
	SCOPED(trace) struct trace *trace = NULL;

	TRY(trace_open(path, settings, &trace));
	TRY(run_pass(trace, settings, queries, count, ret));
	(*ret)->owns_recording = true;
	trace->recording = NULL;
	return NULL;
}

bool run_lost_events(const struct run *run)
{
	for (size_t i = 0; i < run->answer_count; i++) {
		if (run->answers[i].tally && run->answers[i].tally->window.has_gaps)
			return true;
	}
	return run->recording->found.has_unplaced_loss;
}

bool run_is_incomplete(const struct run *run, bool strict)
{
	return run->recording->damaged || (strict && run_lost_events(run));
}

void run_destroy(struct run *run)
{
	for (struct answer *answer = run->answers; answer < run->answers + run->answer_count;
	     answer++) {
		if (answer->tally)
			tally_destroy(answer->tally);
		error_destroy(answer->unusable);
	}
	free(run->answers);
	notes_clear(&run->warnings);
	if (run->owns_recording)
		recording_destroy(run->recording);
	free(run);
}
