#include "formats/input/programs/symfs.h"

#include <inttypes.h>

void stack_add_user_frame(struct stack_builder *builder, struct symfs *symfs UNUSED,
			  const struct user_frame *frame)
{
	const char *slash = strrchr(frame->program.path, '/');
	SCOPED(free)
	char *place = xasprintf("%.255s+0x%" PRIx64, slash ? slash + 1 : frame->program.path,
				frame->offset);

	stack_add_name(builder, place, strlen(place));
}
