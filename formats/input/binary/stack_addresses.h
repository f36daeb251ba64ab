/* Names the frames of a stack that a binary record holds as addresses. */
#ifndef FORMATS_INPUT_BINARY_STACK_ADDRESSES_H
#define FORMATS_INPUT_BINARY_STACK_ADDRESSES_H

#include "formats/events/stack.h"
#include "formats/input/binary/payload.h"
#include "util/bytes.h"

/* Where the records of ftrace's kernel_stack keep their frames. */
struct stack_layout {
	struct field size, caller;
};

/* For the caller to free. */
struct stack_layout *stack_layout_create(struct schema *schema, unsigned int id);

/*
 * A recording has the same few stacks over and over, so one thread keeps the names of the latest by
 * their addresses. It starts zeroed; declare it SCOPED(stack_namer).
 */
struct stack_namer {
	struct stack_builder builder;
	uint64_t addresses[FRAMES_MAX]; /* of the stack at hand, innermost first */
	size_t count;
	struct named_stack *known;
};

void stack_namer_scope_end(struct stack_namer *namer);
/* Takes the addresses at hand. SCHEMA and GIVEN are as below, and the same in each call. */
const char *stack_of_addresses(struct stack_namer *namer, struct name_cache *names,
			       struct schema *schema, const struct symbols *given);
/* The frames of a kernel_stack record, which is all of RECORD. */
const char *stack_of_record(struct stack_namer *namer, struct payload_reader *reader,
			    const struct stack_layout *layout, struct cursor record);
/* Names ADDRESS by the recording's symbols, or else by those GIVEN. Either may be NULL. */
void stack_add_kernel_address(struct stack_builder *builder, struct schema *schema,
			      const struct symbols *given, uint64_t address);

#endif
