#include "analyzer/state/span_history.h"

#include "analyzer/state/probe_spans.h"
#include "formats/events/function_graph.h"

/* Each source nests by itself. */
enum span_source {
	MARKER,
	FUNCTION,
	PROBE
};

struct open_span {
	const char *name;
	enum span_source source;
	int32_t depth; /* of a function's call */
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

static void begin(struct span_history *history, const struct event *event, struct open_span span)
{
	if (event->pid <= 0 || !pid_is_possible(event->pid))
		return;

	struct task_spans *task = map_insert(&history->tasks, MAP_KEY(event->pid));

	note_change(history, task, event->time);
	*VECTOR_PUSH(&task->open) = span;
	history->kept++;
}

/* Where the spans that ENDED closes start among those of TASK. */
static size_t first_ended(const struct task_spans *task, struct open_span ended)
{
	size_t first = task->open.count;

	for (size_t i = task->open.count; i--;) {
		const struct open_span *span = &task->open.at[i];

		if (span->source != ended.source)
			continue;
		if (ended.source == MARKER || (ended.source == PROBE && span->name == ended.name))
			return i;
		if (ended.source == FUNCTION && span->depth < ended.depth)
			break;
		if (ended.source == FUNCTION)
			first = i;
	}
	return first;
}

/* Spans of the same source inside the one that ends have lost their own ends. */
static void end(struct span_history *history, const struct event *event, struct open_span ended)
{
	struct task_spans *task = map_find(&history->tasks, MAP_KEY(event->pid));
	size_t left = task ? first_ended(task, ended) : 0;

	if (!task || left == task->open.count)
		return;
	note_change(history, task, event->time);
	for (size_t i = left; i < task->open.count; i++) {
		if (task->open.at[i].source != ended.source)
			task->open.at[left++] = task->open.at[i];
	}
	history->kept -= task->open.count - left;
	task->open.count = left;
}

static void on_marker(void *history, const struct event *event)
{
	if (event->span.phase == 'B')
		begin(history, event, (struct open_span){ event->span.name, MARKER });
	else if (event->span.phase == 'E')
		end(history, event, (struct open_span){ NULL, MARKER });
}

static struct open_span call_of(const struct event *event)
{
	const struct function_call *call = EVENT_FIELDS(function_call, event);

	return (struct open_span){ call->func, FUNCTION, call->depth };
}

static void on_function_exit(void *history, const struct event *event)
{
	end(history, event, call_of(event));
}

static void on_function_entry(void *history, const struct event *event)
{
	end(history, event, call_of(event));
	begin(history, event, call_of(event));
}

static struct open_span probe_of(struct span_history *history, const struct event *event)
{
	const char *name = probe_event_name(event);

	return (struct open_span){ name ? probe_span_name(&history->names, name) : NULL, PROBE };
}

static void on_probe_begin(void *history, const struct event *event)
{
	begin(history, event, probe_of(history, event));
}

static void on_probe_end(void *history, const struct event *event)
{
	end(history, event, probe_of(history, event));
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
	{ &probe_begins, on_probe_begin },
	{ &probe_ends, on_probe_end },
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

void span_history_init(struct span_history *history, const struct context *context)
{
	*history = (struct span_history){ context->feed, .names.names = context->recording->names };
	map_init(&history->tasks, 1, sizeof(struct task_spans));
}

void span_history_deinit(struct span_history *history)
{
	MAP_EACH(struct task_spans, task, &history->tasks)
		release_task(task);
	map_deinit(&history->tasks);
}
