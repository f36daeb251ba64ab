/* The gate's result as JUnit's XML, which CI systems show as tests. */
#ifndef ANALYZER_GATE_JUNIT_H
#define ANALYZER_GATE_JUNIT_H

#include "analyzer/gate/show.h"

/* All text is raw. */
struct junit_case {
	const char *metric, *subject;
	char *finding; /* the list owns it */
	bool fails, is_skipped;
};

/* Starts zeroed; declare it SCOPED(junit_cases). */
struct junit_cases {
	struct junit_case *at;
	size_t count, capacity;
};

void junit_cases_scope_end(struct junit_cases *cases);
/* Each reason why the gate cannot decide is a further case, with an error. */
void junit_write(const struct showing *showing, const struct junit_cases *cases);

#endif
