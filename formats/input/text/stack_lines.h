/* Reads the stack trace that stands below a record's line, with a frame on each line. */
#ifndef FORMATS_INPUT_TEXT_STACK_LINES_H
#define FORMATS_INPUT_TEXT_STACK_LINES_H

#include "formats/events/stack.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/perf_frames.h"

enum frame_style {
	FRAMES_OF_FTRACE, /* "=> name", as the kernel and trace-cmd print them */
	FRAMES_OF_PERF, /* "address name+0x4c (object)" */
};

/* One thread's working memory. Set `names` and what `perf` asks for, and zero the rest. */
struct stack_lines {
	struct name_cache *names;
	struct perf_frames perf;
	struct stack_builder builder;
	char *beyond; /* what follows the block, for a stack that goes on there */
};

void stack_lines_deinit(struct stack_lines *reader);
/*
 * The stack in the next of LINES, which are a block of SOURCE and stay as they are. It is empty if
 * there is none, or if it is cut off inside a line.
 */
struct stack_trace stack_lines_read(struct stack_lines *reader, const struct lines *lines,
				    const struct source *source, enum frame_style style);

#endif
