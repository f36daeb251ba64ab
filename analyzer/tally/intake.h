/*
 * How stretches, points, samples and gaps get into a tally. KEYS has all of the analysis's keys,
 * and MEASURE is one that the query wants. If that has a filter, the caller asks tally_keeps()
 * first.
 */
#ifndef ANALYZER_TALLY_INTAKE_H
#define ANALYZER_TALLY_INTAKE_H

#include "analyzer/tally/tally.h"

static inline bool tally_keeps(struct tally *tally, unsigned int measure, const key_value *keys)
{
	return !tally->filter.keys.count ||
	       filter_keeps(&tally->filter, keys,
			    tally->query->analysis->measures[measure].unexplained_keys ?: ALL_KEYS);
}

/* These two give the group that KEYS have in a plain tally, if it has one. */
const struct group *tally_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
				  int64_t start, int64_t end);
const struct group *tally_point(struct tally *tally, unsigned int measure, const key_value *keys,
				int64_t time, int64_t amount);
/* Also a part of a stretch, or one that is unfinished. */
void tally_any_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
		       const struct stretch *stretch);
void tally_sample(struct tally *tally, unsigned int measure, const key_value *keys, int64_t time,
		  struct int128 sample);
/* Whole stretches or points that all lie in the cell at TIME, which has no sketch for them. */
void tally_add_amounts(struct tally *tally, unsigned int measure, const key_value *keys,
		       int64_t time, const struct amounts *amounts);

/* Gaps come in the order of their starts. */
void tally_gap(struct tally *tally, int64_t start, int64_t end);
/* Puts time into the column of lost time, and does nothing else that a gap does. */
void tally_add_lost_time(struct tally *tally, int64_t start, int64_t end);

#endif
