#include "analyzer/spans/span_events.h"

#include "analyzer/spans/cross_thread_spans.h"
#include "formats/events/function_graph.h"

/* Ends FRAME, which may be NULL. The spans of its lane inside it have lost their own ends. */
static void end_by_name(struct open_spans *spans, const struct event *event, struct frame *frame)
{
	if (!frame) {
		spans->unbegun++;
		return;
	}
	for (struct frame *top; (top = nesting_top(&spans->nesting, event, frame->lane)) != frame;)
		spans_drop(spans, top, event->time, &spans->unended);
	spans_end(spans, frame, event->time);
}

static void end_marked(struct open_spans *spans, const struct event *event)
{
	spans_drop_exited(spans);
	end_by_name(spans, event,
		    marker_ends_find(&spans->marker_ends, &spans->nesting, event, FROM_MARKER));
}

static void on_marker(void *spans, const struct event *event)
{
	if (event->span.phase == 'B')
		spans_begin(spans, event, FROM_MARKER, event->span.name, 0);
	else if (event->span.phase == 'S')
		cross_thread_begin_async(spans, event);
	else if (event->span.phase == 'F')
		cross_thread_end_async(spans, event);
	else
		end_marked(spans, event);
}

/* A span inside one of its name is a recursion only if both are sure to fall into the same row. */
static void begin_nested(struct open_spans *spans, const struct pair_event *side,
			 const struct event *event)
{
	key_value *keys = NULL;
	uint64_t variant = 0;

	if (spans->key_count > SPAN_KEYS) {
		keys = xcalloc(spans->key_count, sizeof(*keys));
		spans_set_field_keys(spans, keys, NULL);
		field_keys_fill(&spans->fields, &side->source, keys);
		variant = side[PAIR_END - PAIR_BEGIN].source.count ? ++spans->pairs_begun : 0;
		for (size_t key = SPAN_KEYS; key < spans->key_count; key++)
			variant = map_hash(0, MAP_KEY(variant, variant >> 32, keys[key]));
	}
	spans_begin(spans, event, FROM_PAIR + side->index, side->name, variant)->field_keys = keys;
}

static void end_nested(struct open_spans *spans, const struct pair_event *side,
		       const struct event *event)
{
	struct frame *frame = spans_top_to_end(spans, event, FROM_PAIR + side->index);

	if (!frame)
		return;
	if (frame->field_keys)
		field_keys_fill(&spans->fields, &side->source, frame->field_keys);
	spans_end(spans, frame, event->time);
}

static void on_pair_event(void *state, const struct event *event)
{
	struct pair_event *side = state;

	if (!pair_event_take(side, event) || ((struct open_spans *)side->owner)->ignores_pairs)
		return;
	if (side->pair->field_count)
		(side->side == PAIR_BEGIN ? cross_thread_begin_matched
					  : cross_thread_end_matched)(side->owner, side, event);
	else
		(side->side == PAIR_BEGIN ? begin_nested : end_nested)(side->owner, side, event);
}

#define PROBES(pattern)                                                                  \
	{                                                                                \
		PROBE_SYSTEM, pattern, FIELDS({ "", FIELD_ANY, .form = AS_EVENT_NAME }), \
			TRACEPOINT_PROBES | TRACEPOINT_RARE                              \
	}

static const struct tracepoint probe_begins = PROBES("?*_begin");
const struct tracepoint probe_ends = PROBES("?*_end");

/* NULL if a --pair has the event, and makes the span itself. */
static const char *probe_name(struct open_spans *spans, const struct event *event)
{
	const char *name = value_text(EVENT_FIELDS(any_fields, event)->values[0]);

	if (!name || pairs_name_event(spans->context->settings, name))
		return NULL;
	return name_cache_intern(&spans->fields.names, name, strrchr(name, '_') - name);
}

static void on_probe_begin(void *spans, const struct event *event)
{
	const char *name = probe_name(spans, event);

	if (name)
		spans_begin(spans, event, PROBE_LANE, name, 0);
}

/* The kernel may miss a return probe, so an end goes by its name and drops what is open inside. */
static void on_probe_end(void *state, const struct event *event)
{
	struct open_spans *spans = state;
	const char *name = probe_name(spans, event);

	if (!name)
		return;
	spans_drop_exited(spans);
	end_by_name(spans, event, nesting_find(&spans->nesting, event, PROBE_LANE, name));
}

/* Drops the calls whose exits went missing, and returns the open call that EVENT is the exit of. */
static struct frame *unwind(struct open_spans *spans, const struct event *event, bool is_exit)
{
	const struct function_call *call = EVENT_FIELDS(function_call, event);
	struct frame *frame;

	spans_drop_exited(spans);
	while ((frame = nesting_top(&spans->nesting, event, FROM_FUNCTION)) &&
	       frame->depth >= call->depth) {
		if (is_exit && frame->depth == call->depth &&
		    (!call->func || frame->name == call->func))
			return frame;
		spans_drop(spans, frame, event->time,
			   spans_interruption(spans, frame->start, event->time) ?: &spans->unended);
	}
	return NULL;
}

static struct frame *begin_call(struct open_spans *spans, const struct event *event)
{
	const struct function_call *call = EVENT_FIELDS(function_call, event);
	struct frame *frame = spans_begin(spans, event, FROM_FUNCTION, call->func, 0);
	const struct frame *caller = frame->below_in_lane;

	frame->depth = call->depth;
	frame->has_unseen_caller =
		caller ? caller->has_unseen_caller || frame->depth - 1 > caller->depth
		       : frame->depth > 0;
	return frame;
}

/* The kernel times a call itself, so its exit alone gives the span, but not its self. */
static void on_exit_alone(struct open_spans *spans, const struct event *event)
{
	struct frame *frame = begin_call(spans, event), *parent = frame->parent;

	frame->start = event->time - call_duration(EVENT_FIELDS(function_call, event));
	frame->lacks_self = true;
	/* What this call made was taken for its parent's children. */
	if (parent && parent->has_children && parent->resumed > frame->start)
		parent->lacks_self = true;
	if (nesting_hides_repeat(&spans->nesting, frame))
		spans_drop(spans, frame, event->time, &spans->recursed);
	else
		spans_end(spans, frame, event->time);
}

static void on_function_exit(void *state, const struct event *event)
{
	struct open_spans *spans = state;
	const struct function_call *call = EVENT_FIELDS(function_call, event);
	struct frame *frame = unwind(spans, event, true);

	if (frame) {
		if (call_duration(call) >= 0)
			frame->start = event->time - call_duration(call);
		spans_end(spans, frame, event->time);
	} else if (call_duration(call) >= 0 && call->func) {
		on_exit_alone(spans, event);
	} else {
		spans->unbegun++;
	}
}

static void on_function_entry(void *spans, const struct event *event)
{
	unwind(spans, event, false);
	begin_call(spans, event);
}

void span_events_add_pairs(const struct settings *settings, struct subscribed_events *events)
{
	pairs_subscribe(settings, on_pair_event, offsetof(struct open_spans, pairs), events);
}

const struct subscription span_events[] = {
	{ SPAN_MARKERS, on_marker },
	{ &funcgraph_entry, on_function_entry },
	{ &fgraph_retaddr_entry, on_function_entry },
	{ &funcgraph_exit, on_function_exit },
	{ &probe_begins, on_probe_begin },
	{ &probe_ends, on_probe_end },
	{ NOTE_GAPS(open_spans, gaps) },
	{ NOTE_SUSPENDS(open_spans, suspends) },
	{ EXITS(spans_on_exit) },
	{ NULL },
};
