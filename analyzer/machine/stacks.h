/*
 * The keys `stack` and `caller`. A table puts STACK_KEYS() among its keys, and a handler then reads
 * the stack of the event at hand from its context. The pass keeps that up while either key is used.
 */
#ifndef ANALYZER_MACHINE_STACKS_H
#define ANALYZER_MACHINE_STACKS_H

#include "analyzer/declare/analysis.h"

/* STACK and CALLER are their places. WHEN ends the help: "where the wait began". */
#define STACK_KEYS(stack, caller, when)                                                      \
	[stack] = { "stack",                                                                 \
		    KEY_TEXT,                                                                \
		    "the kernel's frames " when ", outermost first",                         \
		    .is_costly = true,                                                       \
		    .needs_stack = true,                                                     \
		    .has_frames = true },                                                    \
	[caller] = { "caller", KEY_TEXT,                                                     \
		     "the innermost of them that is not tracing, locking or other plumbing", \
		     .is_costly = true, .needs_stack = true }

struct current_stack {
	const char *frames, *caller; /* NULL where unknown */

	const struct settings *settings;
	const struct recording *recording;
	struct map callers; /* of the stacks so far */
	size_t without_symbols; /* how many of those have an address among their frames */
};

extern const struct option_set stack_options; /* Every table with these keys takes them. */
extern const struct subscription current_stack_events[];

void current_stack_init(struct current_stack *stack, const struct settings *settings,
			const struct recording *recording);
void current_stack_deinit(struct current_stack *stack);
/* Says why the keys are empty. That there are no stacks at all matters only if the user WAS_ASKING.
 */
void current_stack_report(const struct current_stack *stack, bool was_asking,
			  struct notes *warnings);

/* Whether one of the keys USED of ANALYSIS comes from a stack. */
bool keys_need_stack(const struct analysis *analysis, key_mask used);

#endif
