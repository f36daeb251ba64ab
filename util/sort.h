/* A stable merge sort, for items that are nearly in order already. */
#ifndef UTIL_SORT_H
#define UTIL_SORT_H

#include "util/memory.h"

/* Working memory for the functions below. Starts zeroed; free `at`. */
struct sort_scratch {
	char *at;
	size_t count, capacity;
};

/*
 * Defines these functions for items of TYPE. PRECEDES(a, b) takes two pointers to items. Unlike
 * qsort(), they have it inlined, and their work follows the disorder.
 *
 *   NAME_merge(start, middle, end, scratch)  merges the sorted runs before and after MIDDLE
 *   NAME_sort(items, count, scratch)
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_SORT(name, type, precedes)                                                        \
	UNUSED static inline void name##_merge(type *start, type *middle, const type *end,       \
					       struct sort_scratch *scratch)                     \
	{                                                                                        \
		type *to = middle;                                                               \
                                                                                                 \
		while (middle < end && to > start && precedes(middle, to - 1))                   \
			to--;                                                                    \
		if (to == middle)                                                                \
			return;                                                                  \
                                                                                                 \
		size_t size = (middle - to) * sizeof(type);                                      \
                                                                                                 \
		VECTOR_RESERVE(scratch, size);                                                   \
                                                                                                 \
		type *early = memcpy(scratch->at, to, size), *early_end = early + (middle - to); \
                                                                                                 \
		while (early < early_end)                                                        \
			*to++ = middle < end && precedes(middle, early) ? *middle++ : *early++;  \
	}                                                                                        \
	/* Gives the end of the sorted run that it makes from START, of at least LEAST items. */ \
	UNUSED static type *name##_run(type *start, type *end, size_t least,                     \
				       struct sort_scratch *scratch)                             \
	{                                                                                        \
		type *middle = start + 1;                                                        \
                                                                                                 \
		while (middle < end && !precedes(middle, middle - 1))                            \
			middle++;                                                                \
		while (middle < end && (size_t)(middle - start) < least) {                       \
			type *later_end = name##_run(middle, end, middle - start, scratch);      \
                                                                                                 \
			name##_merge(start, middle, later_end, scratch);                         \
			middle = later_end;                                                      \
		}                                                                                \
		return middle;                                                                   \
	}                                                                                        \
	UNUSED static inline void name##_sort(type *items, size_t count,                         \
					      struct sort_scratch *scratch)                      \
	{                                                                                        \
		if (count)                                                                       \
			name##_run(items, items + count, count, scratch);                        \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
