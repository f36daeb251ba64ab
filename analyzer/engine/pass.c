#include "analyzer/engine/pass.h"

#include "analyzer/engine/loss_warnings.h"
#include "analyzer/engine/time_jumps.h"
#include "analyzer/engine/user_events.h"
#include "analyzer/engine/window.h"
#include "analyzer/engine/workers.h"
#include "formats/events/stack.h"

struct pass {
	struct results *results;
	const struct settings *settings;
	struct query *const *queries;
	struct lessons *lessons;
	struct bounds bounds;
	struct job *jobs;
	size_t job_count, *job_of_query;
	struct shared_needs needs;
	struct workers workers;
	struct dispatcher early_dispatcher;
	struct type_set wanted;
	const char *stack_record; /* the name of such records, while the pass does without stacks */
	bool started, workers_have_begun, is_given_up;
	struct error *failure;
};

static void pass_scope_end(struct pass *pass)
{
	for (size_t i = 0; i < pass->job_count; i++)
		job_deinit(&pass->jobs[i]);
	workers_deinit(&pass->workers);
	dispatcher_scope_end(&pass->early_dispatcher);
	error_destroy(pass->failure);
	free(pass->job_of_query);
	free(pass->jobs);
}

static struct error *refusal_of(const struct pass *pass, const struct query *query)
{
	const struct analysis *analysis = query->analysis;

	return analysis->refuse_keys
		       ? analysis->refuse_keys(query_needed_keys(query), pass->settings,
					       pass->results->recording)
		       : NULL;
}

/* Such a query makes no work: its job leaves its keys out, and does not feed it. */
static bool is_refused(const struct pass *pass, const struct query *query)
{
	SCOPED(error) struct error *refusal = refusal_of(pass, query);

	return refusal;
}

static size_t job_for(struct pass *pass, const struct query *query)
{
	bool is_wanted = !is_refused(pass, query);
	key_mask keys = is_wanted ? query_needed_keys(query) : 0;
	struct job *job = pass->jobs;

	while (job < pass->jobs + pass->job_count && !job_can_answer(job, query->analysis, keys))
		job++;
	if (job == pass->jobs + pass->job_count) {
		pass->job_count++;
		job_init(job, query->analysis,
			 (struct context){ .settings = pass->settings,
					   .recording = pass->results->recording,
					   .hindsight =
						   &pass->lessons->hindsights[pass->job_count] });
		feed_send_failures(&job->feed, &pass->failure);
	}
	if (is_wanted)
		job_take_on(job, query);
	return job - pass->jobs;
}

static void plan(struct pass *pass)
{
	const struct recording *recording = pass->results->recording;
	size_t count = pass->results->answer_count;
	struct shared_needs *needs = &pass->needs;
	bool expects_stacks = pass->lessons->has_stacks || recording->has_samples;

	needs->hindsight = pass->lessons->hindsights;
	pass->jobs = xcalloc(count, sizeof(*pass->jobs));
	pass->job_of_query = xcalloc(count, sizeof(size_t));
	for (size_t i = 0; i < count; i++) {
		const struct query *query = pass->queries[i];
		key_mask keys = query_used_keys(query);

		pass->job_of_query[i] = job_for(pass, query);
		needs->names |= (keys & query->analysis->naming_keys) != 0;
		needs->tgids |= (keys & KEY_BIT(TGID_KEY)) != 0;
		if (keys_need_stack(query->analysis, keys)) {
			needs->stack = true;
			expects_stacks |= !query->expects_no_stacks;
		}
	}
	workers_init(&pass->workers, pass->jobs, pass->job_count, *needs, &pass->early_dispatcher);
	if (needs->stack && !expects_stacks)
		pass->stack_record =
			names_intern(recording->names, KERNEL_STACK, strlen(KERNEL_STACK));
}

/* Waits for the first event, because only then is the recording's start known. */
static void start(struct pass *pass)
{
	const struct pass_summary *found = &pass->results->recording->found;
	int64_t from = bounds_start(&pass->bounds, found), to = bounds_end(&pass->bounds, found);

	pass->started = true;
	for (size_t i = 0; i < pass->results->answer_count; i++) {
		struct feed *feed = &pass->jobs[pass->job_of_query[i]].feed;
		struct tally *tally =
			tally_create(pass->queries[i], pass->settings, from, to, &pass->failure);

		tally->processes =
			(struct tgid_source){ processes_tgid, &pass->workers.at->processes };
		pass->results->answers[i].tally = tally;
		if (!is_refused(pass, pass->queries[i]))
			feed_add_tally(feed, tally);
		/* With a longer interval there is time to see first whether --to is in the
		 * recording. */
		if (to != INT64_MAX && tally->interval < SHORT_INTERVAL && !pass->failure)
			pass->failure = buckets_check(from, to, tally->interval);
	}
	for (size_t i = 0; i < pass->job_count; i++)
		job_start(&pass->jobs[i], from, to);
}

void results_note_time(struct results *results, int64_t time)
{
	results->may_have_time_jump |=
		time - MAX(results->reached, results->recording->found.first) >= TIME_JUMP_MIN;
	results->reached = time;
}

static bool has_record(const struct event *events, size_t count, const char *name)
{
	bool has = false;

	for (size_t i = 0; i < count; i++)
		has |= (events[i].type == EVENT_RECORD) & (events[i].record.name == name);
	return has;
}

static struct error *end_workers(struct pass *pass)
{
	if (pass->workers_have_begun)
		workers_end(&pass->workers, &pass->failure);
	pass->workers_have_begun = false;
	return TAKE(pass->failure);
}

static struct error *consume(void *context, const struct event *events, size_t count)
{
	struct pass *pass = context;

	if (!pass->workers_have_begun) {
		if (!pass->started)
			start(pass);
		TRY(TAKE(pass->failure));
		workers_begin(&pass->workers);
		pass->workers_have_begun = true;
	}
	if (count)
		results_note_time(pass->results, events[count - 1].time);
	if (pass->stack_record && has_record(events, count, pass->stack_record)) {
		pass->is_given_up = true;
		return error_new("the pass has to be made with stacks");
	}
	return workers_take(&pass->workers, events, count) ? NULL : end_workers(pass);
}

static struct error *consume_early(void *context, const struct event *events, size_t count)
{
	struct pass *pass = context;

	if (!pass->started)
		start(pass);
	for (const struct event *event = events; event < events + count && !pass->failure; event++)
		dispatch(&pass->early_dispatcher, event);
	return TAKE(pass->failure);
}

static struct error *unusable(const struct analysis *analysis, const char *path,
			      const struct recording *recording)
{
	SCOPED(free) char *lacks = analysis_lacks(analysis, recording);
	SCOPED(free) char *ours = analysis_recipe(analysis, WITH_FTALLY_RECORD);
	SCOPED(free) char *trace_cmd = analysis_recipe(analysis, WITH_TRACE_CMD);
	SCOPED(free) char *tracefs = analysis_recipe(analysis, WITH_TRACEFS);

	return error_new(
		"'%s' cannot give the %s table: it has %s. %s%sRecord with '%s', with '%s', or on plain tracefs '%s'",
		path, analysis->name, lacks, analysis->advice ?: "", analysis->advice ? " " : "",
		ours, trace_cmd, tracefs);
}

static const struct window *window_with_most_loss(const struct results *results)
{
	const struct window *most = NULL;

	for (size_t i = 0; i < results->answer_count; i++) {
		const struct tally *tally = results->answers[i].tally;

		if (tally && tally->window.has_gaps && (!most || tally->window.lost > most->lost))
			most = &tally->window;
	}
	return most;
}

static void gather_warnings(struct pass *pass)
{
	struct results *results = pass->results;
	struct type_set used = { 0 };

	for (const struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		struct type_set types =
			subscribed_types(&results->recording->tracepoints, &job->events, true);

		type_set_unite(&used, &types);
	}
	warn_of_losses(results->recording, window_with_most_loss(results), &results->warnings);
	warn_of_doubles(results->recording, &used, &results->warnings);
	for (size_t i = 0; i < results->answer_count; i++) {
		if (!results->answers[i].tally)
			continue;
		VECTOR_EACH(warning, &pass->jobs[pass->job_of_query[i]].warnings)
			notes_add(&results->warnings, "%s: %s", pass->queries[i]->analysis->name,
				  *warning);
		tally_report(results->answers[i].tally, &results->warnings);
	}
	processes_report(&pass->workers.at->processes, &results->warnings);
	if (pass->needs.stack)
		current_stack_report(&pass->workers.at->stack, &results->warnings);
	if (pass->settings->follow_forks &&
	    !recording_holds(results->recording, &sched_process_fork))
		notes_add(
			&results->warnings,
			"--follow-forks has nothing to follow: the recording has no sched_process_fork");
}

static struct error *check_answerable(const struct pass *pass, const struct query *query,
				      const char *path)
{
	const struct analysis *analysis = query->analysis;
	const struct recording *recording = pass->results->recording;
	key_mask keys = query_needed_keys(query);

	if (!analysis_possible_for(analysis, keys, pass->settings, recording))
		return unusable(analysis, path, recording);
	return error_wrap(refusal_of(pass, query), "'%s' cannot give this %s table", path,
			  analysis->name);
}

static struct error *finish(struct pass *pass, const char *path)
{
	const struct pass_summary *found = &pass->results->recording->found;

	TRY(bounds_check(&pass->bounds, found));
	if (!pass->started)
		start(pass);
	for (size_t i = 0; i < pass->job_count; i++)
		job_finish(&pass->jobs[i]);
	for (size_t i = 0; i < pass->results->answer_count; i++) {
		struct answer *answer = &pass->results->answers[i];

		answer->unusable = check_answerable(pass, pass->queries[i], path);
		if (answer->unusable)
			tally_destroy(TAKE(answer->tally));
		else
			tally_finish(answer->tally, found->last);
	}
	gather_warnings(pass);
	return TAKE(pass->failure);
}

/* Puts the nearest names to each of the user's events that the recording lacks. */
static void suggest_events(struct pass *pass, struct trace *trace)
{
	struct results *results = pass->results;

	for (size_t i = 0; i < results->answer_count; i++) {
		const char *last = NULL;

		VECTOR_EACH(event, &pass->jobs[pass->job_of_query[i]].events) {
			const struct tracepoint *tracepoint = event->tracepoint;

			/* The parts of one event share their name. */
			if (!(tracepoint->traits & TRACEPOINT_FROM_USER) ||
			    tracepoint->name == last ||
			    recording_holds(results->recording, tracepoint))
				continue;
			last = tracepoint->name;

			SCOPED(free) char *suggestion = user_event_suggest(trace, tracepoint);
			SCOPED(free) char *name = tracepoint_full_name(tracepoint);

			if (suggestion)
				notes_add(&results->warnings, "there is no event %s; %s", name,
					  suggestion);
		}
	}
}

/* A line of text that lacks a field passes for a cut one, so a wrong name shows only as gaps. */
static struct error *conclude(struct pass *pass, struct trace *trace, struct error *failure)
{
	SCOPED(error) struct error *error = failure ?: finish(pass, trace->path);
	bool has_gaps = pass->results->recording->found.has_unplaced_loss;

	VECTOR_EACH(cpu, &pass->results->recording->found.cpus)
		has_gaps |= cpu->gaps > 0;
	if (error || (has_gaps && pass->results->recording->is_text))
		TRY(user_events_check_fields(trace, &pass->wanted));
	if (!error)
		suggest_events(pass, trace);
	return TAKE(error);
}

/*
 * Joining events to their stacks is slow. So where none are expected, the pass does without, and is
 * given up at the first record that holds one.
 */
static struct error *read_events(struct pass *pass, struct trace *trace, struct request *request)
{
	request->wanted = (struct type_set){ 0 };
	request->wants_tgids = pass->needs.tgids;
	request->consume = consume;
	workers_request(&pass->workers, request);
	if (pass->stack_record) {
		type_set_remove(&request->wanted, EVENT_STACK);
		type_set_add(&request->wanted, EVENT_RECORD);
	}
	pass->wanted = request->wanted;

	SCOPED(error) struct error *of_reader = reader_read(trace->reader, request);
	/* The workers lag behind the reader, so a failure of theirs is the earlier one. */
	SCOPED(error) struct error *of_workers = end_workers(pass);

	pass->lessons->has_stacks |= pass->is_given_up;
	return pass->is_given_up ? NULL
				 : conclude(pass, trace, TAKE(of_workers) ?: TAKE(of_reader));
}

struct error *pass_make(struct results *results, struct trace *trace,
			const struct settings *settings, struct query *const *queries,
			struct lessons *lessons)
{
	SCOPED(pass)
	struct pass pass = { results, settings, queries, lessons,
			     .early_dispatcher = { &results->recording->tracepoints } };
	struct request request = { .threads = settings->threads,
				   .context = &pass,
				   .progress = settings->progress };
	int64_t interval = 0;

	for (size_t i = 0; i < results->answer_count; i++)
		interval = queries[i]->shape == SHAPE_BUCKETS ? settings->interval : interval;
	plan(&pass);
	TRY(bounds_find(&pass.bounds, trace->reader, results->recording, settings, interval));
	request.wanted = pass.early_dispatcher.wanted;
	request.consume = consume_early;
	if (!type_set_is_empty(&request.wanted))
		TRY(reader_read(trace->reader, &request));
	return read_events(&pass, trace, &request);
}
