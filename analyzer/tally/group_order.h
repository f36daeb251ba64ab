/* A finished tally's groups, in the order of their keys. A group's place there is its rank. */
#ifndef ANALYZER_TALLY_GROUP_ORDER_H
#define ANALYZER_TALLY_GROUP_ORDER_H

#include "analyzer/tally/query.h"

/* All cells with the same keys. */
struct group {
	/* The cell that was used last, and the part of the window that it covers. */
	int64_t *open, open_start, open_end;
	int64_t first, last; /* the first and the last bucket that it has a cell in */
	uint32_t number; /* in the log */
	uint32_t cell_count; /* at least; a late stretch may have filled holes that this misses */
};

/* Free `keys` and `ranks`. */
struct group_order {
	key_value *keys; /* those of each group, one after the other */
	size_t count;
	uint32_t *ranks; /* by a group's number */
};

/* GROUPS is a map from the query's key columns to a struct group. */
struct group_order groups_in_order(const struct map *groups, const struct query *query);

#endif
