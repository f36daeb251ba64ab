/* Names frames in user space. */
#ifndef FORMATS_INPUT_PROGRAMS_SYMFS_H
#define FORMATS_INPUT_PROGRAMS_SYMFS_H

#include "formats/events/stack.h"
#include "formats/input/programs/program.h"

struct symfs;

struct user_frame {
	struct program program;
	uint64_t offset; /* in the file */
	bool is_return; /* It follows a call, which may be the last instruction of its function. */
};

/* Adds the frame's function, or else "FILE+0xOFFSET". SYMFS may be NULL. */
void stack_add_user_frame(struct stack_builder *builder, struct symfs *symfs,
			  const struct user_frame *frame);

#endif
