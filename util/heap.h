/* A binary heap in an array that the caller owns. The first item is at index 0. */
#ifndef UTIL_HEAP_H
#define UTIL_HEAP_H

#include "util/memory.h"

/*
 * Defines the functions below for items of TYPE. PRECEDES(a, b) takes two items, and says whether
 * a comes before b. This is a macro so that the merges, which run for every event, get it inlined.
 *
 *   NAME_push(heap, count, item)         adds ITEM to COUNT items; the array needs room for it
 *   NAME_replace_top(heap, count, item)  removes the first of COUNT items, and adds ITEM
 *   NAME_pop(heap, count)                removes the first of COUNT items, which leaves COUNT - 1
 *   NAME_build(heap, count)              makes a heap of COUNT items that are in any order
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_HEAP(name, type, precedes)                                                          \
	UNUSED static inline void name##_sift_down(type *heap, size_t count, size_t at, type item) \
	{                                                                                          \
		size_t child = 2 * at + 1;                                                         \
                                                                                                   \
		for (; child + 1 < count; at = child, child = 2 * at + 1) {                        \
			child += precedes(heap[child + 1], heap[child]);                           \
			if (!precedes(heap[child], item)) {                                        \
				heap[at] = item;                                                   \
				return;                                                            \
			}                                                                          \
			heap[at] = heap[child];                                                    \
		}                                                                                  \
		if (child < count && precedes(heap[child], item)) {                                \
			heap[at] = heap[child];                                                    \
			at = child;                                                                \
		}                                                                                  \
		heap[at] = item;                                                                   \
	}                                                                                          \
	UNUSED static inline void name##_push(type *heap, size_t count, type item)                 \
	{                                                                                          \
		size_t at = count;                                                                 \
                                                                                                   \
		for (; at && precedes(item, heap[(at - 1) / 2]); at = (at - 1) / 2)                \
			heap[at] = heap[(at - 1) / 2];                                             \
		heap[at] = item;                                                                   \
	}                                                                                          \
	UNUSED static inline void name##_replace_top(type *heap, size_t count, type item)          \
	{                                                                                          \
		name##_sift_down(heap, count, 0, item);                                            \
	}                                                                                          \
	UNUSED static inline void name##_pop(type *heap, size_t count)                             \
	{                                                                                          \
		name##_sift_down(heap, count - 1, 0, heap[count - 1]);                             \
	}                                                                                          \
	UNUSED static inline void name##_build(type *heap, size_t count)                           \
	{                                                                                          \
		for (size_t at = count / 2; at--;)                                                 \
			name##_sift_down(heap, count, at, heap[at]);                               \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
