#include "analyzer/engine/run.h"

#include "analyzer/engine/loss_warnings.h"
#include "analyzer/engine/window.h"
#include "analyzer/state/power.h"
#include "analyzer/state/task_names.h"
#include "analyzer/tally/feed.h"

/* One analysis at work, for all queries that can share its stretches. */
struct job {
	struct feed feed;
	struct context context;
	struct notes warnings;
	event_mask events;
	void *state;
};

struct listener {
	void (*on_event)(void *state, const struct event *event);
	void *state;
};

struct pass {
	struct run *run;
	const struct settings *settings;
	struct query *const *queries;
	struct bounds bounds;
	struct task_names tasks;
	struct job *jobs;
	size_t job_count, *job_of_query;
	VECTOR(struct listener) listeners[EVENT_TYPES];
	event_mask wanted;
	bool started;
	struct error *failure;
};

static void pass_scope_end(struct pass *pass)
{
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		if (pass->started && job->feed.analysis->release)
			job->feed.analysis->release(job->state);
		free(job->state);
		feed_deinit(&job->feed);
		notes_clear(&job->warnings);
	}
	for (size_t type = 0; type < EVENT_TYPES; type++)
		free(pass->listeners[type].at);
	task_names_deinit(&pass->tasks);
	error_destroy(pass->failure);
	free(pass->job_of_query);
	free(pass->jobs);
}

static size_t job_for(struct pass *pass, const struct query *query)
{
	const struct analysis *analysis = query->analysis;
	key_mask used = query_used_keys(query);
	struct job *job = pass->jobs;

	while (job < pass->jobs + pass->job_count &&
	       (job->feed.analysis != analysis ||
		(job->context.used_keys ^ used) & analysis->shaping_keys))
		job++;
	if (job == pass->jobs + pass->job_count) {
		pass->job_count++;
		job->feed = (struct feed){ analysis, .failure = &pass->failure };
		job->context = (struct context){ &job->feed, pass->settings, pass->run->recording,
						 &pass->tasks, .warnings = &job->warnings };
		job->events =
			analysis->events | (used & analysis->frequency_keys ? FREQUENCY_EVENTS : 0);
		job->state = xcalloc(1, analysis->state_size);
	}
	job->context.used_keys |= used;
	return job - pass->jobs;
}

static void listen(struct pass *pass, event_mask events, struct listener listener)
{
	pass->wanted |= events;
	for (size_t type = 0; type < EVENT_TYPES; type++) {
		if (events >> type & 1)
			*VECTOR_PUSH(&pass->listeners[type]) = listener;
	}
}

static void on_gap(void *state, const struct event *event)
{
	struct job *job = state;

	if (event->gap.concerns & job->feed.analysis->events) {
		VECTOR_EACH(tally, &job->feed.tallies)
			tally_gap(*tally, event->time, event->gap.end);
	}
	if (event->gap.concerns & job->events)
		job->feed.analysis->on_event(job->state, event);
}

static void on_fork(void *state, const struct event *event)
{
	struct job *job = state;

	VECTOR_EACH(tally, &job->feed.tallies)
		filter_follow_fork(&(*tally)->filter, event->fork.parent_pid,
				   event->fork.child_pid);
}

static void plan(struct pass *pass)
{
	size_t count = pass->run->answer_count;
	bool needs_names = false;

	pass->jobs = xcalloc(count, sizeof(*pass->jobs));
	pass->job_of_query = xcalloc(count, sizeof(size_t));
	for (size_t i = 0; i < count; i++) {
		pass->job_of_query[i] = job_for(pass, pass->queries[i]);
		needs_names |= (query_used_keys(pass->queries[i]) &
				pass->queries[i]->analysis->naming_keys) != 0;
	}
	task_names_init(&pass->tasks, pass->run->recording);
	if (needs_names)
		listen(pass, NAMING_EVENTS, (struct listener){ task_names_on_event, &pass->tasks });
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		listen(pass, job->events,
		       (struct listener){ job->feed.analysis->on_event, job->state });
		listen(pass, EVENT_BIT(GAP), (struct listener){ on_gap, job });
		if (pass->settings->follow_forks)
			listen(pass, EVENT_BIT(FORK), (struct listener){ on_fork, job });
	}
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

static struct error *consume(void *context, const struct event *events, size_t count)
{
	struct pass *pass = context;

	if (!pass->started)
		start(pass);
	for (const struct event *event = events; event < events + count && !pass->failure;
	     event++) {
		const struct listener *listeners = pass->listeners[event->type].at;

		for (size_t i = 0, end = pass->listeners[event->type].count; i < end; i++)
			listeners[i].on_event(listeners[i].state, event);
	}
	return TAKE(pass->failure);
}

static struct error *unusable(const struct analysis *analysis, const char *path, event_mask present)
{
	SCOPED(free) char *lacks = analysis_lacks(analysis, present);
	SCOPED(free) char *trace_cmd = analysis_recipe(analysis, WITH_TRACE_CMD);
	SCOPED(free) char *tracefs = analysis_recipe(analysis, WITH_TRACEFS);

	return error_new(
		"'%s' cannot give the %s table: it has %s. %s%sRecord with '%s', or on plain tracefs '%s'",
		path, analysis->name, lacks, analysis->advice ?: "", analysis->advice ? " " : "",
		trace_cmd, tracefs);
}

static void gather_warnings(struct pass *pass)
{
	struct run *run = pass->run;
	event_mask used = 0;

	for (const struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++)
		used |= job->events;
	add_loss_warnings(run, used);
	for (size_t i = 0; i < run->answer_count; i++) {
		if (!run->answers[i].tally)
			continue;
		VECTOR_EACH(warning, &pass->jobs[pass->job_of_query[i]].warnings)
			notes_add(&run->warnings, "%s: %s", pass->queries[i]->analysis->name,
				  *warning);
		tally_report(run->answers[i].tally, &run->warnings);
	}
	if (pass->settings->follow_forks && !(run->recording->found.present & EVENT_BIT(FORK)))
		notes_add(
			&run->warnings,
			"--follow-forks has nothing to follow: the recording has no sched_process_fork");
}

static struct error *finish(struct pass *pass, const char *path)
{
	const struct findings *found = &pass->run->recording->found;

	TRY(bounds_check(&pass->bounds, found));
	if (!pass->started)
		start(pass);
	for (struct job *job = pass->jobs; job < pass->jobs + pass->job_count; job++) {
		job->context.window_end = MIN(job->context.window_end, found->last);
		if (analysis_possible(job->feed.analysis, pass->settings, found->present))
			job->feed.analysis->finish(job->state);
	}
	for (size_t i = 0; i < pass->run->answer_count; i++) {
		struct answer *answer = &pass->run->answers[i];

		if (analysis_possible(pass->queries[i]->analysis, pass->settings, found->present)) {
			tally_finish(answer->tally, found->last);
		} else {
			tally_destroy(TAKE(answer->tally));
			answer->unusable =
				unusable(pass->queries[i]->analysis, path, found->present);
		}
	}
	gather_warnings(pass);
	return TAKE(pass->failure);
}

static struct error *make_pass(struct run *run, const char *path, const struct settings *settings,
			       struct query *const *queries)
{
	SCOPED(reader) struct reader *reader = NULL;
	SCOPED(pass) struct pass pass = { run, settings, queries };
	int64_t interval = 0;

	for (size_t i = 0; i < run->answer_count; i++)
		interval = queries[i]->shape == SHAPE_BUCKETS ? settings->interval : interval;
	plan(&pass);
	TRY(reader_open(path, run->recording, &reader));
	TRY(bounds_find(&pass.bounds, reader, run->recording, settings, interval));
	TRY(reader_read(reader, &(struct request){
					.wanted = pass.wanted,
					.probes = settings->pairs.at,
					.probe_count = settings->pairs.count,
					.threads = settings->threads,
					.context = &pass,
					.consume = consume,
					.progress = settings->progress,
				}));
	return finish(&pass, path);
}

struct error *run_trace(const char *path, const struct settings *settings,
			struct query *const *queries, size_t count, struct run **ret)
{
	SCOPED(run) struct run *run = NEW(struct run);

	run->recording = recording_create();
	run->answers = xcalloc(count, sizeof(*run->answers));
	run->answer_count = count;
	TRY(error_wrap(make_pass(run, path, settings, queries), "cannot analyze '%s'", path));
	*ret = TAKE(run);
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
	recording_destroy(run->recording);
	free(run);
}
