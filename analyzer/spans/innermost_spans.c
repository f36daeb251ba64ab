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

/* Among the facts for the next pass: this span lasts over a suspend. */
#define SUSPENDED_FACT(frame) MAP_KEY(0, (frame)->number)

static const char *shown_name(const struct frame *frame)
{
	return frame && !frame->is_hidden ? frame->name : NULL;
}

static void note_change(struct innermost_spans *history, int32_t pid, int64_t time,
			const struct frame *before)
{
	/* An insertion may move the entries even if it adds none, and on_gap() walks them. */
	struct task_spans *task = map_find(&history->tasks, MAP_KEY(pid))
					  ?: map_insert(&history->tasks, MAP_KEY(pid));

	if (!history->on_piece) {
		*VECTOR_PUSH(&task->changes) = (struct span_change){ time, shown_name(before) };
		history->changes++;
	} else if (shown_name(before)) {
		history->on_piece(history, before, task->since, time);
	}
	task->since = time;
	feed_is_full(history->context->feed, history->changes + history->spans.nesting.open,
		     "spans, in runs");
}

static void check_for_suspend(const struct innermost_spans *history, const struct frame *frame,
			      int64_t end)
{
	if (!frame->is_hidden && suspends_overlap(&history->spans.suspends, frame->start, end))
		map_insert(history->context->late_facts, SUSPENDED_FACT(frame));
}

static void on_change(struct open_spans *spans, struct frame *frame, int64_t time, bool is_begin)
{
	struct innermost_spans *history = (struct innermost_spans *)spans;

	if (frame->pid <= 0 || !pid_is_possible(frame->pid))
		return;
	if (is_begin)
		frame->is_hidden = map_find(history->context->late_facts, SUSPENDED_FACT(frame));
	else
		check_for_suspend(history, frame, time);
	note_change(history, frame->pid, time,
		    is_begin ? frame->parent : nesting_innermost(&spans->nesting, frame->pid));
}

static void hide_all(struct innermost_spans *history, int32_t pid, int64_t time)
{
	struct frame *frame = nesting_innermost(&history->spans.nesting, pid);

	if (shown_name(frame))
		note_change(history, pid, time, frame);
	for (; frame && !frame->is_hidden; frame = frame->parent) {
		check_for_suspend(history, frame, time);
		frame->is_hidden = true;
	}
}

static void on_thread_exit(void *history, const struct slice *exit)
{
	int64_t time = exit->end;

	hide_all(history, exit->task.pid, time);
	/* Its last stay is over, so nobody will ask for the changes that are left. */
	if (exit->exit == EXIT_LAST_SWITCH || ((struct innermost_spans *)history)->on_piece)
		innermost_spans_next(history, exit->task.pid, &time, time);
}

static void hide_everyones(struct innermost_spans *history, int64_t time)
{
	MAP_EACH(struct task_spans, task, &history->tasks)
		hide_all(history, (int32_t)*map_key(&history->tasks, task), time);
}

static void on_gap(void *history, const struct event *event)
{
	hide_everyones(history, event->time);
}

const struct subscription innermost_spans_events[] = {
	{ .tracker = span_events },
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

	const struct frame *frame = nesting_innermost(&history->spans.nesting, pid);

	if (frame && !frame->is_hidden)
		return frame->name;
	free(task->changes.at);
	map_remove(&history->tasks, task);
	return NULL;
}

void innermost_spans_init(struct innermost_spans *history, const struct context *context,
			  bool is_used)
{
	history->context = context;
	history->quiet_feed =
		(struct feed){ context->feed->analysis, .failure = &history->ignored };
	history->quiet_context = *context;
	history->quiet_context.feed = &history->quiet_feed;
	history->quiet_context.used_keys = 0;
	open_spans_init(&history->spans, &history->quiet_context);
	history->spans.on_change = on_change;
	history->spans.ignores_pairs = !is_used;
	map_init(&history->tasks, 1, sizeof(struct task_spans));
}

void innermost_spans_finish(struct innermost_spans *history)
{
	const struct context *context = history->context;

	if (history->spans.ignores_pairs)
		return;
	hide_everyones(history, context->recording->found.last);
	pair_events_finish(&history->spans.pairs, context);
	marker_ends_finish(&history->spans.marker_ends);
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
	open_spans_deinit(&history->spans);
	error_destroy(history->ignored);
	map_deinit(&history->tasks);
}
