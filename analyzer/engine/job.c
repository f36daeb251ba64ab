#include "analyzer/engine/job.h"

#include "analyzer/machine/task_names.h"
#include "formats/events/sched.h"

void job_init(struct job *job, const struct analysis *analysis, struct context context)
{
	*job = (struct job){ { analysis }, context, .state = xcalloc(1, analysis->state_size) };
	job->context.feed = &job->feed;
	job->context.warnings = &job->warnings;
}

void job_deinit(struct job *job)
{
	if (job->has_started && job->feed.analysis->release)
		job->feed.analysis->release(job->state);
	free(job->state);
	free(job->events.at);
	free(job->slices.at);
	feed_deinit(&job->feed);
	notes_clear(&job->warnings);
}

bool job_can_answer(const struct job *job, const struct analysis *analysis, key_mask keys)
{
	return job->feed.analysis == analysis &&
	       !((job->context.used_keys ^ keys) & analysis->shaping_keys);
}

void job_take_on(struct job *job, const struct query *query)
{
	job->context.used_keys |= query_needed_keys(query);
	for (size_t i = 0; i < query->value_count; i++)
		job->used_measures |= 1U << query->values[i].measure;
}

static void on_gap(void *state, const struct event *event)
{
	struct job *job = state;

	feed_gap(&job->feed, event->time, event->gap.end);
}

static void on_fork(void *state, const struct event *event)
{
	struct job *job = state;
	const struct fork *fork = EVENT_FIELDS(fork, event);

	VECTOR_EACH(tally, &job->feed.tallies)
		filter_follow_fork(&(*tally)->filter, fork->parent_pid, fork->child_pid);
}

void job_plan(struct job *job, struct machine_parts *parts)
{
	const struct analysis *analysis = job->feed.analysis;
	key_mask used = job->context.used_keys;

	subscriptions_flatten(analysis->events, used, &job->events);
	if (analysis->add_events)
		analysis->add_events(job->context.settings, &job->events);
	subscriptions_narrow(&job->events, job->used_measures);
	subscriptions_find_slices(analysis->events, used, job->state, &job->slices, parts);
	if (used & analysis->naming_keys)
		machine_parts_add(parts, task_name_events);
	for (unsigned int key = 0; used && analysis->keys[key].name; key++) {
		if (used & KEY_BIT(key) && analysis->keys[key].part) {
			machine_parts_add(parts, analysis->keys[key].part);
			job->slices.is_live = true;
		}
	}
}

void job_subscribe(struct job *job, struct dispatcher *dispatcher, struct watchers *watchers,
		   struct dispatcher *early)
{
	VECTOR_EACH(watcher, &job->slices)
		watchers_add(watchers, *watcher);
	dispatcher_listen_for_gaps(dispatcher,
				   subscribed_types(dispatcher->tracepoints, &job->events, false),
				   (struct listener){ on_gap, job });
	VECTOR_EACH(event, &job->events) {
		if (event->is_early)
			dispatcher_listen(early, event->tracepoint,
					  (struct listener){ event->on_event,
							     (char *)job->state + event->offset });
	}
	dispatcher_subscribe(dispatcher, &job->events, job->state);
	if (job->context.settings->follow_forks)
		dispatcher_listen(dispatcher, &sched_process_fork,
				  (struct listener){ on_fork, job });
}

void job_start(struct job *job)
{
	job->has_started = true;
	if (job->feed.analysis->start)
		job->feed.analysis->start(job->state, &job->context);
}
