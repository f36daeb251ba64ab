/* Ranges of time, and other vectors whose items have an `end` and are in its order. */
#ifndef UTIL_TIME_RANGES_H
#define UTIL_TIME_RANGES_H

#include <stdint.h>

#include "util/memory.h"

struct time_range {
	int64_t start, end;
};

/* Starts zeroed; free `at`. */
struct time_ranges {
	struct time_range *at;
	size_t count, capacity, cursor;
};

/* The index of the first item that ends after TIME, or the count. */
#define VECTOR_FIRST_ENDING_AFTER(vector, time) \
	COUNT_BEFORE((vector)->at, (vector)->count, item->end <= (time))

/*
 * The same for a vector with a `cursor`, in which it keeps that index. Most searches go on where
 * the last one ended, so it looks there first.
 */
#define VECTOR_SEEK(vector, time)                                                         \
	({                                                                                \
		size_t index_ = MIN((vector)->cursor, (vector)->count);                   \
		index_ += index_ < (vector)->count && (vector)->at[index_].end <= (time); \
		if ((index_ < (vector)->count && (vector)->at[index_].end <= (time)) ||   \
		    (index_ && (vector)->at[index_ - 1].end > (time)))                    \
			index_ = VECTOR_FIRST_ENDING_AFTER(vector, time);                 \
		(vector)->cursor = index_;                                                \
	})

/* Removes the items that ended by TIME. */
#define VECTOR_FORGET(vector, time)                                         \
	do {                                                                \
		size_t forgotten = VECTOR_FIRST_ENDING_AFTER(vector, time); \
		(vector)->count -= forgotten;                               \
		if (forgotten)                                              \
			memmove((vector)->at, (vector)->at + forgotten,     \
				(vector)->count * sizeof(*(vector)->at));   \
	} while (0)

/* Adds a range that starts no earlier than the others, and joins it to one that it touches. */
static inline void time_ranges_add(struct time_ranges *ranges, int64_t start, int64_t end)
{
	struct time_range *last = ranges->count ? &ranges->at[ranges->count - 1] : NULL;

	if (last && start <= last->end)
		last->end = MAX(last->end, end);
	else
		*VECTOR_PUSH(ranges) = (struct time_range){ start, end };
}

/* The first of RANGES that overlaps the time from START to END, or NULL. */
static inline const struct time_range *time_ranges_overlap(const struct time_ranges *ranges,
							   int64_t start, int64_t end)
{
	if (!ranges->count || ranges->at[ranges->count - 1].end <= start)
		return NULL;

	const struct time_range *first = &ranges->at[VECTOR_FIRST_ENDING_AFTER(ranges, start)];

	return first->start < end ? first : NULL;
}

#endif
