/*
 * The tallies that want one measure of an analysis. A report has a dozen of them.
 *
 * Most stretches have the keys of a recent one, and fall into the same cells. So they are only
 * added to a subtotal for those keys, which the tallies get later. That takes one lookup, however
 * many tallies and filters there are. A subtotal only adds to cells that its tallies have counted
 * already, so neither a result nor a limit depends on when they get it.
 */
#ifndef ANALYZER_TALLY_TAKERS_H
#define ANALYZER_TALLY_TAKERS_H

#include "analyzer/tally/intake.h"

#define SUBTOTAL_KEYS_MAX 8

struct takers;

/* A whole stretch, whose AMOUNT is its length, or a point, which ends where it starts. */
typedef void takers_intake(struct takers *takers, const key_value *keys, int64_t start, int64_t end,
			   int64_t amount);

/* Starts zeroed. It does not own the tallies. */
struct takers {
	takers_intake *take; /* NULL while there is no tally */
	struct tally **at;
	size_t count, capacity;
	unsigned int measure;
	bool is_point;
	uint8_t keys[SUBTOTAL_KEYS_MAX]; /* all that the tallies show or filter by */
	struct map subtotals; /* by those keys */
	uint64_t hits, misses; /* lately: those that went into a subtotal, and those that did not */
};

/* Before the first stretch or point. */
void takers_add(struct takers *takers, struct tally *tally, unsigned int measure);
/* Gives the tallies all subtotals, which they need before they finish. */
void takers_flush(struct takers *takers);
/* Leaves it empty. */
void takers_deinit(struct takers *takers);

#endif
