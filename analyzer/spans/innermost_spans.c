#include "analyzer/spans/innermost_spans.h"

struct span_change {
	int64_t time;
	const char *before;
};

struct task_spans {
	VECTOR(struct span_change) changes;
	size_t next_change;
	int64_t since; /* its latest change */
};

/* A key in `late_facts`: this span lasts over a suspend. */
#define SUSPENDED_FACT(frame) MAP_KEY(0, (frame)->number)

static const char *shown_name(const struct frame *frame)
{
	return frame && !frame->is_hidden ? frame->name : NULL;
}

static void note_change(struct innermost_spans *innermost, int32_t pid, int64_t time,
			const struct frame *before)
{
	/* An insertion may move the entries even if it adds none, and on_gap() walks them. */
	struct task_spans *task = map_find(&innermost->tasks, MAP_KEY(pid))
					  ?: map_insert(&innermost->tasks, MAP_KEY(pid));

	if (!innermost->on_piece) {
		*VECTOR_PUSH(&task->changes) = (struct span_change){ time, shown_name(before) };
		innermost->changes++;
	} else if (shown_name(before)) {
		innermost->on_piece(innermost, before, task->since, time);
	}
	task->since = time;
	feed_is_full(innermost->context->feed, innermost->changes + innermost->spans.nesting.open,
		     "spans, in runs");
}

static void check_for_suspend(const struct innermost_spans *innermost, const struct frame *frame,
			      int64_t end)
{
	if (!frame->is_hidden && suspends_overlap(&innermost->spans.suspends, frame->start, end))
		map_insert(innermost->context->late_facts, SUSPENDED_FACT(frame));
}

static void on_change(struct open_spans *spans, struct frame *frame, int64_t time, bool is_begin)
{
	struct innermost_spans *innermost = (struct innermost_spans *)spans;

	if (frame->pid <= 0 || !pid_is_possible(frame->pid))
		return;
	if (is_begin)
		frame->is_hidden = map_find(innermost->context->late_facts, SUSPENDED_FACT(frame));
	else
		check_for_suspend(innermost, frame, time);
	note_change(innermost, frame->pid, time,
		    is_begin ? frame->parent : nesting_innermost(&spans->nesting, frame->pid));
}

static void hide_all(struct innermost_spans *innermost, int32_t pid, int64_t time)
{
	struct frame *frame = nesting_innermost(&innermost->spans.nesting, pid);

	if (shown_name(frame))
		note_change(innermost, pid, time, frame);
	for (; frame && !frame->is_hidden; frame = frame->parent) {
		check_for_suspend(innermost, frame, time);
		frame->is_hidden = true;
	}
}

static void on_thread_exit(void *innermost, const struct slice *exit)
{
	int64_t time = exit->end;

	hide_all(innermost, exit->task.pid, time);
	/* Its last stay is over, so nobody will ask for the changes that are left. */
	if (exit->exit == EXIT_LAST_SWITCH || ((struct innermost_spans *)innermost)->on_piece)
		innermost_spans_next(innermost, exit->task.pid, &time, time);
}

static void hide_everyones(struct innermost_spans *innermost, int64_t time)
{
	MAP_EACH(struct task_spans, task, &innermost->tasks)
		hide_all(innermost, (int32_t)*map_key(&innermost->tasks, task), time);
}

static void on_gap(void *innermost, const struct event *event)
{
	hide_everyones(innermost, event->time);
}

const struct subscription innermost_spans_events[] = {
	{ .tracker = span_events },
	{ EXITS(on_thread_exit) },
	{ GAPS, on_gap },
	{ NULL },
};

const char *innermost_spans_next(struct innermost_spans *innermost, int32_t pid, int64_t *start,
				 int64_t end)
{
	struct task_spans *task = map_find(&innermost->tasks, MAP_KEY(pid));

	for (; task && task->next_change < task->changes.count; task->next_change++) {
		const struct span_change *change = &task->changes.at[task->next_change];

		if (change->time > *start) {
			*start = MIN(change->time, end);
			return change->before;
		}
		innermost->changes--;
	}
	*start = end;
	if (!task)
		return NULL;
	task->changes.count = task->next_change = 0;

	const struct frame *frame = nesting_innermost(&innermost->spans.nesting, pid);

	if (frame && !frame->is_hidden)
		return frame->name;
	free(task->changes.at);
	map_remove(&innermost->tasks, task);
	return NULL;
}

void innermost_spans_init(struct innermost_spans *innermost, const struct context *context,
			  bool is_used)
{
	innermost->context = context;
	innermost->quiet_feed =
		(struct feed){ context->feed->analysis, .failure = &innermost->ignored };
	innermost->quiet_context = *context;
	innermost->quiet_context.feed = &innermost->quiet_feed;
	innermost->quiet_context.used_keys = 0;
	open_spans_init(&innermost->spans, &innermost->quiet_context);
	innermost->spans.on_change = on_change;
	innermost->spans.ignores_pairs = !is_used;
	map_init(&innermost->tasks, 1, sizeof(struct task_spans));
}

void innermost_spans_finish(struct innermost_spans *innermost)
{
	const struct context *context = innermost->context;

	if (innermost->spans.ignores_pairs)
		return;
	hide_everyones(innermost, context->recording->found.last);
	pair_events_finish(&innermost->spans.pairs, context);
	marker_ends_finish(&innermost->spans.marker_ends);
	VECTOR_EACH(pair, settings_pairs(context->settings)) {
		if (pair->field_count)
			notes_add(
				context->warnings,
				"--pair: the key span leaves out %s, since a pair that is matched by a "
				"field may end on another task; give it without ',%s'",
				pair->events[PAIR_BEGIN]->name, pair->fields);
	}
}

void innermost_spans_deinit(struct innermost_spans *innermost)
{
	MAP_EACH(struct task_spans, task, &innermost->tasks)
		free(task->changes.at);
	open_spans_deinit(&innermost->spans);
	error_destroy(innermost->ignored);
	map_deinit(&innermost->tasks);
}
