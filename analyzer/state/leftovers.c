#include "analyzer/state/leftovers.h"

#include <inttypes.h>

#include "util/text.h"

void leftovers_warn(const struct context *context, const struct leftover *leftovers)
{
	SCOPED(free) struct text list = { 0 };

	for (const struct leftover *each = leftovers; each->noun; each++) {
		if (each->count)
			text_list(&list, "%" PRIu64 " %s%s %s", each->count, each->noun,
				  plural(each->count), each->why);
	}
	if (list.count)
		notes_add(context->warnings, "left out %s", list.at);
}
