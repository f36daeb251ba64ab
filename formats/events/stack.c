#include "formats/events/stack.h"

#include <inttypes.h>

bool stack_pop(struct frame_name *stack, struct frame_name *ret)
{
	if (!stack->length)
		return false;

	const char *separator = memrchr(stack->at, ';', stack->length);
	const char *start = separator ? separator + 1 : stack->at;

	*ret = (struct frame_name){ start, stack->at + stack->length - start };
	stack->length = separator ? (size_t)(separator - stack->at) : 0;
	return true;
}

size_t frame_bare_length(struct frame_name frame)
{
	const char *dot = memchr(frame.at, '.', frame.length);

	return dot && dot > frame.at ? (size_t)(dot - frame.at) : frame.length;
}

void stack_builder_scope_end(struct stack_builder *builder)
{
	free(builder->names.at);
	free(builder->reversed.at);
}

static bool start_frame(struct stack_builder *builder)
{
	if (builder->count == FRAMES_MAX)
		return false;
	if (builder->count++)
		text_add(&builder->names, ";", 1);
	return true;
}

void stack_add_name(struct stack_builder *builder, const char *name, size_t length)
{
	length = strnlen(name, MIN(length, FRAME_NAME_MAX));
	if (!length || !start_frame(builder))
		return;
	text_add(&builder->names, name, length);

	char *end = builder->names.at + builder->names.count;

	/* No kernel function has a semicolon in its name, but a damaged file may. */
	for (char *at = end - length; (at = memchr(at, ';', end - at));)
		*at = ':';
}

void stack_add_address(struct stack_builder *builder, uint64_t address)
{
	if (start_frame(builder))
		text_printf(&builder->names, "0x%" PRIx64, address);
}

const char *stack_finish(struct stack_builder *builder, struct name_cache *names)
{
	struct frame_name rest = { builder->names.at, builder->names.count }, frame;

	builder->reversed.count = 0;
	while (stack_pop(&rest, &frame)) {
		text_add(&builder->reversed, frame.at, frame.length);
		if (rest.length)
			text_add(&builder->reversed, ";", 1);
	}
	builder->names.count = builder->count = 0;
	return name_cache_intern(names, builder->reversed.at, builder->reversed.count);
}

enum stack_place ring_stack_place(const char *name)
{
	/* A user stack can stand between an event and its kernel stack, and has none of its own. */
	if (!name || text_equal(name, "user_stack"))
		return STACK_OWN;
	return event_is_kernel_stack(name) ? STACK_OF_EARLIER : STACK_MAY_FOLLOW;
}

void batch_end_ring_record(struct batch *batch, const struct event *origin, const char *name,
			   enum stack_place place, uintptr_t instance, const char *frames)
{
	struct record_end *end = &batch_add(batch, origin, EVENT_RECORD_END)->record_end;

	end->place = place;
	if (place == STACK_OWN) {
		end->own = (struct stack_trace){ NULL };
		return;
	}
	end->name = name;
	end->frames = frames;
	end->instance = instance;
}

void batch_end_sample(struct batch *batch, const struct event *origin,
		      const struct stack_trace *stack)
{
	batch_add(batch, origin, EVENT_RECORD_END)->record_end =
		(struct record_end){ .own = *stack, .place = STACK_OWN };
}

bool event_is_cpu_sample(const char *name)
{
	/* hiperf's names start with "hw-" and "sw-". */
	static const char *const clocks[] = {
		"cpu-clock",  "task-clock", "cycles",	     "cpu-cycles",   "cpu_cycles",
		"ref-cycles", "bus-cycles", "hw-cpu-cycles", "sw-cpu-clock", "sw-task-clock",
	};

	/* A PMU's name may precede the event's, and terms and modifiers may follow it. */
	for (const char *part = name; part && *part; part += strspn(part, "/:,")) {
		size_t length = strcspn(part, "/:,");

		for (size_t i = 0; i < COUNT_OF(clocks); i++) {
			if (strlen(clocks[i]) == length && text_after(part, clocks[i]))
				return true;
		}
		part += length;
	}
	return false;
}

const struct tracepoint kernel_stack = { "ftrace", KERNEL_STACK, NO_FIELDS };
