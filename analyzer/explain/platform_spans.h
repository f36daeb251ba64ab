/* The spans by which a platform marks what a user waits for. */
#ifndef ANALYZER_EXPLAIN_PLATFORM_SPANS_H
#define ANALYZER_EXPLAIN_PLATFORM_SPANS_H

#include "analyzer/explain/stall.h"

struct platform_span {
	const char *prefix; /* of its name */
	const char *what; /* as in "That is ..." */
	int64_t slow; /* A user notices one that is longer. */
	bool names_package; /* The rest of its name is an app, whose main thread is followed. */
};

/* NULL unless STALL is such a span. */
const struct platform_span *platform_span_of(const struct stall *stall);

#endif
