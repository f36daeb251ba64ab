/* What the command line asks for. */
#ifndef TOOLS_RECORD_WISHES_H
#define TOOLS_RECORD_WISHES_H

#include "tools/record/plan.h"
#include "tools/record/trigger.h"

struct wishes {
	struct plan plan;
	const char *output, *temp_folder;
	int64_t duration; /* 0: no limit */
	char **command; /* may be NULL */
	unsigned int buffer_kb;

	/* For a flight recorder. */
	int64_t last; /* 0 if it is none */
	int64_t max_size, captures;
	struct triggers triggers;
};

static inline bool goes_to_stdout(const struct wishes *wishes)
{
	return text_equal(wishes->output, "-") || text_equal(wishes->output, "/dev/stdout");
}

#endif
