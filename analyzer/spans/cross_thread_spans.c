#include "analyzer/spans/cross_thread_spans.h"

#include "analyzer/machine/task_names.h"

static void set_begin_keys(const struct open_spans *spans, key_value *keys,
			   const struct event *event, const char *name, unsigned int source)
{
	keys[SPAN_NAME] = key_text(name);
	keys[SPAN_SOURCE] = key_text(span_sources[source]);
	keys[SPAN_CPU] = event->cpu;
	keys[SPAN_PID] = key_pid(event->pid);
	keys[SPAN_COMM] = key_text(task_name(spans->context, KEY_BIT(SPAN_COMM), event));
	keys[SPAN_TGID] = task_tgid(spans->context, SPAN_TGID, event->pid);
	keys[SPAN_CGROUP] = task_cgroup(spans->context, SPAN_CGROUP, event->pid, event->time, NULL);
}

/* IS_STALE says that the process or thread whose id pairs the two has exited in between. */
static void end_cross_thread(struct open_spans *spans, const key_value *keys, int64_t start,
			     const struct event *end, bool is_stale)
{
	int64_t time = end->time;
	uint64_t *left_out = spans_interruption(spans, start, time);

	if (spans->on_far_end && !is_stale)
		spans->on_far_end(spans, (int32_t)keys[SPAN_PID], start, end);
	if (is_stale) {
		spans->unended++;
		spans->unbegun++;
	} else if (left_out) {
		++*left_out;
		if (left_out == &spans->across_gap)
			feed_unfinished(spans->context->feed, SPAN_WHOLE, keys, start, time);
	} else {
		feed_stretch(spans->context->feed, SPAN_WHOLE, keys, start, time);
		feed_stretch(spans->context->feed, SPAN_SELF, keys, start, time);
	}
}

#define ASYNC_ID(event) \
	MAP_KEY((uintptr_t)(event)->span.key, (event)->span.process, (event)->span.cookie)

void cross_thread_begin_async(struct open_spans *spans, const struct event *event)
{
	bool was_open;

	if (spans_are_full(spans))
		return;

	struct async_span *span = map_claim(&spans->async, ASYNC_ID(event), &was_open);

	spans->unended += was_open;
	*span = (struct async_span){ event->time, exit_marks_now(&spans->exits),
				     event->span.process };
	set_begin_keys(spans, span->keys, event, event->span.name, FROM_ASYNC);
}

void cross_thread_end_async(struct open_spans *spans, const struct event *event)
{
	struct async_span *span = map_find(&spans->async, ASYNC_ID(event));
	key_value keys[ALL_KEYS_MAX];

	if (!span) {
		spans->unbegun++;
		return;
	}
	memcpy(keys, span->keys, sizeof(span->keys));
	spans_set_field_keys(spans, keys, NULL);
	end_cross_thread(spans, keys, span->start, event,
			 thread_has_exited(&spans->exits, event->span.process, span->exits_mark));
	map_remove(&spans->async, span);
}

void cross_thread_begin_matched(struct open_spans *spans, const struct pair_event *side,
				const struct event *event)
{
	struct span_id id = pair_event_id(side);
	bool replaced;

	if (spans_are_full(spans))
		return;

	struct open_begin *span = open_begins_add(&spans->begins, &id, event, &replaced);

	spans->unended += replaced;
	span->start = event->time;
	span->exits_mark = exit_marks_now(&spans->exits);
	set_begin_keys(spans, span->keys, event, side->name, FROM_PAIR);
	field_keys_fill(&spans->fields, &side->source, span->keys);
}

static bool is_the_exit(const struct open_spans *spans, const struct event *event)
{
	return event->pid == spans->exited_pid && event->time == spans->exited_at;
}

/* Whether SPAN was begun by an earlier thread with the id that EVENT's thread has now. */
static bool is_inherited(const struct open_spans *spans, const struct open_begin *span,
			 const struct event *event)
{
	return span->keys[SPAN_PID] == key_pid(event->pid) &&
	       exit_signs_of(&spans->exits, event->pid).latest_final > span->exits_mark &&
	       !is_the_exit(spans, event);
}

void cross_thread_end_matched(struct open_spans *spans, const struct pair_event *side,
			      const struct event *event)
{
	struct span_id id = pair_event_id(side);
	SCOPED(free) struct open_begin *span = open_begins_take(&spans->begins, &id, event);

	if (span && is_inherited(spans, span, event)) {
		spans->unended++;
		free(span);
		span = open_begins_take(&spans->begins, &id, event);
	}
	/* Another task's begin from before a gap has likely lost its end, and gives way to any
	 * other. */
	while (span && span->keys[SPAN_PID] != key_pid(event->pid) &&
	       gaps_overlap(&spans->gaps, span->start, event->time)) {
		struct open_begin *other = open_begins_take(&spans->begins, &id, event);

		if (!other)
			break;
		spans->unended++;
		free(span);
		span = other;
	}
	if (!span) {
		spans->unbegun++;
		return;
	}
	field_keys_fill(&spans->fields, &side->source, span->keys);
	end_cross_thread(spans, span->keys, span->start, event,
			 !is_the_exit(spans, event) &&
				 thread_has_exited(&spans->exits, pair_event_thread(side, event),
						   span->exits_mark));
}
