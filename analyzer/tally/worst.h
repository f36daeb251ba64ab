/* The longest stretches, or highest samples, so far. Of two equal ones, the earlier one ranks as
 * worse. */
#ifndef ANALYZER_TALLY_WORST_H
#define ANALYZER_TALLY_WORST_H

#include "analyzer/tally/query.h"

struct usual_length;

struct worst_entry {
	int64_t start;
	struct int128 size; /* a length or a sample */
	int64_t seen_until; /* not 0 for an unfinished stretch, whose size is its least length */
	const struct query *query; /* It says how to compare the keys. */
	const struct usual_length *usual; /* NULL unless the query has subjects */
	key_value keys[KEYS_MAX]; /* the query's key columns */
};

/* A heap with the mildest entry first. Starts zeroed; free `at`. */
struct worst {
	struct worst_entry *at;
	size_t count, capacity;
	bool has_unfinished; /* once it is sorted */
};

/* KEYS has all of the analysis's keys. */
void worst_offer(struct worst *worst, const struct query *query, const key_value *keys,
		 int64_t start, struct int128 size, int64_t seen_until);
/* Puts the worst first. Nothing can be offered afterwards. */
void worst_sort(struct worst *worst);

#endif
