#include "analyzer/engine/run.h"

#include "analyzer/engine/dispatch.h"
#include "analyzer/engine/leap.h"
#include "analyzer/engine/loss_warnings.h"
#include "analyzer/engine/user_events.h"
#include "analyzer/engine/window.h"
#include "analyzer/state/processes.h"
#include "analyzer/state/stacks.h"
#include "analyzer/state/task_names.h"
#include "analyzer/tally/feed.h"

/* One analysis at work, for all queries that can share its stretches. */
struct job {
	struct feed feed;
	struct context context;
	struct notes warnings;
	struct subscribed_events events;
	uint32_t used_measures; /* a bit for each */
	void *state;
};

struct pass {
	struct run *run;
	const struct settings *settings;
	struct query *const *queries;
	struct hindsight *hindsight;
	struct bounds bounds;
	struct task_names tasks;
	struct current_stack stack;
	struct processes processes;
	struct job *jobs;
	size_t job_count, *job_of_query;
	struct dispatcher dispatcher, early_dispatcher;
	bool started, needs_stack, needs_tgids;
	struct error *failure;
};

static void pass_scope_end(struct pass *pass)
{
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		if (pass->started && job->feed.analysis->release)
			job->feed.analysis->release(job->state);
		free(job->state);
		free(job->events.at);
		feed_deinit(&job->feed);
		notes_clear(&job->warnings);
	}
	dispatcher_scope_end(&pass->dispatcher);
	dispatcher_scope_end(&pass->early_dispatcher);
	task_names_deinit(&pass->tasks);
	current_stack_deinit(&pass->stack);
	processes_deinit(&pass->processes);
	error_destroy(pass->failure);
	free(pass->job_of_query);
	free(pass->jobs);
}

static size_t job_for(struct pass *pass, const struct query *query)
{
	const struct analysis *analysis = query->analysis;
	key_mask used = query_needed_keys(query);
	struct job *job = pass->jobs;

	while (job < pass->jobs + pass->job_count &&
	       (job->feed.analysis != analysis ||
		(job->context.used_keys ^ used) & analysis->shaping_keys))
		job++;
	if (job == pass->jobs + pass->job_count) {
		pass->job_count++;
		job->feed = (struct feed){ analysis, .failure = &pass->failure };
		job->context = (struct context){ &job->feed,
						 pass->settings,
						 pass->run->recording,
						 &pass->tasks,
						 &pass->stack,
						 .warnings = &job->warnings,
						 .hindsight = pass->hindsight };
		job->state = xcalloc(1, analysis->state_size);
	}
	job->context.used_keys |= used;
	for (size_t i = 0; i < query->value_count; i++)
		job->used_measures |= 1U << query->values[i].measure;
	return job - pass->jobs;
}

static void on_gap(void *state, const struct event *event)
{
	struct job *job = state;

	VECTOR_EACH(tally, &job->feed.tallies)
		tally_gap(*tally, event->time, event->gap.end);
}

static void on_fork(void *state, const struct event *event)
{
	struct job *job = state;
	const struct fork *fork = EVENT_FIELDS(fork, event);

	VECTOR_EACH(tally, &job->feed.tallies)
		filter_follow_fork(&(*tally)->filter, fork->parent_pid, fork->child_pid);
}

static void subscribe_job(struct pass *pass, struct job *job)
{
	const struct analysis *analysis = job->feed.analysis;
	struct dispatcher *dispatcher = &pass->dispatcher;

	subscriptions_flatten(analysis->events, job->context.used_keys, &job->events);
	if (analysis->add_events)
		analysis->add_events(pass->settings, &job->events);
	subscriptions_narrow(&job->events, job->used_measures);
	dispatcher_listen_for_gaps(dispatcher,
				   subscribed_types(dispatcher->tracepoints, &job->events, false),
				   (struct listener){ on_gap, job });
	VECTOR_EACH(event, &job->events) {
		if (event->is_early)
			dispatcher_listen(&pass->early_dispatcher, event->tracepoint,
					  (struct listener){ event->on_event,
							     (char *)job->state + event->offset });
	}
	dispatcher_subscribe(dispatcher, &job->events, job->state);
	if (pass->settings->follow_forks)
		dispatcher_listen(dispatcher, &sched_process_fork,
				  (struct listener){ on_fork, job });
}

/* Keeps STATE, which all jobs share, up to date. It gets each event before they do. */
static void subscribe_shared(struct pass *pass, const struct subscription *list, void *state)
{
	SCOPED(free) struct subscribed_events events = { 0 };

	subscriptions_flatten(list, ALL_KEYS, &events);
	dispatcher_subscribe(&pass->dispatcher, &events, state);
}

static void plan(struct pass *pass)
{
	size_t count = pass->run->answer_count;
	bool needs_names = false;

	pass->jobs = xcalloc(count, sizeof(*pass->jobs));
	pass->job_of_query = xcalloc(count, sizeof(size_t));
	for (size_t i = 0; i < count; i++) {
		const struct query *query = pass->queries[i];

		pass->job_of_query[i] = job_for(pass, query);
		needs_names |= (query_used_keys(query) & query->analysis->naming_keys) != 0;
		pass->needs_tgids |= (query_used_keys(query) & KEY_BIT(TGID_KEY)) != 0;
		pass->needs_stack |= keys_need_stack(query->analysis, query_used_keys(query));
	}
	task_names_init(&pass->tasks, pass->run->recording);
	if (needs_names)
		subscribe_shared(pass, task_names_events, &pass->tasks);
	processes_init(&pass->processes, pass->run->recording, pass->hindsight);
	if (pass->needs_tgids)
		subscribe_shared(pass, process_events, &pass->processes);
	current_stack_init(&pass->stack, pass->settings, pass->run->recording);
	if (pass->needs_stack)
		subscribe_shared(pass, current_stack_events, &pass->stack);
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++)
		subscribe_job(pass, job);
}

/* Waits for the first event, because only then is the recording's start known. */
static void start(struct pass *pass)
{
	const struct findings *found = &pass->run->recording->found;
	int64_t from = bounds_start(&pass->bounds, found), to = bounds_end(&pass->bounds, found);

	pass->started = true;
	for (size_t i = 0; i < pass->run->answer_count; i++) {
		struct feed *feed = &pass->jobs[pass->job_of_query[i]].feed;
		struct tally *tally =
			tally_create(pass->queries[i], pass->settings, from, to, &pass->failure);

		tally->processes = (struct tgid_source){ processes_tgid, &pass->processes };
		pass->run->answers[i].tally = tally;
		feed_add_tally(feed, tally);
		/* With a longer interval there is time to see first whether --to is in the
		 * recording. */
		if (to != INT64_MAX && tally->interval < SHORT_INTERVAL && !pass->failure)
			pass->failure = buckets_check(from, to, tally->interval);
	}
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		job->context.window_start = from;
		job->context.window_end = to;
		job->feed.analysis->start(job->state, &job->context);
	}
}

/* Only where the tables' own events pause for an hour is it worth looking for a leap. */
static void note_time(struct run *run, int64_t time)
{
	run->may_leap |= time - MAX(run->reached, run->recording->found.first) >= LEAP_MIN;
	run->reached = time;
}

static struct error *consume(void *context, const struct event *events, size_t count)
{
	struct pass *pass = context;

	if (!pass->started)
		start(pass);
	if (count)
		note_time(pass->run, events[count - 1].time);
	for (const struct event *event = events; event < events + count && !pass->failure; event++)
		dispatch(&pass->dispatcher, event);
	return TAKE(pass->failure);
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

static const struct window *window_with_most_loss(const struct run *run)
{
	const struct window *most = NULL;

	for (size_t i = 0; i < run->answer_count; i++) {
		const struct tally *tally = run->answers[i].tally;

		if (tally && tally->window.has_gaps && (!most || tally->window.lost > most->lost))
			most = &tally->window;
	}
	return most;
}

static void gather_warnings(struct pass *pass)
{
	struct run *run = pass->run;
	struct type_set used = { 0 };

	for (const struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		struct type_set types =
			subscribed_types(&run->recording->tracepoints, &job->events, true);

		type_set_unite(&used, &types);
	}
	warn_of_losses(run->recording, window_with_most_loss(run), &run->warnings);
	warn_of_doubles(run->recording, &used, &run->warnings);
	for (size_t i = 0; i < run->answer_count; i++) {
		if (!run->answers[i].tally)
			continue;
		VECTOR_EACH(warning, &pass->jobs[pass->job_of_query[i]].warnings)
			notes_add(&run->warnings, "%s: %s", pass->queries[i]->analysis->name,
				  *warning);
		tally_report(run->answers[i].tally, &run->warnings);
	}
	processes_report(&pass->processes, &run->warnings);
	if (pass->needs_stack)
		current_stack_report(&pass->stack, &run->warnings);
	if (pass->settings->follow_forks && !recording_holds(run->recording, &sched_process_fork))
		notes_add(
			&run->warnings,
			"--follow-forks has nothing to follow: the recording has no sched_process_fork");
}

static struct error *check_answerable(const struct pass *pass, const struct query *query,
				      const char *path)
{
	const struct analysis *analysis = query->analysis;
	const struct recording *recording = pass->run->recording;
	key_mask keys = query_needed_keys(query);

	if (!analysis_possible_for(analysis, keys, pass->settings, recording))
		return unusable(analysis, path, recording);
	if (!analysis->refuse_keys)
		return NULL;
	return error_wrap(analysis->refuse_keys(keys, pass->settings, recording),
			  "'%s' cannot give this %s table", path, analysis->name);
}

static struct error *finish(struct pass *pass, const char *path)
{
	const struct findings *found = &pass->run->recording->found;

	TRY(bounds_check(&pass->bounds, found));
	if (!pass->started)
		start(pass);
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		job->context.window_end = MIN(job->context.window_end, found->last);
		if (job->feed.analysis->finish &&
		    analysis_possible_for(job->feed.analysis, 0, pass->settings,
					  pass->run->recording))
			job->feed.analysis->finish(job->state);
	}
	for (size_t i = 0; i < pass->run->answer_count; i++) {
		struct answer *answer = &pass->run->answers[i];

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
	struct run *run = pass->run;

	for (size_t i = 0; i < run->answer_count; i++) {
		const char *last = NULL;

		VECTOR_EACH(event, &pass->jobs[pass->job_of_query[i]].events) {
			const struct tracepoint *tracepoint = event->tracepoint;

			/* The parts of one event share their name. */
			if (!(tracepoint->traits & TRACEPOINT_FROM_USER) ||
			    tracepoint->name == last || recording_holds(run->recording, tracepoint))
				continue;
			last = tracepoint->name;

			SCOPED(free) char *suggestion = user_event_suggest(trace, tracepoint);

			if (suggestion)
				notes_add(&run->warnings, "there is no event %s; %s", last,
					  suggestion);
		}
	}
}

/* A line of text that lacks a field passes for a cut one, so a wrong name shows only as gaps. */
static struct error *conclude(struct pass *pass, struct trace *trace, struct error *failure)
{
	SCOPED(error) struct error *error = failure ?: finish(pass, trace->path);
	bool has_gaps = pass->run->recording->found.has_unplaced_loss;

	VECTOR_EACH(cpu, &pass->run->recording->found.cpus)
		has_gaps |= cpu->gaps > 0;
	if (error || (has_gaps && pass->run->recording->is_text))
		TRY(user_events_check_fields(trace, &pass->dispatcher.wanted));
	if (!error)
		suggest_events(pass, trace);
	return TAKE(error);
}

static struct error *make_pass(struct run *run, struct trace *trace,
			       const struct settings *settings, struct query *const *queries,
			       struct hindsight *hindsight)
{
	SCOPED(pass)
	struct pass pass = { run,
			     settings,
			     queries,
			     hindsight,
			     .dispatcher = { &run->recording->tracepoints },
			     .early_dispatcher = { &run->recording->tracepoints } };
	struct request request = { .threads = settings->threads,
				   .context = &pass,
				   .progress = settings->progress };
	int64_t interval = 0;

	for (size_t i = 0; i < run->answer_count; i++)
		interval = queries[i]->shape == SHAPE_BUCKETS ? settings->interval : interval;
	plan(&pass);
	TRY(bounds_find(&pass.bounds, trace->reader, run->recording, settings, interval));
	request.wanted = pass.early_dispatcher.wanted;
	request.consume = consume_early;
	if (!type_set_is_empty(&request.wanted))
		TRY(reader_read(trace->reader, &request));
	request.wanted = pass.dispatcher.wanted;
	request.needs_only_last_switches = dispatcher_needs_only_last_switches(&pass.dispatcher);
	request.wants_tgids = pass.needs_tgids;
	request.consume = consume;
	return conclude(&pass, trace, reader_read(trace->reader, &request));
}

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
	bool repeats_run, abandons_huge_tables;
};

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
	note_time(run, run->recording->found.last);
	if (!huge || !run->may_leap)
		return NULL;
	/* The search replaces what the recording's last pass found. */
	remedy->repeats_run = true;

	SCOPED(error)
	struct error *refusal = leaps_check(trace, settings, huge->window.start, huge->window.end);

	remedy->abandons_huge_tables = refusal && can_be_abandoned(huge);
	return remedy->abandons_huge_tables ? NULL : TAKE(refusal);
}

static void abandon_huge_tables(struct run *run)
{
	for (size_t i = 0; i < run->answer_count; i++) {
		struct tally *tally = run->answers[i].tally;

		if (tally && is_huge(tally) && can_be_abandoned(tally))
			tally_abandon(tally);
	}
}

static void hindsight_scope_end(struct hindsight *hindsight)
{
	map_deinit(&hindsight->facts);
}

struct error *run_pass(struct trace *trace, const struct settings *settings,
		       struct query *const *queries, size_t count, struct run **ret)
{
	SCOPED(run) struct run *run = run_create(trace, count);
	SCOPED(hindsight) struct hindsight hindsight = { 0 };

	map_init(&hindsight.facts, 2, sizeof(int64_t));

	SCOPED(error) struct error *error = make_pass(run, trace, settings, queries, &hindsight);
	struct remedy remedy = { 0 };

	TRY(trace_error(trace, check_sizes(run, trace, settings, &remedy) ?: TAKE(error)));
	if (remedy.repeats_run || hindsight.wants_another_pass) {
		run_destroy(run);
		run = run_create(trace, count);
		TRY(trace_error(trace, make_pass(run, trace, settings, queries, &hindsight)));
	}
	if (remedy.abandons_huge_tables)
		abandon_huge_tables(run);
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
