/*
 * Where an analysis puts what it finds. The feed passes that on to each tally that wants it.
 * KEYS always has a value for each of the analysis's keys.
 */
#ifndef ANALYZER_TALLY_FEED_H
#define ANALYZER_TALLY_FEED_H

#include "analyzer/tally/tally.h"

struct feed {
	const struct analysis *analysis;
	VECTOR(struct tally *)
	tallies, takers[MEASURES_MAX]; /* all, and those that want a measure */
	struct error **failure;
};

/* The feed does not own TALLY. */
void feed_add_tally(struct feed *feed, struct tally *tally);
void feed_deinit(struct feed *feed);

static inline bool feed_takes(const struct feed *feed, unsigned int measure)
{
	return feed->takers[measure].count;
}

ALWAYS_INLINE void feed_stretch(struct feed *feed, unsigned int measure, const key_value *keys,
				int64_t start, int64_t end)
{
	for (size_t i = 0; i < feed->takers[measure].count; i++)
		tally_stretch(feed->takers[measure].at[i], measure, keys, start, end);
}

ALWAYS_INLINE void feed_point(struct feed *feed, unsigned int measure, const key_value *keys,
			      int64_t time, int64_t amount)
{
	for (size_t i = 0; i < feed->takers[measure].count; i++)
		tally_point(feed->takers[measure].at[i], measure, keys, time, amount);
}

static inline void feed_to_tallies(struct feed *feed, unsigned int measure, const key_value *keys,
				   const struct stretch *stretch)
{
	for (size_t i = 0; i < feed->takers[measure].count; i++)
		tally_any_stretch(feed->takers[measure].at[i], measure, keys, stretch);
}

/* For a stretch that comes in parts: the time of one part, */
static inline void feed_part(struct feed *feed, unsigned int measure, const key_value *keys,
			     int64_t start, int64_t end, int64_t whole_length)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, whole_length, ADDS_TIME });
}

/* and the whole, which adds no time. */
static inline void feed_whole(struct feed *feed, unsigned int measure, const key_value *keys,
			      int64_t start, int64_t end, int64_t whole_length)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, whole_length, ENDS_HERE });
}

static inline void feed_level(struct feed *feed, unsigned int measure, const key_value *keys,
			      int64_t start, int64_t end, int64_t level)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, end - start, ADDS_TIME, level });
}

/* Moves the window's start back to TIME, unless the user set it. */
void feed_reach_back(struct feed *feed, int64_t time);
/* The recording cannot tell this measure: its values are empty, and not 0. */
void feed_unavailable(struct feed *feed, unsigned int measure);
/* Whether no tally tells apart any two moments from START to before END. */
bool feed_same_bucket(const struct feed *feed, int64_t start, int64_t end);
/* The least length that every --longer-than treats as it treats LENGTH. */
int64_t feed_length_class(const struct feed *feed, int64_t length);
/* Takes over ERROR, and ends the pass with it. */
void feed_fail(struct feed *feed, struct error *error);
/* Fails, and says so, if OPEN of WHAT ("spans") leave no room for one more. */
bool feed_is_full(struct feed *feed, size_t open, const char *what);

#endif
