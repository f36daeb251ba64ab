/*
 * Reads a finished cell log a bucket at a time. It merges the log's runs, adds up all entries of
 * one group and bucket, and gives the groups in the order that the caller chose.
 */
#ifndef ANALYZER_TALLY_CELL_MERGE_H
#define ANALYZER_TALLY_CELL_MERGE_H

#include "analyzer/tally/cell_log.h"

/* A bucket with something in it. */
struct merged_bucket {
	int64_t number;
	int64_t lost;
	uint32_t *ranks; /* of the groups that have a cell, from the lowest */
	size_t count;
	int64_t *cells; /* by rank; those of the other groups are empty */
	size_t cell_words;
};

static inline int64_t *merged_cell(const struct merged_bucket *bucket, uint32_t rank)
{
	return bucket->cells + rank * bucket->cell_words;
}

struct merge_plan {
	const struct cell_log *log;
	int64_t interval;
	/* This bucket has no length, so what it holds goes to the one before. */
	int64_t folded_bucket;
	const uint32_t *ranks; /* for each group's number, its place in the order, from 0 */
	size_t group_count;
};

struct cell_merge;

/* What PLAN points to must outlive the merge. */
struct cell_merge *cell_merge_create(const struct merge_plan *plan);
void cell_merge_destroy(struct cell_merge *merge);
DEFINE_SCOPED(cell_merge)

/* The next bucket, which holds until the next call. NULL at the end, and after a failure. */
const struct merged_bucket *cell_merge_next(struct cell_merge *merge);
/* Moves the cell of RANK, with its sketches, out of the bucket at hand. */
void cell_merge_take(struct cell_merge *merge, uint32_t rank, int64_t *to);
/* Hands over the failure, if there was one. */
struct error *cell_merge_error(struct cell_merge *merge) MUST_CHECK;

#endif
