/* The time between named begin and end points: markers, function_graph, and pairs of events. */
#include "analyzer/state/dropped_counts.h"
#include "analyzer/state/gaps.h"
#include "analyzer/state/nesting.h"
#include "analyzer/state/pairs.h"
#include "analyzer/state/probe_spans.h"
#include "analyzer/state/suspends.h"
#include "analyzer/state/task_names.h"
#include "analyzer/state/thread_exits.h"
#include "formats/events/function_graph.h"

enum {
	NAME,
	SOURCE,
	CPU,
	PID,
	COMM,
	KEYS
};
enum {
	SPAN,
	SELF
};

/* The first two are also lanes, and each pair has a lane from PAIR on. */
enum {
	MARKER,
	FUNCTION,
	PAIR,
	ASYNC
};
#define PROBE_LANE (PAIR + PAIRS_MAX)
static const char *const sources[] = { "marker", "function", "pair", "async", NULL };

static const struct key spans_keys[] = {
	[NAME] = { "name", KEY_TEXT, "the marker's name, the function, or the pair's first event" },
	[SOURCE] = { "source", KEY_TEXT, "where the span comes from", sources },
	[CPU] = { "cpu", KEY_NUMBER, "the CPU on which it began" },
	[PID] = { "pid", KEY_NUMBER, "the thread that began it" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	{ NULL },
};

static const struct measure spans_measures[] = {
	[SPAN] = { "span", MEASURE_STRETCH, "time from begin to end; recursion is summed once",
		   "calls" },
	[SELF] = { "self", MEASURE_STRETCH, "the same, less the spans nested directly in it" },
	{ NULL },
};

/* An S|F span. Like a pair that is matched by a field, it may end on any task, so it nests nowhere.
 */
struct loose_span {
	int64_t start;
	uint64_t exits_mark;
	key_value keys[KEYS];
};

/* What sets a span apart from one of its name around it. */
struct repeat {
	key_value cpu, comm, length_class;
};

struct spans {
	const struct context *context;
	struct nesting nesting;
	struct map loose;
	struct map repeat_tags; /* from a struct repeat to its place in `repeats`, counted from 1 */
	VECTOR(struct repeat) repeats;
	struct gaps gaps;
	struct suspends suspends;
	struct thread_exits exits;
	/* The latest thread to exit, or 0 once its open spans have been dropped. */
	int32_t exited_pid;
	int64_t exited_at;
	struct pair_events pairs;
	struct open_begins begins;
	struct field_keys fields;
	size_t key_count; /* with those of fields */
	uint64_t pairs_begun;
	uint64_t across_gap, across_suspend, unended, unbegun, selfless, recursed;
};

/* Only pairs have fields, so FROM is NULL for other spans. */
static void set_field_keys(const struct spans *spans, key_value *keys, const key_value *from)
{
	for (size_t key = KEYS; key < spans->key_count; key++)
		keys[key] = from ? from[key] : KEY_UNKNOWN;
}

static void frame_keys(const struct spans *spans, key_value *keys, const struct frame *frame)
{
	set_field_keys(spans, keys, frame->field_keys);
	keys[NAME] = key_text(frame->name);
	keys[SOURCE] = key_text(sources[MIN(frame->lane, PAIR)]);
	keys[CPU] = frame->cpu;
	keys[PID] = key_pid(frame->pid);
	keys[COMM] = key_text(frame->comm);
}

static size_t open_count(const struct spans *spans)
{
	return spans->nesting.open + spans->loose.count + spans->begins.count;
}

static bool is_full(struct spans *spans)
{
	return feed_is_full(spans->context->feed, open_count(spans), "spans");
}

static key_value repeat_tag(struct spans *spans, const key_value *keys, int64_t length)
{
	const struct context *context = spans->context;
	struct repeat repeat = { context->used_keys & KEY_BIT(CPU) ? keys[CPU] : KEY_UNKNOWN,
				 keys[COMM], feed_length_class(context->feed, length) };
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
	struct spans *spans = owner;
	struct feed *feed = spans->context->feed;
	key_value keys[ALL_KEYS_MAX];

	if (frame->same_outside) {
		segments_take(&frame->same_outside->repeats, feed, &frame->repeats);
		return;
	}
	frame_keys(spans, keys, frame);
	VECTOR_EACH(part, &frame->repeats) {
		const struct repeat *repeat = &spans->repeats.at[part->tag];

		keys[CPU] = repeat->cpu;
		keys[COMM] = repeat->comm;
		feed_part(feed, SPAN, keys, part->start, part->start + part->length,
			  (int64_t)repeat->length_class);
	}
}

static void drop(struct spans *spans, struct frame *frame, uint64_t *counter)
{
	++*counter;
	pass_on_repeats(spans, frame);
	nesting_pop(&spans->nesting, frame);
}

static void drop_spans_of_exited(struct spans *spans)
{
	if (!spans->exited_pid)
		return;

	const struct event thread = { .pid = spans->exited_pid };

	for (unsigned int lane = 0; lane < LANES_MAX; lane++) {
		for (struct frame *frame; (frame = nesting_top(&spans->nesting, &thread, lane));)
			drop(spans, frame, &spans->unended);
	}
	spans->exited_pid = 0;
}

/* Its spans are not dropped yet, because the record of the exit may also be the end of a pair. */
static void on_thread_exit(void *owner, int32_t pid, int64_t time, enum exit_sign sign)
{
	struct spans *spans = owner;

	drop_spans_of_exited(spans);
	spans->exited_pid = pid;
	spans->exited_at = sign == EXIT_ID_REUSED ? INT64_MIN : time;
}

/* If the time from START to END makes no span, returns the count of those left out like it. */
static uint64_t *interruption(struct spans *spans, int64_t start, int64_t end)
{
	if (gaps_overlap(&spans->gaps, start, end))
		return &spans->across_gap;
	return suspends_overlap(&spans->suspends, start, end) ? &spans->across_suspend : NULL;
}

static struct frame *begin(struct spans *spans, const struct event *event, unsigned int lane,
			   const char *name, uint64_t variant)
{
	drop_spans_of_exited(spans);

	struct frame *frame = nesting_push(&spans->nesting, event, lane, name, variant);

	is_full(spans);
	frame->comm = task_name(spans->context, KEY_BIT(COMM), event);
	return frame;
}

static void feed_self(struct feed *feed, key_value *keys, const struct frame *frame, int64_t end)
{
	int64_t head_end = frame->has_children ? MAX(frame->first_child, frame->start) : end;
	int64_t tail_start = frame->has_children ? MAX(frame->resumed, head_end) : end;
	int64_t self = head_end - frame->start + segments_length(&frame->between_children) + end -
		       tail_start;

	feed_part(feed, SELF, keys, frame->start, head_end, self);
	segments_feed(&frame->between_children, feed, SELF, keys, NULL, self);
	feed_part(feed, SELF, keys, tail_start, end, self);
	feed_whole(feed, SELF, keys, frame->start, end, self);
}

static void end(struct spans *spans, struct frame *frame, int64_t time)
{
	struct feed *feed = spans->context->feed;
	int64_t length = time - frame->start;
	uint64_t *left_out = interruption(spans, frame->start, time);
	key_value keys[ALL_KEYS_MAX];

	if (left_out) {
		drop(spans, frame, left_out);
		return;
	}
	frame_keys(spans, keys, frame);
	if (frame->same_outside) {
		feed_whole(feed, SPAN, keys, frame->start, time, length);
		segments_add(&frame->same_outside->repeats, feed, frame->start, time,
			     repeat_tag(spans, keys, length));
	} else {
		feed_stretch(feed, SPAN, keys, frame->start, time);
	}
	spans->selfless += frame->lacks_self;
	if (!frame->lacks_self && feed_takes(feed, SELF))
		feed_self(feed, keys, frame, time);
	nesting_claim(&spans->nesting, frame, time);
	nesting_pop(&spans->nesting, frame);
}

/* The span that EVENT ends in LANE. If there is none, the end is counted as having no begin. */
static struct frame *top_to_end(struct spans *spans, const struct event *event, unsigned int lane)
{
	if (lane < PAIR || event->time != spans->exited_at)
		drop_spans_of_exited(spans);

	struct frame *frame = nesting_top(&spans->nesting, event, lane);

	spans->unbegun += !frame;
	return frame;
}

static void set_loose_keys(const struct spans *spans, key_value *keys, const struct event *event,
			   const char *name, unsigned int source)
{
	keys[NAME] = key_text(name);
	keys[SOURCE] = key_text(sources[source]);
	keys[CPU] = event->cpu;
	keys[PID] = key_pid(event->pid);
	keys[COMM] = key_text(task_name(spans->context, KEY_BIT(COMM), event));
}

/* IS_STALE says that the process or thread whose id pairs the two has exited in between. */
static void end_loose(struct spans *spans, const key_value *keys, int64_t start, int64_t time,
		      bool is_stale)
{
	uint64_t *left_out = interruption(spans, start, time);

	if (is_stale) {
		spans->unended++;
		spans->unbegun++;
	} else if (left_out) {
		++*left_out;
	} else {
		feed_stretch(spans->context->feed, SPAN, keys, start, time);
		feed_stretch(spans->context->feed, SELF, keys, start, time);
	}
}

#define ASYNC_ID(event) \
	MAP_KEY((uintptr_t)(event)->span.key, (event)->span.process, (event)->span.cookie)

static void begin_async(struct spans *spans, const struct event *event)
{
	bool was_open;

	if (is_full(spans))
		return;

	struct loose_span *span = map_claim(&spans->loose, ASYNC_ID(event), &was_open);

	spans->unended += was_open;
	*span = (struct loose_span){ event->time, thread_exits_mark(&spans->exits) };
	set_loose_keys(spans, span->keys, event, event->span.name, ASYNC);
}

static void end_async(struct spans *spans, const struct event *event)
{
	struct loose_span *span = map_find(&spans->loose, ASYNC_ID(event));
	key_value keys[ALL_KEYS_MAX];

	if (!span) {
		spans->unbegun++;
		return;
	}
	memcpy(keys, span->keys, sizeof(span->keys));
	set_field_keys(spans, keys, NULL);
	end_loose(spans, keys, span->start, event->time,
		  thread_has_exited(&spans->exits, event->span.process, span->exits_mark));
	map_remove(&spans->loose, span);
}

static void on_marker(void *state, const struct event *event)
{
	struct spans *spans = state;
	struct frame *frame;

	if (event->span.phase == 'B')
		begin(spans, event, MARKER, event->span.name, 0);
	else if (event->span.phase == 'S')
		begin_async(spans, event);
	else if (event->span.phase == 'F')
		end_async(spans, event);
	else if ((frame = top_to_end(spans, event, MARKER)))
		end(spans, frame, event->time);
}

static void begin_matched(struct spans *spans, const struct pair_event *side,
			  const struct event *event)
{
	struct span_id id = pair_event_id(side);
	bool replaced;

	if (is_full(spans))
		return;

	struct open_begin *span = open_begins_add(&spans->begins, &id, event, &replaced);

	spans->unended += replaced;
	span->start = event->time;
	span->exits_mark = thread_exits_mark(&spans->exits);
	set_loose_keys(spans, span->keys, event, side->name, PAIR);
	field_keys_fill(&spans->fields, &side->source, span->keys);
}

static void end_matched(struct spans *spans, const struct pair_event *side,
			const struct event *event)
{
	struct span_id id = pair_event_id(side);
	SCOPED(free) struct open_begin *span = open_begins_take(&spans->begins, &id, event);

	/* Another task's begin from before a gap has likely lost its end, and gives way to any
	 * other. */
	while (span && span->keys[PID] != key_pid(event->pid) &&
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
	end_loose(
		spans, span->keys, span->start, event->time,
		thread_has_exited(&spans->exits, pair_event_thread(side, event), span->exits_mark));
}

/* A span inside one of its name is a recursion only if both are sure to fall into the same row. */
static void begin_nested(struct spans *spans, const struct pair_event *side,
			 const struct event *event)
{
	key_value *keys = NULL;
	uint64_t variant = 0;

	if (spans->key_count > KEYS) {
		keys = xcalloc(spans->key_count, sizeof(*keys));
		set_field_keys(spans, keys, NULL);
		field_keys_fill(&spans->fields, &side->source, keys);
		variant = side[PAIR_END - PAIR_BEGIN].source.count ? ++spans->pairs_begun : 0;
		for (size_t key = KEYS; key < spans->key_count; key++)
			variant = map_hash(0, MAP_KEY(variant, variant >> 32, keys[key]));
	}
	begin(spans, event, PAIR + side->index, side->name, variant)->field_keys = keys;
}

static void end_nested(struct spans *spans, const struct pair_event *side,
		       const struct event *event)
{
	struct frame *frame = top_to_end(spans, event, PAIR + side->index);

	if (!frame)
		return;
	if (frame->field_keys)
		field_keys_fill(&spans->fields, &side->source, frame->field_keys);
	end(spans, frame, event->time);
}

static void on_pair_event(void *state, const struct event *event)
{
	struct pair_event *side = state;

	if (!pair_event_take(side, event))
		return;
	if (side->pair->field_count)
		(side->side == PAIR_BEGIN ? begin_matched : end_matched)(side->owner, side, event);
	else
		(side->side == PAIR_BEGIN ? begin_nested : end_nested)(side->owner, side, event);
}

/* NULL if a --pair has the event, and makes the span itself. */
static const char *probe_name(struct spans *spans, const struct event *event)
{
	const char *name = probe_event_name(event);

	if (!name || pairs_name_event(spans->context->settings, name))
		return NULL;
	return probe_span_name(&spans->fields.names, name);
}

static void on_probe_begin(void *spans, const struct event *event)
{
	const char *name = probe_name(spans, event);

	if (name)
		begin(spans, event, PROBE_LANE, name, 0);
}

/* The kernel may miss a return probe, so an end goes by its name and drops what is open inside. */
static void on_probe_end(void *state, const struct event *event)
{
	struct spans *spans = state;
	const char *name = probe_name(spans, event);

	if (!name)
		return;
	drop_spans_of_exited(spans);

	struct frame *frame = nesting_find(&spans->nesting, event, PROBE_LANE, name), *top;

	if (!frame) {
		spans->unbegun++;
		return;
	}
	while ((top = nesting_top(&spans->nesting, event, PROBE_LANE)) != frame)
		drop(spans, top, &spans->unended);
	end(spans, frame, event->time);
}

/* Drops the calls whose exits went missing, and returns the open call that EVENT is the exit of. */
static struct frame *unwind(struct spans *spans, const struct event *event, bool is_exit)
{
	const struct function_call *call = EVENT_FIELDS(function_call, event);
	struct frame *frame;

	drop_spans_of_exited(spans);
	while ((frame = nesting_top(&spans->nesting, event, FUNCTION)) &&
	       frame->depth >= call->depth) {
		if (is_exit && frame->depth == call->depth &&
		    (!call->func || frame->name == call->func))
			return frame;
		drop(spans, frame,
		     interruption(spans, frame->start, event->time) ?: &spans->unended);
	}
	return NULL;
}

static struct frame *begin_call(struct spans *spans, const struct event *event)
{
	const struct function_call *call = EVENT_FIELDS(function_call, event);
	struct frame *frame = begin(spans, event, FUNCTION, call->func, 0);
	const struct frame *caller = frame->below_in_lane;

	frame->depth = call->depth;
	frame->has_unseen_caller =
		caller ? caller->has_unseen_caller || frame->depth - 1 > caller->depth
		       : frame->depth > 0;
	return frame;
}

/* The kernel times a call itself, so its exit alone gives the span, but not its self. */
static void on_exit_alone(struct spans *spans, const struct event *event)
{
	struct frame *frame = begin_call(spans, event), *parent = frame->parent;

	frame->start = event->time - call_duration(EVENT_FIELDS(function_call, event));
	frame->lacks_self = true;
	/* What this call made was taken for its parent's children. */
	if (parent && parent->has_children && parent->resumed > frame->start)
		parent->lacks_self = true;
	if (nesting_hides_repeat(&spans->nesting, frame))
		drop(spans, frame, &spans->recursed);
	else
		end(spans, frame, event->time);
}

static void on_function_exit(void *state, const struct event *event)
{
	struct spans *spans = state;
	const struct function_call *call = EVENT_FIELDS(function_call, event);
	struct frame *frame = unwind(spans, event, true);

	if (frame) {
		if (call_duration(call) >= 0)
			frame->start = event->time - call_duration(call);
		end(spans, frame, event->time);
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

static void add_pair_events(const struct settings *settings, struct subscribed_events *events)
{
	pairs_subscribe(settings, on_pair_event, offsetof(struct spans, pairs), events);
}

static bool spans_adapt(struct analysis *copy, const struct settings *settings)
{
	copy->use_field = pairs_use_field;
	return settings_pairs(settings)->count;
}

/* Stands for them in the message that says what a trace lacks. */
static const struct tracepoint pair_events = { .name = "event of a --pair" };

static void spans_finish(void *state)
{
	struct spans *spans = state;
	const struct context *context = spans->context;

	pair_events_finish(&spans->pairs, context);
	warn_of_dropped(context,
			(const struct dropped_count[]){
				{ spans->across_gap, "span", "across a gap" },
				{ spans->across_suspend, "span", "across a suspend" },
				{ spans->unended + open_count(spans), "span", "that never ended" },
				{ spans->unbegun, "end", "with no begin" },
				{ feed_takes(context->feed, SELF) ? spans->selfless : 0,
				  "self time", "for lack of a function's entry" },
				{ spans->recursed, "recursive call", "with no entry" },
				{ 0 } });
	nesting_drain(&spans->nesting, pass_on_repeats, spans);
}

static void spans_start(void *state, const struct context *context)
{
	struct spans *spans = state;

	spans->context = context;
	nesting_init(&spans->nesting, context->feed);
	thread_exits_init(&spans->exits);
	spans->exits.on_exit = on_thread_exit;
	spans->exits.owner = spans;
	map_init(&spans->loose, 3, sizeof(struct loose_span));
	map_init(&spans->repeat_tags, 3, sizeof(size_t));
	while (context->feed->analysis->keys[spans->key_count].name)
		spans->key_count++;
	open_begins_init(&spans->begins, spans->key_count);
	field_keys_init(&spans->fields, context);
	pair_events_init(&spans->pairs, context, spans);
}

static void spans_release(void *state)
{
	struct spans *spans = state;

	nesting_deinit(&spans->nesting);
	thread_exits_deinit(&spans->exits);
	map_deinit(&spans->loose);
	open_begins_deinit(&spans->begins);
	field_keys_deinit(&spans->fields);
	map_deinit(&spans->repeat_tags);
	free(spans->repeats.at);
}

static const struct subscription spans_events[] = {
	{ SPAN_MARKERS, on_marker },
	{ &funcgraph_entry, on_function_entry },
	{ &fgraph_retaddr_entry, on_function_entry },
	{ &funcgraph_exit, on_function_exit },
	{ &probe_begins, on_probe_begin },
	{ &probe_ends, on_probe_end },
	{ NOTE_GAPS(spans, gaps) },
	{ NOTE_SUSPENDS(spans, suspends) },
	{ NOTE_THREAD_EXITS(spans, exits) },
	{ NULL },
};

/* clang-format off */
static const struct section_layout spans_section = {
	.title = "Spans",
	.rank = 70,
	.charts = {
		{ "Time in spans, less those inside them", CHART_STACK, QUANTITY_NS, "self", { "name" },
		  "spans", .is_detail = true },
	},
	.lists = {
		{ "Longest spans", { LIST_WORST("name,cpu,pid,comm", "span") },
		  { "Longest span", "{name}, in {comm} ({pid}) on CPU {cpu}", "duration" },
		  .stall_rank = 50 },
		{ "Spans by name", { LIST_TOTAL("name", "span,self,calls,span_mean,span_max") } },
	},
};
/* clang-format on */

/* An async span says nothing of the thread that began it, which may have moved on. */
static const char *const on_one_thread[] = { "source!=async", NULL };

static const struct metric spans_metrics[] = {
	{ "spans.calls", "calls", DIMENSION_RATE, ONE_PER_S, METRIC_SUM, "how often a span ends" },
	{ "spans.span_mean", "span_mean", DIMENSION_TIME, NS_PER_US, METRIC_GATED | METRIC_VITAL,
	  "its mean length" },
	{ "spans.span_p99", "span_p99", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "the 99th percentile of its lengths" },
	{ "spans.span_max", "span_max", DIMENSION_TIME, 10 * NS_PER_US, 0, "the longest of them" },
	{ NULL },
};

const struct analysis spans_analysis = {
	.name = "spans",
	.summary = "time between named begin and end points",
	.examples = { { "--total --sort self --format table", "where the time went" },
		      { "--pair irq_handler_entry,irq_handler_exit --worst 5",
			"the longest interrupt handlers" } },
	.keys = spans_keys,
	.measures = spans_measures,
	.default_keys = "name",
	.default_values = "calls,span,self,span_mean,span_max",
	.wide_key = "name",
	.options = OPTION_SETS(&pair_options),
	.section = &spans_section,
	.metrics = &(const struct metric_set){ .rank = 70, .by = "name", .metrics = spans_metrics },
	.advice =
		"A program marks a span by writing 'B|PID|NAME' and 'E' to trace_marker, and --pair "
		"makes spans of any two events; kernel functions take function_graph.",
	.stall = &(const struct stall_kind){ "span", "spent", "in the span {}", "name",
					     on_one_thread },
	.events = spans_events,
	.needs = { ANY_OF(&funcgraph_exit, SPAN_MARKERS, &probe_ends, &pair_events) },
	.add_events = add_pair_events,
	.possible_anyway = pairs_are_recorded,
	.adapt = spans_adapt,
	.naming_keys = KEY_BIT(COMM),
	.state_size = sizeof(struct spans),
	.start = spans_start,
	.finish = spans_finish,
	.release = spans_release,
};
