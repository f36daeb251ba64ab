/*
 * Where an analysis puts what it finds. The feed passes that on to each tally that wants it.
 * KEYS always has a value for each of the analysis's keys.
 */
#ifndef ANALYZER_TALLY_FEED_H
#define ANALYZER_TALLY_FEED_H

#include "analyzer/tally/takers.h"

struct feed {
	const struct analysis *analysis;
	VECTOR(struct tally *) tallies;
	struct takers takers[MEASURES_MAX];
	struct error **failure;
	struct time_ranges gaps; /* those that concern the analysis */
	VECTOR(int64_t) lost_before; /* for each of them, the length of all earlier ones */
};

/* The feed does not own TALLY. */
void feed_add_tally(struct feed *feed, struct tally *tally);
void feed_deinit(struct feed *feed);
/* After the last of what it gets, and before its tallies finish. */
void feed_flush(struct feed *feed);
/* From now on, the first failure of the feed or of its tallies goes to *FAILURE. */
void feed_send_failures(struct feed *feed, struct error **failure);

static inline bool feed_takes(const struct feed *feed, unsigned int measure)
{
	return feed->takers[measure].take;
}

static inline void feed_stretch(struct feed *feed, unsigned int measure, const key_value *keys,
				int64_t start, int64_t end)
{
	if (feed_takes(feed, measure))
		feed->takers[measure].take(&feed->takers[measure], keys, start, end, end - start);
}

static inline void feed_point(struct feed *feed, unsigned int measure, const key_value *keys,
			      int64_t time, int64_t amount)
{
	if (feed_takes(feed, measure))
		feed->takers[measure].take(&feed->takers[measure], keys, time, time, amount);
}

void feed_to_tallies(struct feed *feed, unsigned int measure, const key_value *keys,
		     const struct stretch *stretch);

/*
 * Some stretches come in parts, such as a span's self time between its children. This adds the
 * time of one part, and does not count a stretch.
 */
static inline void feed_part(struct feed *feed, unsigned int measure, const key_value *keys,
			     int64_t start, int64_t end, int64_t whole_length)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, whole_length, ADDS_TIME });
}

/* Counts a stretch whose time feed_part() has added already. */
static inline void feed_whole(struct feed *feed, unsigned int measure, const key_value *keys,
			      int64_t start, int64_t end, int64_t whole_length)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, whole_length, ENDS_HERE });
}

/* A stretch that counts in ROLES as far as it was seen, although it was still going on at END. */
static inline void feed_cut(struct feed *feed, unsigned int measure, const key_value *keys,
			    int64_t start, int64_t end, unsigned int roles)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, end - start, roles | IS_UNFINISHED });
}

/*
 * A stretch that is left out of the table, because a gap lies between its begin and its END, or its
 * real end is known to come later. Queries that take unfinished stretches get its least length.
 */
void feed_unfinished(struct feed *feed, unsigned int measure, const key_value *keys, int64_t start,
		     int64_t end);
/*
 * The same for one that has had no end by NOW. If there is a gap in it, the end may have been lost.
 * So a list of stalls, which must not overstate, has it only up to that gap.
 */
void feed_unended(struct feed *feed, unsigned int measure, const key_value *keys, int64_t start,
		  int64_t now);
/* The same for one that is known to be over by NOW. Unless its end was lost, it gives nothing. */
void feed_lost_end(struct feed *feed, unsigned int measure, const key_value *keys, int64_t start,
		   int64_t now);
/* The time from START to END, less any gap in it. */
int64_t feed_least_length(const struct feed *feed, int64_t start, int64_t end);
/* Gaps come in the order of their starts. */
void feed_gap(struct feed *feed, int64_t start, int64_t end);

static inline void feed_wide_level(struct feed *feed, unsigned int measure, const key_value *keys,
				   int64_t start, int64_t end, struct int128 level)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, end - start, ADDS_TIME, level });
}

static inline void feed_level(struct feed *feed, unsigned int measure, const key_value *keys,
			      int64_t start, int64_t end, int64_t level)
{
	feed_wide_level(feed, measure, keys, start, end, int128_of(level));
}

/* A part of a stretch in which something flows at RATE for each second. */
static inline void feed_flow(struct feed *feed, unsigned int measure, const key_value *keys,
			     int64_t start, int64_t end, int64_t whole_length, int64_t rate)
{
	feed_to_tallies(feed, measure, keys,
			&(struct stretch){ start, end, whole_length, ADDS_TIME, int128_of(rate) });
}

/* A sample of a level counts for its extremes, however briefly the level then holds. */
void feed_sample(struct feed *feed, unsigned int measure, const key_value *keys, int64_t time,
		 struct int128 sample);

/* Whether the user asked for one of its tables, and so wants to know why that is empty. */
bool feed_is_asked_for(const struct feed *feed);
/* Moves the window's start back to TIME, unless the user set it. */
void feed_reach_back(struct feed *feed, int64_t time);
/* The recording cannot tell this measure: its values are empty, and not 0. */
void feed_unavailable(struct feed *feed, unsigned int measure);
/* Whether the time from START to before END crosses no edge of a bucket or window in any tally. */
bool feed_same_bucket(const struct feed *feed, int64_t start, int64_t end);
/* Rounds LENGTH down to just above the highest --longer-than that it exceeds, or to 0. */
int64_t feed_length_class(const struct feed *feed, int64_t length);
/* Takes over ERROR, and ends the pass with it. */
void feed_fail(struct feed *feed, struct error *error);
/*
 * OPEN is how many of WHAT ("spans") have begun and not ended. If that has reached the limit, this
 * ends the pass with an error and returns true.
 */
bool feed_is_full(struct feed *feed, size_t open, const char *what);

#endif
