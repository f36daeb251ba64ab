#include "analyzer/state/span_history.h"

#include "formats/events/function_graph.h"

#define MARKER_DEPTH INT32_MIN

struct open_span {
	const char *name;
	int32_t depth; /* of a function's call, or MARKER_DEPTH */
};

struct span_change {
	int64_t time;
	const char *before;
};

struct task_spans {
	VECTOR(struct open_span) open; /* the innermost last */
	VECTOR(struct span_change) changes;
	size_t next_change;
};

static const char *innermost(const struct task_spans *task)
{
	return task->open.count ? task->open.at[task->open.count - 1].name : NULL;
}

static void note_change(struct span_history *history, struct task_spans *task, int64_t time)
{
	*VECTOR_PUSH(&task->changes) = (struct span_change){ time, innermost(task) };
	feed_is_full(history->feed, ++history->kept, "spans, in runs");
}

static void begin(struct span_history *history, const struct event *event, const char *name,
		  int32_t depth)
{
	if (event->pid <= 0 || !pid_is_possible(event->pid))
		return;

	struct task_spans *task = map_insert(&history->tasks, MAP_KEY(event->pid));

	note_change(history, task, event->time);
	*VECTOR_PUSH(&task->open) = (struct open_span){ name, depth };
	history->kept++;
}

/* Ends the innermost marked span, or with another DEPTH all calls at least that deep. */
static void end(struct span_history *history, const struct event *event, int32_t depth)
{
	struct task_spans *task = map_find(&history->tasks, MAP_KEY(event->pid));

	for (size_t i = task ? task->open.count : 0; i--;) {
		struct open_span *span = &task->open.at[i];

		if ((span->depth == MARKER_DEPTH) != (depth == MARKER_DEPTH))
			continue;
		if (span->depth < depth)
			return;
		note_change(history, task, event->time);
		memmove(span, span + 1, (--task->open.count - i) * sizeof(*span));
		history->kept--;
		if (depth == MARKER_DEPTH)
			return;
	}
}

static void on_marker(void *history, const struct event *event)
{
	if (event->span.phase == 'B')
		begin(history, event, event->span.name, MARKER_DEPTH);
	else if (event->span.phase == 'E')
		end(history, event, MARKER_DEPTH);
}

static void on_function_exit(void *history, const struct event *event)
{
	end(history, event, MAX(EVENT_FIELDS(function_call, event)->depth, MARKER_DEPTH + 1));
}

static void on_function_entry(void *history, const struct event *event)
{
	const struct function_call *call = EVENT_FIELDS(function_call, event);

	on_function_exit(history, event);
	begin(history, event, call->func, MAX(call->depth, MARKER_DEPTH + 1));
}

static void close_all(struct span_history *history, struct task_spans *task, int64_t time)
{
	if (!task || !task->open.count)
		return;
	note_change(history, task, time);
	history->kept -= task->open.count;
	task->open.count = 0;
}

/* Their ends may be among the lost events. */
static void on_gap(void *state, const struct event *event)
{
	struct span_history *history = state;

	MAP_EACH(struct task_spans, task, &history->tasks)
		close_all(history, task, event->time);
}

const struct subscription span_history_events[] = {
	{ SPAN_MARKERS, on_marker },
	{ &funcgraph_entry, on_function_entry },
	{ &fgraph_retaddr_entry, on_function_entry },
	{ &funcgraph_exit, on_function_exit },
	{ GAPS, on_gap },
	{ NULL },
};

void span_history_close(struct span_history *history, int32_t pid, int64_t time)
{
	close_all(history, map_find(&history->tasks, MAP_KEY(pid)), time);
}

static void release_task(struct task_spans *task)
{
	free(task->open.at);
	free(task->changes.at);
}

const char *span_history_next(struct span_history *history, int32_t pid, int64_t *start,
			      int64_t end)
{
	struct task_spans *task = map_find(&history->tasks, MAP_KEY(pid));

	for (; task && task->next_change < task->changes.count; task->next_change++) {
		const struct span_change *change = &task->changes.at[task->next_change];

		if (change->time > *start) {
			*start = MIN(change->time, end);
			return change->before;
		}
		history->kept--;
	}
	*start = end;
	if (!task)
		return NULL;
	task->changes.count = task->next_change = 0;
	if (task->open.count)
		return innermost(task);
	release_task(task);
	map_remove(&history->tasks, task);
	return NULL;
}

void span_history_init(struct span_history *history, struct feed *feed)
{
	*history = (struct span_history){ feed };
	map_init(&history->tasks, 1, sizeof(struct task_spans));
}

void span_history_deinit(struct span_history *history)
{
	MAP_EACH(struct task_spans, task, &history->tasks)
		release_task(task);
	map_deinit(&history->tasks);
}
