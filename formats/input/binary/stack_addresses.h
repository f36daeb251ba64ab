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
/* Adds the frames of a kernel_stack record, which is all of RECORD. */
void stack_add_record(struct stack_builder *builder, const struct payload_reader *reader,
		      const struct stack_layout *layout, struct cursor record);
/* Names ADDRESS by the recording's symbols, or else by those GIVEN. Either may be NULL. */
void stack_add_kernel_address(struct stack_builder *builder, struct schema *schema,
			      const struct symbols *given, uint64_t address);

#endif
