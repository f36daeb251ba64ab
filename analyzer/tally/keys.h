/* Keys as they are shown, and ordered. */
#ifndef ANALYZER_TALLY_KEYS_H
#define ANALYZER_TALLY_KEYS_H

#include "analyzer/tally/key_cell.h"
#include "analyzer/tally/query.h"

/* The key in the query's column INDEX. */
static inline const struct key *shown_key(const struct query *query, size_t index)
{
	return query_key(query, query->keys[index]);
}

/* Picks the query's key columns out of all of an analysis's keys. */
static inline void keys_pick(const struct query *query, const key_value *all, key_value *shown)
{
	for (size_t i = 0; i < query->key_count; i++)
		shown[i] = all[query->keys[i]];
}

static inline int key_compare(const struct key *key, key_value a, key_value b)
{
	struct cell left = key_cell(key, a), right = key_cell(key, b);

	return a == b ? 0
		      : cell_compare(&left, &right,
				     key->type == KEY_FIELD ? COLUMN_TEXT : COLUMN_ID);
}

/* A and B hold the query's key columns. */
static inline int keys_compare(const struct query *query, const key_value *a, const key_value *b)
{
	int order = 0;

	for (size_t i = 0; i < query->key_count && !order; i++)
		order = key_compare(shown_key(query, i), a[i], b[i]);
	return order;
}

#endif
