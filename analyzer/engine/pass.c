#include "analyzer/engine/pass.h"

#include "analyzer/engine/hidden_fields.h"
#include "analyzer/engine/loss_warnings.h"
#include "analyzer/engine/time_jumps.h"
#include "analyzer/engine/user_events.h"
#include "analyzer/engine/window.h"
#include "analyzer/engine/workers.h"
#include "analyzer/timeline/recorder.h"
#include "formats/events/stack.h"
#include "formats/input/programs/symfs.h"

struct pass {
	struct results *results;
	struct pass_plan *plan;
	struct bounds bounds;
	struct job *jobs; /* those of the queries, and then that of the timeline */
	size_t job_count, *job_of_query;
	struct machine machine;
	struct workers workers;
	struct dispatcher early_dispatcher;
	struct type_set wanted;
	unsigned int stack_needs, asked_stack_needs; /* the latter by queries that expect stacks */
	unsigned int stack_type; /* that of their records while it does without stacks; else 0 */
	bool started, workers_have_begun, is_given_up;
	struct error *failure;
};

static void pass_scope_end(struct pass *pass)
{
	for (size_t i = 0; i < pass->job_count; i++)
		job_deinit(&pass->jobs[i]);
	workers_deinit(&pass->workers);
	machine_deinit(&pass->machine);
	dispatcher_scope_end(&pass->early_dispatcher);
	error_destroy(pass->failure);
	free(pass->job_of_query);
	free(pass->jobs);
}

static struct question question_of(const struct pass *pass, const struct query *query)
{
	return (struct question){ query_needed_keys(query), pass->plan->settings,
				  pass->results->recording };
}

/* Such a query makes no work: its job leaves its keys out, and does not feed it. */
static bool is_refused(const struct pass *pass, const struct query *query)
{
	struct question question = question_of(pass, query);
	SCOPED(error) struct error *refusal = analysis_ask(query->analysis, &question);

	return refusal;
}

static struct job *add_job(struct pass *pass, const struct analysis *analysis)
{
	struct job *job = &pass->jobs[pass->job_count++];

	job_init(job, analysis,
		 (struct context){ .settings = pass->plan->settings,
				   .recording = pass->results->recording,
				   .machine = &pass->machine,
				   .processes = &pass->machine.processes,
				   .cgroups = &pass->machine.cgroups,
				   .late_facts = &pass->plan->late_facts[pass->job_count] });
	feed_send_failures(&job->feed, &pass->failure);
	return job;
}

static size_t job_for(struct pass *pass, const struct query *query)
{
	bool is_wanted = !is_refused(pass, query);
	key_mask keys = is_wanted ? query_needed_keys(query) : 0;
	struct job *job = pass->jobs;

	while (job < pass->jobs + pass->job_count && !job_can_answer(job, query->analysis, keys))
		job++;
	if (job == pass->jobs + pass->job_count)
		add_job(pass, query->analysis);
	if (is_wanted)
		job_take_on(job, query);
	return job - pass->jobs;
}

static void plan_jobs(struct pass *pass)
{
	const struct pass_plan *plan = pass->plan;
	const struct recording *recording = pass->results->recording;
	struct machine *machine = &pass->machine;

	pass->jobs = xcalloc(plan->query_count + 1, sizeof(*pass->jobs));
	pass->job_of_query = xcalloc(plan->query_count, sizeof(size_t));
	for (size_t i = 0; i < plan->query_count; i++) {
		const struct query *query = plan->queries[i];
		unsigned int needs = keys_stack_needs(query->analysis, query_used_keys(query));

		pass->job_of_query[i] = job_for(pass, query);
		pass->stack_needs |= needs;
		pass->asked_stack_needs |= query->expects_no_stacks ? 0 : needs;
	}
	if (plan->wants_timeline) {
		pass->results->timeline = timeline_create(recording);
		timeline_recorder_attach(add_job(pass, &timeline_recorder)->state,
					 pass->results->timeline);
	}
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		/* The machine's limits are on runs, so its errors name the first table of those. */
		if (!machine_parts_have(&machine->kept, cpu_run_events))
			machine->feed.analysis = job->feed.analysis;
		job_plan(job, &machine->kept);
	}
	machine_init(machine, plan->settings, recording, plan->late_facts);
	workers_init(&pass->workers, machine, pass->jobs, pass->job_count, &pass->early_dispatcher);
	machine->context.stack = &pass->workers.at->stacks.current;
	if ((pass->stack_needs || machine->kept.want_stacks) && !pass->asked_stack_needs &&
	    !plan->has_met_stacks && !recording->has_samples)
		pass->stack_type = tracepoints_type(&recording->tracepoints, &kernel_stack);
}

static void set_window(struct pass *pass, int64_t start, int64_t end)
{
	for (size_t i = 0; i <= pass->job_count; i++) {
		struct context *context =
			i < pass->job_count ? &pass->jobs[i].context : &pass->machine.context;

		context->first_record = context->recording->found.first;
		context->window_start = start;
		context->window_end = end;
	}
}

/* Waits for the first event, because only then is the recording's start known. */
static void start(struct pass *pass)
{
	const struct pass_summary *found = &pass->results->recording->found;
	int64_t from = bounds_start(&pass->bounds, found), to = bounds_end(&pass->bounds, found);

	pass->started = true;
	for (size_t i = 0; i < pass->results->answer_count; i++) {
		const struct query *query = pass->plan->queries[i];
		struct job *job = &pass->jobs[pass->job_of_query[i]];
		struct tally *tally = tally_create(
			query, pass->plan->settings, query->ignores_window ? found->first : from,
			query->ignores_window ? INT64_MAX : to, &pass->failure);

		tally->start_is_fixed |= pass->bounds.from.type != MOMENT_UNSET;
		pass->results->answers[i].tally = tally;
		if (!is_refused(pass, query))
			feed_add_tally(&job->feed, tally);
		if (job->slices.is_live)
			*VECTOR_PUSH(&pass->machine.feed.tallies) = tally;
		/* A longer interval leaves time to see first whether --to is in the recording. */
		if (to != INT64_MAX && tally->interval < SHORT_INTERVAL && !pass->failure)
			pass->failure = buckets_check(from, to, tally->interval);
	}
	set_window(pass, from, to);
	for (size_t i = 0; i < pass->job_count; i++)
		job_start(&pass->jobs[i]);
}

void results_note_time(struct results *results, int64_t time)
{
	results->may_have_time_jump |=
		time - MAX(results->reached, results->recording->found.first) >= TIME_JUMP_MIN;
	results->reached = time;
}

static bool has_type(const struct event *events, size_t count, unsigned int type)
{
	bool has = false;

	for (size_t i = 0; i < count; i++)
		has |= events[i].type == type;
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
	pass->is_given_up = pass->stack_type && has_type(events, count, pass->stack_type);
	return pass->is_given_up || workers_take(&pass->workers, events, count) ? NULL
										: end_workers(pass);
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

static struct error *unusable(const struct job *job, const char *path,
			      const struct recording *recording)
{
	const struct analysis *analysis = job->feed.analysis;
	SCOPED(free) struct text found = { 0 };

	if (job->has_started && analysis->advise)
		analysis->advise(job->state, &found);

	const char *advice = found.at ?: analysis->advice;
	SCOPED(free) char *lacks = analysis_lacks(analysis, recording);
	SCOPED(free) char *ours = analysis_recipe(analysis, WITH_FTALLY_RECORD);
	SCOPED(free) char *trace_cmd = analysis_recipe(analysis, WITH_TRACE_CMD);
	SCOPED(free) char *tracefs = analysis_recipe(analysis, WITH_TRACEFS);

	return error_new(
		"'%s' cannot give the %s table: it has %s. %s%sRecord with '%s', with '%s', or on plain tracefs '%s'",
		path, analysis->name, lacks, advice ?: "", advice ? " " : "", ours, trace_cmd,
		tracefs);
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

	for (size_t i = 0; i < results->answer_count; i++) {
		struct type_set types =
			subscribed_types(&results->recording->tracepoints,
					 &pass->jobs[pass->job_of_query[i]].events, true);

		type_set_unite(&used, &types);
	}
	warn_of_losses(results->recording, window_with_most_loss(results), &results->warnings);
	warn_of_doubles(results->recording, &used, &results->warnings);
	for (size_t i = 0; i < results->answer_count; i++) {
		if (!results->answers[i].tally)
			continue;
		VECTOR_EACH(warning, &pass->jobs[pass->job_of_query[i]].warnings)
			notes_add(&results->warnings, "%s: %s",
				  pass->plan->queries[i]->analysis->name, *warning);
		tally_report(results->answers[i].tally, &results->warnings);
	}
	processes_report(&pass->machine.processes, &results->warnings);
	cgroups_report(&pass->machine.cgroups, &results->warnings);
	stack_tracker_report(pass->stack_needs ? &pass->workers.at->stacks
					       : &pass->machine.samples.stacks,
			     pass->asked_stack_needs, &results->warnings);
	symfs_report(pass->plan->trace->symfs, &results->warnings);
	if (pass->plan->settings->follow_forks &&
	    !recording_holds(results->recording, &sched_process_fork))
		notes_add(
			&results->warnings,
			"--follow-forks has nothing to follow: the recording has no sched_process_fork");
}

static struct error *check_answerable(const struct pass *pass, size_t index, const char *path)
{
	const struct query *query = pass->plan->queries[index];
	const struct analysis *analysis = query->analysis;
	const struct recording *recording = pass->results->recording;
	struct question question = question_of(pass, query);
	SCOPED(error) struct error *refusal = analysis_ask(analysis, &question);

	if (!question.has_events)
		return unusable(&pass->jobs[pass->job_of_query[index]], path, recording);
	return error_wrap(TAKE(refusal), "'%s' cannot give this %s table", path, analysis->name);
}

/* A job whose events the recording lacks has nothing to finish, and its tallies will be dropped. */
static void finish_jobs(struct pass *pass)
{
	const struct context *context = &pass->machine.context;
	SCOPED(free) bool *is_possible = xcalloc(pass->job_count, sizeof(bool));

	set_window(pass, context->window_start,
		   MIN(context->window_end, context->recording->found.last));
	for (size_t i = 0; i < pass->job_count; i++) {
		struct feed *feed = &pass->jobs[i].feed;

		is_possible[i] =
			analysis_possible(feed->analysis, 0, context->settings, context->recording);
		for (size_t measure = 0; !is_possible[i] && measure < MEASURES_MAX; measure++)
			takers_deinit(&feed->takers[measure]);
	}
	machine_finish(&pass->machine);
	for (size_t i = 0; i < pass->job_count; i++) {
		if (is_possible[i] && pass->jobs[i].feed.analysis->finish)
			pass->jobs[i].feed.analysis->finish(pass->jobs[i].state);
		feed_flush(&pass->jobs[i].feed);
	}
}

static struct error *finish(struct pass *pass, const char *path)
{
	const struct pass_summary *found = &pass->results->recording->found;

	TRY(bounds_check(&pass->bounds, found));
	if (!pass->started)
		start(pass);
	finish_jobs(pass);
	for (size_t i = 0; i < pass->results->answer_count; i++) {
		struct answer *answer = &pass->results->answers[i];

		answer->unusable = check_answerable(pass, i, path);
		if (answer->unusable)
			tally_destroy(TAKE(answer->tally));
		else
			tally_finish(answer->tally, found->last);
	}
	gather_warnings(pass);
	return TAKE(pass->failure);
}

/* Puts the nearest names to each of the user's events that the recording lacks, and notes the
 * hidden fields of the others. */
static void comment_on_user_events(struct pass *pass, struct trace *trace)
{
	struct results *results = pass->results;

	for (size_t i = 0; i < results->answer_count; i++) {
		const char *last = NULL;

		VECTOR_EACH(event, &pass->jobs[pass->job_of_query[i]].events) {
			const struct tracepoint *tracepoint = event->tracepoint;

			/* The parts of one event share their name. */
			if (!(tracepoint->traits & TRACEPOINT_FROM_USER) ||
			    tracepoint->name == last)
				continue;
			last = tracepoint->name;
			if (recording_holds(results->recording, tracepoint)) {
				if (results->answers[i].tally)
					note_hidden_fields(trace, tracepoint,
							   results->answers[i].tally,
							   &results->warnings);
				continue;
			}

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
		comment_on_user_events(pass, trace);
	return TAKE(error);
}

/*
 * Joining events to their stacks is slow. So where none are expected, the pass does without, and is
 * given up at the first record that holds one.
 */
static struct error *read_events(struct pass *pass, struct trace *trace, struct request *request)
{
	const struct dispatcher *dispatcher = &pass->workers.at->dispatcher;

	request->wanted = dispatcher->wanted;
	request->needs_only_last_switches =
		!type_set_has(&dispatcher->wanted_whole,
			      tracepoints_type(dispatcher->tracepoints, &sched_switch));
	request->needs_only_strangers =
		!type_set_has(&dispatcher->wanted_whole,
			      tracepoints_type(dispatcher->tracepoints, &sched_waking));
	request->wants_symbols =
		pass->stack_needs & NEEDS_SYMBOLS || request_wants(request, EVENT_CPU_SAMPLE);
	/* Throttling can use them, and text finds them quickly, where CTF takes a pass. */
	request->wants_tgids = (trace->recording->is_text &&
				machine_parts_have(&pass->machine.kept, throttle_events)) ||
			       pass->machine.processes.looks_back ||
			       cgroups_need_processes(&pass->machine.cgroups);
	request->consume = consume;
	request->starts_over = &pass->plan->starts_over;
	if (pass->stack_type) {
		request->is_done = &pass->is_given_up;
		type_set_remove(&request->wanted, EVENT_STACK);
		type_set_add(&request->wanted, pass->stack_type);
	}
	pass->wanted = request->wanted;

	SCOPED(error) struct error *of_reader = reader_read(trace->reader, request);
	/* The workers lag behind the reader, so a failure of theirs is the earlier one. */
	SCOPED(error) struct error *of_workers = end_workers(pass);

	pass->plan->has_met_stacks |= pass->is_given_up;
	pass->plan->starts_over |= pass->is_given_up;
	return pass->plan->starts_over ? NULL
				       : conclude(pass, trace, TAKE(of_workers) ?: TAKE(of_reader));
}

struct error *pass_make(struct results *results, struct pass_plan *plan)
{
	const struct settings *settings = plan->settings;
	struct trace *trace = plan->trace;
	SCOPED(pass)
	struct pass pass = { results, plan,
			     .early_dispatcher = { &results->recording->tracepoints } };
	struct request request = { .threads = settings->threads,
				   .context = &pass,
				   .progress = settings->progress };
	int64_t interval = 0;

	for (size_t i = 0; i < results->answer_count; i++)
		interval = plan->queries[i]->shape == SHAPE_BUCKETS ? settings->interval : interval;
	plan_jobs(&pass);
	TRY(bounds_find(&pass.bounds, trace->reader, results->recording, settings, interval));
	request.wanted = pass.early_dispatcher.wanted;
	request.consume = consume_early;
	if (!type_set_is_empty(&request.wanted))
		TRY(reader_read(trace->reader, &request));
	return read_events(&pass, trace, &request);
}
