/*
 * The keys `stack`, `caller`, `symbol` and `callchain`. A table puts STACK_KEYS() among its keys,
 * and a handler then reads the stack of the event at hand from its context. The pass keeps that up
 * while one of the keys is used.
 */
#ifndef ANALYZER_MACHINE_STACKS_H
#define ANALYZER_MACHINE_STACKS_H

#include "analyzer/declare/analysis.h"

/* For a table's enum of keys: FIRST, and room for the other three. */
#define STACK_KEY_PLACES(first) first, first##_LAST = (first) + 3
#define STACK_KEY_BITS(first) ((key_mask)0xf << (first))

/* WHEN ends the help: "where the wait began". */
/* clang-format off */
#define STACK_KEYS(first, when)                                                                \
	[first] = { "stack", KEY_TEXT, "the kernel's frames " when ", outermost first",        \
		    .is_costly = true, .stack_need = NEEDS_KERNEL_STACK, .has_frames = true }, \
	{ "caller", KEY_TEXT,                                                                  \
	  "the innermost of them that is not tracing, locking or other plumbing",              \
	  .is_costly = true, .stack_need = NEEDS_KERNEL_STACK },                               \
	{ "symbol", KEY_TEXT, "the innermost function, in the kernel or in user space",        \
	  .is_costly = true, .stack_need = NEEDS_SYMBOLS },                                    \
	{ "callchain", KEY_TEXT, "the user frames and then the kernel's, outermost first",     \
	  .is_costly = true, .stack_need = NEEDS_SYMBOLS, .has_frames = true }
/* clang-format on */

/* Its texts are interned, and NULL where unknown. */
struct current_stack {
	const char *frames, *caller;
	/* Unless the pass NEEDS_SYMBOLS, these know only the kernel's frames. */
	const char *symbol, *callchain;
	const char *user_symbol; /* the innermost frame in user space */
	/* A copy that lasts as long as the pass, for any thread. NULL if there is no stack. */
	const struct current_stack *kept;
};

/* Sets the four keys that start at FIRST. STACK may be NULL. */
static inline void set_stack_keys(key_value *first, const struct current_stack *stack)
{
	if (!stack || !stack->kept) {
		first[0] = first[1] = first[2] = first[3] = KEY_UNKNOWN;
		return;
	}
	first[0] = key_text(stack->frames);
	first[1] = key_text(stack->caller);
	first[2] = key_text(stack->symbol);
	first[3] = key_text(stack->callchain);
}

/* Works out the keys once for each distinct stack. */
struct stack_tracker {
	struct current_stack current;

	const struct settings *settings;
	const struct recording *recording;
	struct map known; /* from a struct stack_trace to a struct current_stack *, which it owns */
	struct map callers; /* from the kernel's frames */
	size_t without_symbols; /* how many of those have an address among them */
	bool has_unnamed_sample; /* in the kernel, with no call graph */
};

extern const struct option_set stack_options; /* Every table with these keys takes them. */
extern const struct subscription stack_tracker_events[];

void stack_tracker_init(struct stack_tracker *tracker, const struct settings *settings,
			const struct recording *recording);
void stack_tracker_deinit(struct stack_tracker *tracker);
/* Makes TRACE the current stack. */
void stack_tracker_take(struct stack_tracker *tracker, const struct stack_trace *trace);
/* Says why keys are empty. That there are no stacks at all matters only for the needs in ASKED. */
void stack_tracker_report(const struct stack_tracker *tracker, unsigned int asked,
			  struct notes *warnings);

/* The stack_need bits of the keys USED of ANALYSIS. */
unsigned int keys_stack_needs(const struct analysis *analysis, key_mask used);

#endif
