/*
 * Names frames in user space, from the files under the folder of --symfs. No other file is opened,
 * and none before a frame lies in it.
 */
#ifndef FORMATS_INPUT_PROGRAMS_SYMFS_H
#define FORMATS_INPUT_PROGRAMS_SYMFS_H

#include "formats/events/stack.h"
#include "formats/input/programs/program.h"

struct symfs;

/* With no FOLDER it only notes which files would be needed. NAMES must outlive it. */
struct error *symfs_create(const char *folder, struct names *names, struct symfs **ret) MUST_CHECK;
void symfs_destroy(struct symfs *symfs);
DEFINE_SCOPED(symfs)
/* Says which files were needed and could not be used, or could not be checked. */
void symfs_report(const struct symfs *symfs, struct notes *warnings);

struct user_frame {
	struct program program;
	uint64_t offset; /* in the file */
	bool is_return; /* It follows a call, which may be the last instruction of its function. */
};

/* Adds the frame's function, or else "FILE+0xOFFSET". SYMFS may be NULL. Any thread may call it. */
void stack_add_user_frame(struct stack_builder *builder, struct symfs *symfs,
			  const struct user_frame *frame);
/* NAME, demangled if it can be, and interned. */
const char *function_name_shown(struct names *names, const char *name);

#endif
