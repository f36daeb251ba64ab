/* The frames that perf script prints: "ADDRESS NAME+0x4c (FILE)". */
#ifndef FORMATS_INPUT_TEXT_PERF_FRAMES_H
#define FORMATS_INPUT_TEXT_PERF_FRAMES_H

#include "formats/events/recording.h"
#include "formats/events/stack.h"
#include "formats/input/text/scan.h"

struct perf_frame {
	uint64_t address;
	struct scan name, file; /* either may be empty */
	bool is_inlined, is_kernel;
};

/* One thread's working memory for a sample's stack. Set the first four, and zero the rest. */
struct perf_frames {
	struct name_cache *names;
	const struct symbols *given_symbols; /* may be NULL */
	struct symfs *symfs; /* may be NULL */
	bool wants_symbols;

	struct stack_builder kernel, user;
	size_t depth; /* in the kernel, or in user space once that has begun */
	uint64_t last_address;
	bool is_in_user;
	struct text inlined; /* the name of the last user frame, if that was an inlined function */
	uint64_t inlined_address;
};

void perf_frames_deinit(struct perf_frames *frames);
/* Takes the next LINE of a call chain. False if it is none, or if no more frames are wanted. */
bool perf_frames_add(struct perf_frames *frames, struct scan line);
/* The call chain so far. The next line starts a new one. */
struct stack_trace perf_frames_finish(struct perf_frames *frames);
/* A sample with no call chain has its one frame at the end of its own line, of which BODY is the
 * rest. */
void perf_frames_read_own(struct perf_frames *frames, struct scan body, struct stack_trace *stack);

#endif
