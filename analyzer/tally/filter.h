/* A query's --where conditions, as they stand during one pass. */
#ifndef ANALYZER_TALLY_FILTER_H
#define ANALYZER_TALLY_FILTER_H

#include "analyzer/tally/query.h"
#include "util/memo.h"

struct filtered_key {
	unsigned int key;
	struct memo verdicts; /* what the conditions on this key make of a value */
};

struct filter {
	const struct query *query;
	VECTOR(struct filtered_key) keys;
	bool *matched; /* by condition: it has matched something */
	struct map descendants; /* of (condition, pid), for --follow-forks */
};

void filter_init(struct filter *filter, const struct query *query);
void filter_deinit(struct filter *filter);

/* Whether the conditions on KEY let VALUE through. */
bool filter_judge(struct filter *filter, unsigned int key, key_value value);

/* KEYS has all of the analysis's keys. Conditions on a key outside APPLIES are passed over. */
ALWAYS_INLINE bool filter_keeps(struct filter *filter, const key_value *keys, key_mask applies)
{
	bool keeps = true;

	/* It goes on after a refusal, because every condition has to learn whether it matches. */
	for (size_t i = 0; i < filter->keys.count; i++) {
		struct filtered_key *each = &filter->keys.at[i];

		if (applies & KEY_BIT(each->key))
			keeps &= MEMO(&each->verdicts, keys[each->key],
				      filter_judge(filter, each->key, keys[each->key]));
	}
	return keeps;
}

/* Whether filter_report() has nothing to say any more. */
bool filter_has_matched(const struct filter *filter);
/* From now on, a condition on `pid` that matches PARENT matches CHILD. */
void filter_follow_fork(struct filter *filter, int32_t parent, int32_t child);
/* Warns of each condition that matched nothing, which is most often a typing mistake. */
void filter_report(const struct filter *filter, struct notes *warnings);

#endif
