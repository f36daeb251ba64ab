/* A query's --where conditions, as they stand during one pass. */
#ifndef ANALYZER_TALLY_FILTER_H
#define ANALYZER_TALLY_FILTER_H

#include "analyzer/tally/query.h"

struct filter {
	const struct query *query;
	bool *matched; /* by condition: it has matched something */
	struct map descendants; /* of (condition, pid), for --follow-forks */
};

void filter_init(struct filter *filter, const struct query *query);
void filter_deinit(struct filter *filter);

/* KEYS has all of the analysis's keys. Conditions on a key outside APPLIES are passed over. */
bool filter_keeps(struct filter *filter, const key_value *keys, key_mask applies);
/* From now on, a condition on `pid` that matches PARENT matches CHILD. */
void filter_follow_fork(struct filter *filter, int32_t parent, int32_t child);
/* Warns of each condition that matched nothing, which is most often a typing mistake. */
void filter_report(const struct filter *filter, struct notes *warnings);

#endif
