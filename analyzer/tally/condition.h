/* One --where: how it is typed, and whether a key's value meets it. */
#ifndef ANALYZER_TALLY_CONDITION_H
#define ANALYZER_TALLY_CONDITION_H

#include "analyzer/declare/keys.h"
#include "util/error.h"
#include "util/int128.h"

struct interval {
	struct int128 low, high;
};

struct condition {
	unsigned int key;
	char *name, *match; /* as typed, on either side of the sign */
	const char *sign; /* "=", "!=", "<", "<=", ">" or ">=" */
	bool negated;
	bool is_bound; /* A key's bounds must all hold, whereas one of its matches is enough. */
	VECTOR(struct interval) numbers; /* none for a mere pattern */
};

/* Cuts TEXT up into a zeroed CONDITION, which needs condition_deinit() even after an error. */
struct error *condition_split(struct condition *condition, const char *text) MUST_CHECK;
/* Reads the match as its KEY takes it. */
struct error *condition_read_match(struct condition *condition, const struct key *key) MUST_CHECK;
void condition_deinit(struct condition *condition);

/* Whether VALUE is what the condition names, be that to keep it or to drop it. */
bool condition_matches(const struct condition *condition, const struct key *key, key_value value);

#endif
