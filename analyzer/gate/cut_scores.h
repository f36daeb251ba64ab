/* For change_points.c: scores the cuts of a series, in its real order or in a shuffled one. */
#ifndef ANALYZER_GATE_CUT_SCORES_H
#define ANALYZER_GATE_CUT_SCORES_H

#include "analyzer/gate/point_series.h"

enum target {
	SINGLE_CUTS,
	EPISODES,
};

struct item {
	int64_t value;
	size_t point;
};

/* A series with its values in rising order, which no shuffle changes. */
struct ordered {
	const struct point_series *series;
	struct item *items;
	size_t count;
	double score; /* its highest in the real order */
	size_t first_candidate, candidate_count;
};

/* The best cut of the places from `start` up to `end`. */
struct candidate {
	size_t start, end, cut;
	size_t undone; /* the second cut of an episode, or 0 */
	double score;
	int64_t beaten; /* in how many shuffles noise scored as high */
};

struct search {
	const size_t *builds;
	size_t points;
	size_t *places; /* the shuffle: for each point, where it stands */
	const struct ordered *ordered;
	double highest;
	double least_open; /* the lowest score of a candidate that may still be accepted */
	enum target target;
	bool keeps_candidates;
	VECTOR(struct candidate) candidates;

	/* Room to work in. */
	struct item *items;
	size_t *rank_at;
	double *values, *distances, *mean_ranks;
	struct node *tree;
	struct partial_sum *sums;
	double *highests; /* of a shuffle: for each series, that of it and the weaker ones */
};

void search_init(struct search *search, enum target target, const size_t *builds, size_t points);
void search_scope_end(struct search *search);
/* Raises `highest` to the best score of ORDERED, and with `keeps_candidates` adds to those. */
void search_series(struct search *search, const struct ordered *ordered);

/* Whether ITEMS of SERIES, which are in rising order, differ by enough for a cut to count. */
bool series_may_matter(const struct point_series *series, const struct item *items, size_t count);

#endif
