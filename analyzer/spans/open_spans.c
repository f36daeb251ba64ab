#include "analyzer/spans/open_spans.h"

#include "analyzer/machine/task_names.h"
#include "analyzer/tally/dropped_counts.h"

const char *const span_sources[] = { "marker", "function", "pair", "async", NULL };

void spans_set_field_keys(const struct open_spans *spans, key_value *keys, const key_value *from)
{
	for (size_t key = SPAN_KEYS; key < spans->key_count; key++)
		keys[key] = from ? from[key] : KEY_UNKNOWN;
}

static void frame_keys(const struct open_spans *spans, key_value *keys, const struct frame *frame)
{
	spans_set_field_keys(spans, keys, frame->field_keys);
	keys[SPAN_NAME] = key_text(frame->name);
	keys[SPAN_SOURCE] = key_text(span_sources[MIN(frame->lane, FROM_PAIR)]);
	keys[SPAN_CPU] = frame->cpu;
	keys[SPAN_PID] = key_pid(frame->pid);
	keys[SPAN_COMM] = key_text(frame->comm);
	keys[SPAN_TGID] = frame->tgid;
	keys[SPAN_CGROUP] = frame->cgroup;
}

static size_t open_count(const struct open_spans *spans)
{
	return spans->nesting.open + spans->async.count + spans->begins.count;
}

bool spans_are_full(struct open_spans *spans)
{
	return feed_is_full(spans->context->feed, open_count(spans), "spans");
}

static key_value repeat_tag(struct open_spans *spans, const key_value *keys, int64_t length)
{
	const struct context *context = spans->context;
	struct repeat repeat = { context->used_keys & KEY_BIT(SPAN_CPU) ? keys[SPAN_CPU]
									: KEY_UNKNOWN,
				 keys[SPAN_COMM], feed_length_class(context->feed, length) };
	size_t *place = map_insert(&spans->repeat_tags,
				   MAP_KEY(repeat.cpu, repeat.comm, repeat.length_class));

	if (!*place) {
		*VECTOR_PUSH(&spans->repeats) = repeat;
		*place = spans->repeats.count;
	}
	return *place - 1;
}

/* FRAME is dropped, so count the recursive calls that it would have covered. */
static void pass_on_repeats(void *owner, struct frame *frame)
{
	struct open_spans *spans = owner;
	struct feed *feed = spans->context->feed;
	key_value keys[ALL_KEYS_MAX];

	if (frame->same_outside) {
		segments_take(&frame->same_outside->repeats, feed, &frame->repeats);
		return;
	}
	frame_keys(spans, keys, frame);
	VECTOR_EACH(part, &frame->repeats) {
		const struct repeat *repeat = &spans->repeats.at[part->tag];

		keys[SPAN_CPU] = repeat->cpu;
		keys[SPAN_COMM] = repeat->comm;
		feed_part(feed, SPAN_WHOLE, keys, part->start, part->start + part->length,
			  (int64_t)repeat->length_class);
	}
}

static void pop_dropped(struct open_spans *spans, struct frame *frame, uint64_t *counter)
{
	++*counter;
	pass_on_repeats(spans, frame);
	nesting_pop(&spans->nesting, frame);
}

void spans_drop(struct open_spans *spans, struct frame *frame, int64_t now, uint64_t *counter)
{
	key_value keys[ALL_KEYS_MAX];

	frame_keys(spans, keys, frame);
	feed_lost_end(spans->context->feed, SPAN_WHOLE, keys, frame->start, now);
	if (spans->on_change)
		spans->on_change(spans, frame, now, false);
	pop_dropped(spans, frame, counter);
}

/* FRAME is still open at NOW, when its thread or the recording ends. */
static void feed_open_frame(struct open_spans *spans, const struct frame *frame, int64_t now)
{
	key_value keys[ALL_KEYS_MAX];

	frame_keys(spans, keys, frame);
	if (frame->has_lost_end)
		feed_lost_end(spans->context->feed, SPAN_WHOLE, keys, frame->start, now);
	else if (!suspends_overlap(&spans->suspends, frame->start, now))
		feed_unended(spans->context->feed, SPAN_WHOLE, keys, frame->start, now);
}

void spans_drop_exited(struct open_spans *spans)
{
	if (!spans->exited_pid)
		return;

	const struct event thread = { .pid = spans->exited_pid };

	for (unsigned int lane = 0; lane < LANES_MAX; lane++) {
		for (struct frame *frame; (frame = nesting_top(&spans->nesting, &thread, lane));) {
			if (spans->exited_at > frame->start)
				feed_open_frame(spans, frame, spans->exited_at);
			pop_dropped(spans, frame, &spans->unended);
		}
	}
	spans->exited_pid = 0;
}

/* Its spans are not dropped yet, because the record of the exit may also be the end of a pair. */
void spans_on_exit(void *state, const struct slice *exit)
{
	struct open_spans *spans = state;

	exit_marks_on_exit(&spans->exits, exit);
	spans_drop_exited(spans);
	spans->exited_pid = exit->task.pid;
	spans->exited_at = exit->exit == EXIT_ID_REUSED ? INT64_MIN : exit->end;
}

static void keep_exits_of_begin(void *exits, struct open_begin *begin)
{
	exit_marks_keep(exits, (int32_t)begin->keys[SPAN_PID]);
}

static void list_open_pids(void *owner)
{
	struct open_spans *spans = owner;

	MAP_EACH(const struct async_span, span, &spans->async)
		exit_marks_keep(&spans->exits, span->process);
	open_begins_each(&spans->begins, keep_exits_of_begin, &spans->exits);
}

uint64_t *spans_interruption(struct open_spans *spans, int64_t start, int64_t end)
{
	if (gaps_overlap(&spans->gaps, start, end))
		return &spans->across_gap;
	return suspends_overlap(&spans->suspends, start, end) ? &spans->across_suspend : NULL;
}

struct frame *spans_begin(struct open_spans *spans, const struct event *event, unsigned int lane,
			  const char *name, uint64_t variant)
{
	spans_drop_exited(spans);

	struct frame *frame = nesting_push(&spans->nesting, event, lane, name, variant);

	spans_are_full(spans);
	if (frame->same_outside &&
	    gaps_overlap(&spans->gaps, frame->same_outside->start, event->time))
		frame->same_outside->has_lost_end = true;
	frame->comm = task_name(spans->context, KEY_BIT(SPAN_COMM), event);
	frame->tgid = task_tgid(spans->context, SPAN_TGID, event->pid);
	frame->cgroup = task_cgroup(spans->context, SPAN_CGROUP, event->pid, event->time, NULL);
	if (spans->on_change)
		spans->on_change(spans, frame, event->time, true);
	return frame;
}

static void feed_self(struct feed *feed, key_value *keys, const struct frame *frame, int64_t end)
{
	int64_t head_end = frame->has_children ? MAX(frame->first_child, frame->start) : end;
	int64_t tail_start = frame->has_children ? MAX(frame->resumed, head_end) : end;
	int64_t self = head_end - frame->start + segments_length(&frame->between_children) + end -
		       tail_start;

	feed_part(feed, SPAN_SELF, keys, frame->start, head_end, self);
	segments_feed(&frame->between_children, feed, SPAN_SELF, keys, NULL, self);
	feed_part(feed, SPAN_SELF, keys, tail_start, end, self);
	feed_whole(feed, SPAN_SELF, keys, frame->start, end, self);
}

void spans_end(struct open_spans *spans, struct frame *frame, int64_t time)
{
	struct feed *feed = spans->context->feed;
	int64_t length = time - frame->start;
	uint64_t *left_out = spans_interruption(spans, frame->start, time);
	key_value keys[ALL_KEYS_MAX];

	if (spans->on_change)
		spans->on_change(spans, frame, time, false);
	frame_keys(spans, keys, frame);
	if (left_out == &spans->across_gap)
		(frame->has_lost_end ? feed_lost_end : feed_unfinished)(feed, SPAN_WHOLE, keys,
									frame->start, time);
	if (left_out) {
		pop_dropped(spans, frame, left_out);
		return;
	}
	if (frame->same_outside) {
		feed_whole(feed, SPAN_WHOLE, keys, frame->start, time, length);
		segments_add(&frame->same_outside->repeats, feed, frame->start, time,
			     repeat_tag(spans, keys, length));
	} else {
		feed_stretch(feed, SPAN_WHOLE, keys, frame->start, time);
	}
	spans->selfless += frame->lacks_self;
	if (!frame->lacks_self && feed_takes(feed, SPAN_SELF))
		feed_self(feed, keys, frame, time);
	nesting_claim(&spans->nesting, frame, time);
	nesting_pop(&spans->nesting, frame);
}

struct frame *spans_top_to_end(struct open_spans *spans, const struct event *event,
			       unsigned int lane)
{
	if (event->time != spans->exited_at)
		spans_drop_exited(spans);

	struct frame *frame = nesting_top(&spans->nesting, event, lane);

	spans->unbegun += !frame;
	return frame;
}

static void end_with_recording(void *owner, struct frame *frame)
{
	struct open_spans *spans = owner;

	feed_open_frame(spans, frame, spans->context->recording->found.last);
	pass_on_repeats(spans, frame);
}

/* Feeds a cross-thread span as unended, unless PID has exited and so abandoned it. */
static void feed_open_cross_thread(struct open_spans *spans, const key_value *keys, int64_t start,
				   int32_t pid, uint64_t exits_mark)
{
	int64_t last = spans->context->recording->found.last;

	if (!thread_has_exited(&spans->exits, pid, exits_mark) &&
	    !suspends_overlap(&spans->suspends, start, last))
		feed_unended(spans->context->feed, SPAN_WHOLE, keys, start, last);
}

static void feed_open_begin(void *spans, struct open_begin *begin)
{
	feed_open_cross_thread(spans, begin->keys, begin->start, (int32_t)begin->keys[SPAN_PID],
			       begin->exits_mark);
}

void open_spans_finish(void *state)
{
	struct open_spans *spans = state;
	const struct context *context = spans->context;

	spans_drop_exited(spans);
	MAP_EACH(struct async_span, span, &spans->async) {
		key_value keys[ALL_KEYS_MAX];

		memcpy(keys, span->keys, sizeof(span->keys));
		spans_set_field_keys(spans, keys, NULL);
		feed_open_cross_thread(spans, keys, span->start, span->process, span->exits_mark);
	}
	open_begins_each(&spans->begins, feed_open_begin, spans);
	pair_events_finish(&spans->pairs, context);
	marker_ends_finish(&spans->marker_ends);
	warn_of_dropped(context,
			(const struct dropped_count[]){
				{ spans->across_gap, "span", "across a gap" },
				{ spans->across_suspend, "span", "across a suspend" },
				{ spans->unended + open_count(spans), "span", "that never ended" },
				{ spans->unbegun, "end", "with no begin" },
				{ feed_takes(context->feed, SPAN_SELF) ? spans->selfless : 0,
				  "self time", "for lack of a function's entry" },
				{ spans->recursed, "recursive call", "with no entry" },
				{ 0 } });
	nesting_drain(&spans->nesting, end_with_recording, spans);
}

void open_spans_init(void *state, const struct context *context)
{
	struct open_spans *spans = state;

	spans->context = context;
	nesting_init(&spans->nesting, context->feed);
	marker_ends_init(&spans->marker_ends, context);
	exit_marks_init(&spans->exits, list_open_pids, spans);
	map_init(&spans->async, 3, sizeof(struct async_span));
	map_init(&spans->repeat_tags, 3, sizeof(size_t));
	spans->key_count = SPAN_KEYS;
	for (size_t i = 0; i < context->feed->analysis->field_use_count; i++)
		spans->key_count += !context->feed->analysis->field_uses[i].is_measure;
	open_begins_init(&spans->begins, spans->key_count);
	field_keys_init(&spans->fields, context);
	pair_events_init(&spans->pairs, context, spans);
}

void open_spans_deinit(void *state)
{
	struct open_spans *spans = state;

	nesting_deinit(&spans->nesting);
	marker_ends_deinit(&spans->marker_ends);
	exit_marks_deinit(&spans->exits);
	map_deinit(&spans->async);
	open_begins_deinit(&spans->begins);
	field_keys_deinit(&spans->fields);
	map_deinit(&spans->repeat_tags);
	free(spans->repeats.at);
}
