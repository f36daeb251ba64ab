#include "formats/input/stack_join.h"

#include "formats/events/stack.h"
#include "formats/input/binary/symbols.h"
#include "util/number.h"

/* A stack follows within microseconds. An event that has waited this long goes on without one. */
#define WAIT_MAX NS_PER_S
#define WAITING_MAX (1 << 17)
/* Of each CPU: enough for an interrupt's records, or for the contexts of several instances. */
#define OPEN_RECORDS_MAX 16
/* The functions of the tracepoint that took a stack are among this many innermost frames. */
#define TRACING_FRAMES_MAX 6

struct waiting_event {
	struct event event;
	struct stack_trace stack;
	bool is_settled;
};

/* A record whose stack may yet come. */
struct open_record {
	uint64_t first, end; /* its events, numbered from the start of the pass */
	const char *name;
	uintptr_t instance;
	int32_t pid;
	uint8_t context;
	bool is_latest; /* its buffer has had no record since */
};

struct open_records {
	struct open_record at[OPEN_RECORDS_MAX]; /* the oldest first */
	size_t count;
};

/* What is worked out once for each distinct stack. */
struct known_stack {
	const char *frames; /* with the symbols that the user gave */
	const char *event; /* the event that took it, if its frames tell */
	const char *event_class; /* several events can share one */
};

struct stack_join {
	const struct recording *recording;
	const struct request *request;
	struct request inner;
	VECTOR(struct waiting_event) waiting;
	uint64_t base; /* the number of waiting.at[0] */
	uint64_t delivered,
		record_start; /* the numbers of the next to go, and of the last record's first */
	VECTOR(struct open_records) cpus;
	struct map stacks; /* from the reader's text to a struct known_stack */
	struct stack_builder builder;
	struct name_cache names;
	struct batch out;
	struct stack_trace current; /* the stack that was delivered last */
};

static const struct stack_trace no_stack;

static uint64_t next_number(const struct stack_join *join)
{
	return join->base + join->waiting.count;
}

static struct waiting_event *waiting_event(const struct stack_join *join, uint64_t number)
{
	return &join->waiting.at[number - join->base];
}

static const char *with_given_symbols(struct stack_join *join, const char *frames)
{
	const struct symbols *symbols = join->recording->given_symbols;
	struct frame_name rest = stack_whole(frames), frame;

	if (!symbols)
		return frames;
	while (stack_pop(&rest, &frame)) {
		const struct symbol *symbol =
			frame_is_address(frame)
				? symbols_find(symbols, strtoull(frame.at, NULL, 16))
				: NULL;

		if (symbol)
			frame = stack_whole(symbol->text);
		stack_add_name(&join->builder, frame.at, frame.length);
	}
	return stack_finish(&join->builder, &join->names);
}

/* What follows PREFIX in the innermost frame that has it, or NULL. */
static const char *tracing_frame(struct stack_join *join, const char *frames, const char *prefix)
{
	struct frame_name rest = stack_whole(frames), frame;
	size_t length = strlen(prefix);

	for (int depth = 0; depth < TRACING_FRAMES_MAX && stack_pop(&rest, &frame); depth++) {
		if (frame_bare_length(frame) > length && text_after(frame.at, prefix))
			return name_cache_intern(&join->names, frame.at + length,
						 frame_bare_length(frame) - length);
	}
	return NULL;
}

static struct known_stack describe_stack(struct stack_join *join, const char *frames)
{
	struct known_stack stack = { with_given_symbols(join, frames) };

	if (!stack.frames)
		return stack;
	stack.event_class = tracing_frame(join, stack.frames, "trace_event_raw_event_");
	/* A synthetic event is logged from inside another event's tracepoint. */
	if (stack.event_class && text_equal(stack.event_class, "synth"))
		return (struct known_stack){ stack.frames };
	stack.event = tracing_frame(join, stack.frames, "__traceiter_");
	if (!stack.event && stack.event_class) {
		struct type_set types =
			tracepoints_named(&join->recording->tracepoints, NULL, stack.event_class);

		stack.event = type_set_is_empty(&types) ? NULL : stack.event_class;
	}
	return stack;
}

static struct known_stack known_stack(struct stack_join *join, const char *frames)
{
	if (!frames)
		return (struct known_stack){ NULL };

	bool was_known;
	struct known_stack *stack =
		map_claim(&join->stacks, MAP_KEY((uintptr_t)frames), &was_known);

	if (!was_known)
		*stack = describe_stack(join, frames);
	return *stack;
}

/* Events that have been delivered stay as they were. */
static void settle(struct stack_join *join, uint64_t first, uint64_t end,
		   const struct stack_trace *stack)
{
	for (uint64_t number = MAX(first, join->delivered); number < end; number++) {
		waiting_event(join, number)->stack = *stack;
		waiting_event(join, number)->is_settled = true;
	}
}

static void close_record(struct stack_join *join, struct open_records *open, size_t index,
			 const char *frames)
{
	settle(join, open->at[index].first, open->at[index].end, &(struct stack_trace){ frames });
	open->count--;
	memmove(&open->at[index], &open->at[index + 1], (open->count - index) * sizeof(*open->at));
}

/*
 * An event and its stack are logged in one go, which only an interrupt can break. So a record from
 * another task, or from the same or an outer context, shows that no stack is coming any more.
 */
static bool rules_out_stack(const struct event *later, const struct open_record *record)
{
	return later->pid != record->pid ||
	       (later->context != CONTEXT_UNKNOWN && record->context >= later->context);
}

static void close_overtaken(struct stack_join *join, struct open_records *open,
			    const struct event *end)
{
	for (size_t i = open->count; i--;) {
		if (open->at[i].instance != end->record_end.instance)
			continue;
		open->at[i].is_latest = false;
		if (rules_out_stack(end, &open->at[i]))
			close_record(join, open, i, NULL);
	}
}

/* The tracepoint sys_enter also logs sys_enter_read and its like. */
static bool is_logged_by(const char *name, const char *tracepoint)
{
	const char *rest = text_after(name, tracepoint);

	return rest && (!*rest || (*rest == '_' && text_after(name, "sys_")));
}

/* Events and their classes mostly start with the name of their subsystem. */
static bool share_first_word(const char *name, const char *event_class)
{
	size_t length = strcspn(name, "_");

	return length == strcspn(event_class, "_") && strncmp(name, event_class, length) == 0;
}

/*
 * The place of the record that the stack in END belongs to, or -1. It may belong to none: a trigger
 * logs a stack even if a filter drops its event.
 */
static int find_owner(const struct open_records *open, const struct event *end,
		      const struct known_stack *stack)
{
	int latest = -1;

	for (int i = (int)open->count; i--;) {
		const struct open_record *record = &open->at[i];
		bool is_named = stack->event && is_logged_by(record->name, stack->event);

		if (record->instance != end->record_end.instance || record->pid != end->pid ||
		    record->context != end->context)
			continue;
		if (is_named || (end->context != CONTEXT_UNKNOWN && !stack->event))
			return i;
		/*
		 * The text does not show which records are an interrupt's. The latest gets the
		 * stack, unless the stack looks more like that of an earlier one.
		 */
		if (stack->event)
			continue;
		if (stack->event_class && share_first_word(record->name, stack->event_class))
			return record->is_latest ? i : -1;
		latest = record->is_latest ? i : latest;
	}
	return latest;
}

static void take_stack_record(struct stack_join *join, struct open_records *open,
			      const struct event *end)
{
	struct known_stack stack = known_stack(join, end->record_end.frames);
	int owner = find_owner(open, end, &stack);

	for (int i = (int)open->count; owner >= 0 && i-- > owner;) {
		if (open->at[i].instance == end->record_end.instance)
			close_record(join, open, i, i == owner ? stack.frames : NULL);
	}
	close_overtaken(join, open, end);
}

static void end_record(struct stack_join *join, const struct event *end)
{
	const struct record_end *record = &end->record_end;
	uint64_t first = join->record_start;

	join->record_start = next_number(join);
	if (record->place == STACK_OWN || end->cpu == CPU_UNKNOWN) {
		settle(join, first, join->record_start,
		       record->place == STACK_OWN ? &record->own : &no_stack);
		return;
	}

	struct open_records *open = VECTOR_REACH(&join->cpus, end->cpu);

	if (record->place == STACK_OF_EARLIER) {
		settle(join, first, join->record_start, &no_stack);
		take_stack_record(join, open, end);
		return;
	}
	close_overtaken(join, open, end);
	if (open->count == OPEN_RECORDS_MAX)
		close_record(join, open, 0, NULL);
	open->at[open->count++] = (struct open_record){
		first,	  join->record_start, record->name, record->instance,
		end->pid, end->context,	      true,
	};
}

/* The events since the last record's end are of no record, as a gap is. They have no stack. */
static void end_loose_events(struct stack_join *join)
{
	settle(join, join->record_start, next_number(join), &no_stack);
	join->record_start = next_number(join);
}

static bool continues_record(const struct stack_join *join, const struct event *event)
{
	if (join->record_start < join->delivered || join->record_start == next_number(join))
		return false;

	const struct event *first = &waiting_event(join, join->record_start)->event;

	return first->time == event->time && first->cpu == event->cpu && first->pid == event->pid;
}

static void take_event(struct stack_join *join, const struct event *event)
{
	if (!continues_record(join, event))
		end_loose_events(join);
	if (event->type == EVENT_RECORD_END) {
		end_record(join, event);
		return;
	}
	*VECTOR_PUSH(&join->waiting) = (struct waiting_event){ *event };
	if (event->type != EVENT_GAP)
		return;
	end_loose_events(join);
	/* The next stack may be that of a lost event. */
	while (event->cpu < join->cpus.count && join->cpus.at[event->cpu].count)
		close_record(join, &join->cpus.at[event->cpu], 0, NULL);
}

/* Moves the events that need not wait any longer to `out`. NOW is the latest event's time. */
static void release_events(struct stack_join *join, int64_t now)
{
	for (; join->delivered < next_number(join); join->delivered++) {
		const struct waiting_event *next = waiting_event(join, join->delivered);

		if (!next->is_settled && now - next->event.time < WAIT_MAX &&
		    next_number(join) - join->delivered < WAITING_MAX)
			break;
		if (!stack_traces_equal(&next->stack, &join->current)) {
			join->current = next->stack;
			batch_add(&join->out, &next->event, EVENT_STACK)->stack = next->stack;
		}
		*VECTOR_PUSH(&join->out) = next->event;
	}

	size_t done = join->delivered - join->base;

	if (done > join->waiting.count / 2) {
		join->waiting.count -= done;
		join->base += done;
		memmove(join->waiting.at, join->waiting.at + done,
			join->waiting.count * sizeof(*join->waiting.at));
	}
}

static struct error *flush(struct stack_join *join)
{
	size_t count = join->out.count;

	join->out.count = 0;
	return count ? join->request->consume(join->request->context, join->out.at, count) : NULL;
}

static struct error *consume(void *context, const struct event *events, size_t count)
{
	struct stack_join *join = context;

	for (const struct event *event = events; event < events + count; event++) {
		release_events(join, event->time);
		take_event(join, event);
	}
	return flush(join);
}

struct stack_join *stack_join_create(const struct recording *recording,
				     const struct request *request)
{
	struct stack_join *join = NEW(struct stack_join);

	join->recording = recording;
	join->request = request;
	join->inner = *request;
	join->inner.context = join;
	join->inner.consume = consume;
	type_set_add(&join->inner.wanted, EVENT_RECORD_END);
	join->names.names = recording->names;
	map_init(&join->stacks, 1, sizeof(struct known_stack));
	return join;
}

void stack_join_destroy(struct stack_join *join)
{
	free(join->waiting.at);
	free(join->cpus.at);
	free(join->out.at);
	map_deinit(&join->stacks);
	stack_builder_scope_end(&join->builder);
	free(join);
}

const struct request *stack_join_request(const struct stack_join *join)
{
	return &join->inner;
}

struct error *stack_join_finish(struct stack_join *join)
{
	release_events(join, INT64_MAX);
	return flush(join);
}
