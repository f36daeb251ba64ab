#include "analyzer/spans/innermost_spans.h"

#include "analyzer/spans/probe_spans.h"
#include "formats/events/function_graph.h"

enum {
	MARKER_LANE,
	FUNCTION_LANE,
	PROBE_LANE,
	FIRST_PAIR_LANE
};

struct span_change {
	int64_t time;
	const char *before;
};

struct task_spans {
	VECTOR(struct span_change) changes;
	size_t next_change;
};

static void note_change(struct innermost_spans *history, int32_t pid, int64_t time)
{
	/* An insertion may move the entries even if it adds none, and on_gap() walks them. */
	struct task_spans *task = map_find(&history->tasks, MAP_KEY(pid))
					  ?: map_insert(&history->tasks, MAP_KEY(pid));
	const struct frame *frame = nesting_innermost(&history->nesting, pid);

	*VECTOR_PUSH(&task->changes) = (struct span_change){ time, frame ? frame->name : NULL };
	feed_is_full(history->nesting.feed, ++history->changes + history->nesting.open,
		     "spans, in runs");
}

static void begin(struct innermost_spans *history, const struct event *event, unsigned int lane,
		  const char *name, int32_t depth)
{
	if (event->pid <= 0 || !pid_is_possible(event->pid))
		return;
	note_change(history, event->pid, event->time);
	nesting_push(&history->nesting, event, lane, name, 0)->depth = depth;
}

/* Ends FRAME, which may be NULL. Spans of its lane inside it have lost their own ends. */
static void end(struct innermost_spans *history, const struct event *event, struct frame *frame)
{
	if (!frame)
		return;
	note_change(history, event->pid, event->time);
	for (struct frame *top;
	     (top = nesting_top(&history->nesting, event, frame->lane)) != frame;)
		nesting_pop(&history->nesting, top);
	nesting_pop(&history->nesting, frame);
}

static void on_marker(void *state, const struct event *event)
{
	struct innermost_spans *history = state;

	if (event->span.phase == 'B')
		begin(history, event, MARKER_LANE, event->span.name, 0);
	else if (event->span.phase == 'E')
		end(history, event,
		    marker_ends_find(&history->marker_ends, &history->nesting, event, MARKER_LANE));
}

static void on_function_exit(void *state, const struct event *event)
{
	struct innermost_spans *history = state;
	struct frame *outermost = NULL;

	for (struct frame *frame = nesting_top(&history->nesting, event, FUNCTION_LANE);
	     frame && frame->depth >= EVENT_FIELDS(function_call, event)->depth;
	     frame = frame->below_in_lane)
		outermost = frame;
	end(history, event, outermost);
}

static void on_function_entry(void *history, const struct event *event)
{
	const struct function_call *call = EVENT_FIELDS(function_call, event);

	on_function_exit(history, event);
	begin(history, event, FUNCTION_LANE, call->func, call->depth);
}

/* NULL if a --pair has the event, and makes the span itself. */
static const char *probe_name(struct innermost_spans *history, const struct event *event)
{
	const char *name = probe_event_name(event);

	if (!name || pairs_name_event(history->context->settings, name))
		return NULL;
	return probe_span_name(&history->names, name);
}

static void on_probe_begin(void *history, const struct event *event)
{
	const char *name = probe_name(history, event);

	if (name)
		begin(history, event, PROBE_LANE, name, 0);
}

static void on_probe_end(void *state, const struct event *event)
{
	struct innermost_spans *history = state;

	end(history, event,
	    nesting_find(&history->nesting, event, PROBE_LANE, probe_name(history, event)));
}

/* A pair that is matched by a field may end on any task, so its span is no task's own. */
static void on_pair_event(void *state, const struct event *event)
{
	struct pair_event *side = state;
	struct innermost_spans *history = side->owner;
	unsigned int lane = FIRST_PAIR_LANE + side->index;

	if (!pair_event_take(side, event) || side->pair->field_count ||
	    !(history->context->used_keys & history->key))
		return;
	if (side->side == PAIR_BEGIN)
		begin(history, event, lane, side->name, 0);
	else
		end(history, event, nesting_top(&history->nesting, event, lane));
}

void innermost_spans_add_pairs(const struct settings *settings, size_t offset,
			       struct subscribed_events *events)
{
	pairs_subscribe(settings, on_pair_event, offset + offsetof(struct innermost_spans, pairs),
			events);
}

static void close_all(struct innermost_spans *history, int32_t pid, int64_t time)
{
	if (nesting_innermost(&history->nesting, pid))
		note_change(history, pid, time);
	for (struct frame *frame; (frame = nesting_innermost(&history->nesting, pid));)
		nesting_pop(&history->nesting, frame);
}

static void on_thread_exit(void *state, const struct slice *exit)
{
	int32_t pid = exit->task.pid;
	int64_t time = exit->end;
	enum exit_sign sign = exit->exit;
	struct innermost_spans *history = state;

	/* A thread that has begun to exit is still inside the calls that it was in. */
	if (sign != EXIT_BEGUN)
		close_all(history, pid, time);
	/* Its last stay is over, so nobody will ask for the changes that are left. */
	if (sign == EXIT_LAST_SWITCH)
		innermost_spans_next(history, pid, &time, time);
}

/* Their ends may be among the lost events. */
static void on_gap(void *state, const struct event *event)
{
	struct innermost_spans *history = state;

	MAP_EACH(struct task_spans, task, &history->tasks)
		close_all(history, (int32_t)*map_key(&history->tasks, task), event->time);
}

const struct subscription innermost_spans_events[] = {
	{ SPAN_MARKERS, on_marker },
	{ &funcgraph_entry, on_function_entry },
	{ &fgraph_retaddr_entry, on_function_entry },
	{ &funcgraph_exit, on_function_exit },
	{ &probe_begins, on_probe_begin },
	{ &probe_ends, on_probe_end },
	{ EXITS(on_thread_exit) },
	{ GAPS, on_gap },
	{ NULL },
};

const char *innermost_spans_next(struct innermost_spans *history, int32_t pid, int64_t *start,
				 int64_t end)
{
	struct task_spans *task = map_find(&history->tasks, MAP_KEY(pid));

	for (; task && task->next_change < task->changes.count; task->next_change++) {
		const struct span_change *change = &task->changes.at[task->next_change];

		if (change->time > *start) {
			*start = MIN(change->time, end);
			return change->before;
		}
		history->changes--;
	}
	*start = end;
	if (!task)
		return NULL;
	task->changes.count = task->next_change = 0;

	const struct frame *frame = nesting_innermost(&history->nesting, pid);

	if (frame)
		return frame->name;
	free(task->changes.at);
	map_remove(&history->tasks, task);
	return NULL;
}

void innermost_spans_init(struct innermost_spans *history, const struct context *context,
			  key_mask key)
{
	*history = (struct innermost_spans){ .names.names = context->recording->names,
					     .context = context,
					     .key = key };
	pair_events_init(&history->pairs, context, history);
	nesting_init(&history->nesting, context->feed);
	marker_ends_init(&history->marker_ends, context);
	map_init(&history->tasks, 1, sizeof(struct task_spans));
}

void innermost_spans_finish(const struct innermost_spans *history)
{
	const struct context *context = history->context;

	if (!(context->used_keys & history->key))
		return;
	pair_events_finish(&history->pairs, context);
	marker_ends_finish(&history->marker_ends);
	VECTOR_EACH(pair, settings_pairs(context->settings)) {
		if (pair->field_count)
			notes_add(
				context->warnings,
				"--pair: the key span leaves out %s, since a pair that is matched by a "
				"field may end on another task; give it without ',%s'",
				pair->events[PAIR_BEGIN]->name, pair->fields);
	}
}

void innermost_spans_deinit(struct innermost_spans *history)
{
	MAP_EACH(struct task_spans, task, &history->tasks)
		free(task->changes.at);
	nesting_deinit(&history->nesting);
	marker_ends_deinit(&history->marker_ends);
	map_deinit(&history->tasks);
}
