/*
 * A stack trace is one interned text: the names of its functions, outermost first, with a
 * semicolon between them. A frame that has no symbol is its address, as "0xffffffc008010000",
 * or in user space its place in a file, as "libc.so.6+0x2724a".
 */
#ifndef FORMATS_EVENTS_STACK_H
#define FORMATS_EVENTS_STACK_H

#include "formats/events/batch.h"
#include "formats/events/tracepoint.h"
#include "util/text.h"

/* Of a deeper stack, the innermost frames are kept. */
#define FRAMES_MAX 256
/* The kernel's KSYM_NAME_LEN. */
#define FRAME_NAME_MAX 512

/* A function's name inside a stack's text. It does not end in a NUL. */
struct frame_name {
	const char *at;
	size_t length;
};

/* Takes the innermost frame off STACK, which starts as the whole text. False if none is left. */
bool stack_pop(struct frame_name *stack, struct frame_name *ret);

static inline struct frame_name stack_whole(const char *frames)
{
	return (struct frame_name){ frames, strlen(frames) };
}

/* Whether FRAME is an address in place of a name. */
static inline bool frame_is_address(struct frame_name frame)
{
	return frame.length > 2 && frame.at[0] == '0' && frame.at[1] == 'x';
}

/* The length of FRAME without what the compiler appends to a copy, such as ".constprop.0". */
size_t frame_bare_length(struct frame_name frame);

/* Puts a stack's text together from the inside out, as recordings list it. Starts zeroed. */
struct stack_builder {
	struct text names; /* innermost first */
	struct text reversed;
	size_t count;
};

void stack_builder_scope_end(struct stack_builder *builder);
void stack_add_name(struct stack_builder *builder, const char *name, size_t length);
void stack_add_address(struct stack_builder *builder, uint64_t address);
/* The stack, or NULL if it has no frame. The builder is then empty again. */
const char *stack_finish(struct stack_builder *builder, struct name_cache *names);

/* Ends the events of a record of the kernel's ring buffer. FRAMES is a kernel_stack record's. */
void batch_end_ring_record(struct batch *batch, const struct event *origin, const char *name,
			   enum stack_place place, uintptr_t instance, const char *frames);
/* The PLACE for a record of the event NAME, which may be NULL. */
enum stack_place ring_stack_place(const char *name);
/* Ends the events of a sample that carries its own stack. */
void batch_end_sample(struct batch *batch, const struct event *origin,
		      const struct stack_trace *stack);

/* Whether perf's event NAME, such as "cpu_core/cycles/P", samples what a CPU spends its time on. */
bool event_is_cpu_sample(const char *name);

static inline bool stack_traces_equal(const struct stack_trace *a, const struct stack_trace *b)
{
	return a->frames == b->frames && a->user_frames == b->user_frames &&
	       a->sampled == b->sampled && a->is_sampled_in_user == b->is_sampled_in_user &&
	       a->is_cpu_sample == b->is_cpu_sample;
}

#define KERNEL_STACK "kernel_stack"
/* It has no fields, and only shows that there are stacks. */
extern const struct tracepoint kernel_stack;

/* Whether records of the event NAME hold the stack of an earlier record. */
static inline bool event_is_kernel_stack(const char *name)
{
	return name && text_equal(name, KERNEL_STACK);
}

#endif
