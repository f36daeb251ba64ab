#include "analyzer/tally/dropped_counts.h"

#include <inttypes.h>

#include "util/text.h"

void warn_of_dropped(const struct context *context, const struct dropped_count *counts)
{
	SCOPED(free) struct text list = { 0 };

	/* What an export keeps from outside its window lacks its other half by design. */
	if (context->recording->cutting.end)
		return;
	for (const struct dropped_count *each = counts; each->noun; each++) {
		if (each->count)
			text_list(&list, "%" PRIu64 " %s%s %s", each->count, each->noun,
				  plural(each->count), each->why);
	}
	if (list.count)
		notes_add(context->warnings, "left out %s", list.at);
}
