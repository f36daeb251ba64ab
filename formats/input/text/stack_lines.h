/* Reads the stack trace that stands below a record's line, with a frame on each line. */
#ifndef FORMATS_INPUT_TEXT_STACK_LINES_H
#define FORMATS_INPUT_TEXT_STACK_LINES_H

#include "formats/events/stack.h"
#include "formats/input/text/lines.h"

enum frame_style {
	FRAMES_OF_FTRACE, /* "=> name", as the kernel and trace-cmd print them */
	FRAMES_OF_PERF, /* "address name+0x4c (object)" */
};

/* One thread's working memory. Starts zeroed. */
struct stack_lines {
	struct stack_builder builder;
	char *beyond; /* what follows the block, for a stack that goes on there */
};

void stack_lines_deinit(struct stack_lines *reader);
/*
 * The stack in the next of LINES, which are a block of SOURCE and stay as they are. NULL if there
 * is none, or if it is cut off inside a line.
 */
const char *stack_lines_read(struct stack_lines *reader, const struct lines *lines,
			     const struct source *source, enum frame_style style,
			     struct name_cache *names);

#endif
