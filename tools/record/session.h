/* One recording, from setting up tracefs to the finished file. */
#ifndef TOOLS_RECORD_SESSION_H
#define TOOLS_RECORD_SESSION_H

#include "tools/record/plan.h"

struct wishes {
	struct plan plan;
	const char *output, *temp_folder;
	int64_t duration; /* 0: no limit */
	char **command; /* may be NULL */
	unsigned int buffer_kb;
};

/* Prints its own errors, and returns the program's exit status. */
int session_run(struct wishes *wishes);

#endif
