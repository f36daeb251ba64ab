/*
 * Allocation that cannot fail, scope-owned variables, and growable arrays.
 * Sizes that come from input are checked against a limit before they get here, so running out of
 * memory is not a case to recover from: it ends the program with a message and exit status 2.
 */
#ifndef UTIL_MEMORY_H
#define UTIL_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define EXIT_OUT_OF_MEMORY 2

/* Also for a library that could not allocate, whose failure must not pass for damaged input. */
void out_of_memory(void) __attribute__((noreturn));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* A zeroed object. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/*
 * SCOPED(free) char *p frees p at the end of its scope, and SCOPED(x) calls x_scope_end(&variable).
 * TAKE() hands a scoped pointer on.
 */
#define SCOPED(kind) __attribute__((cleanup(kind##_scope_end)))
#define TAKE(pointer)                                  \
	({                                             \
		__typeof__(pointer) taken = (pointer); \
		(pointer) = NULL;                      \
		taken;                                 \
	})
/* Makes SCOPED(kind) call kind_destroy() on a pointer that is not NULL. */
#define DEFINE_SCOPED(kind)                                       \
	static inline void kind##_scope_end(struct kind **object) \
	{                                                         \
		if (*object)                                      \
			kind##_destroy(*object);                  \
	}

static inline void free_scope_end(void *pointer)
{
	void *memory;

	memcpy(&memory, pointer, sizeof(memory));
	free(memory);
}

/* Starts zeroed. Release it with free(vector.at), or declare it SCOPED(free). */
#define VECTOR(type)                                               \
	struct {                                                   \
		type *at; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, capacity;                            \
	}

void *vector_grow(void *at, size_t *capacity, size_t needed, size_t size)
	__attribute__((returns_nonnull));

/* Makes room for MORE items past the count. */
#define VECTOR_RESERVE(vector, more)                                                \
	((void)((!(vector)->at || (vector)->capacity - (vector)->count < (more)) && \
		((vector)->at = vector_grow((vector)->at, &(vector)->capacity,      \
					    (vector)->count + (more), sizeof(*(vector)->at)))))
/* Appends an item and gives its address; the caller fills it in. */
#define VECTOR_PUSH(vector) (VECTOR_RESERVE(vector, 1), &(vector)->at[(vector)->count++])
/* Grows the vector with zeroed items until INDEX exists, and gives that item's address. */
#define VECTOR_REACH(vector, index)                                            \
	({                                                                     \
		size_t reached = (index);                                      \
		while ((vector)->count <= reached)                             \
			memset(VECTOR_PUSH(vector), 0, sizeof(*(vector)->at)); \
		&(vector)->at[reached];                                        \
	})
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define VECTOR_EACH(item, vector)                            \
	for (__typeof__(*(vector)->at) *item = (vector)->at; \
	     item && item < (vector)->at + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
/*
 * How many of the first COUNT items at AT are BEFORE some place, by a binary search. BEFORE is an
 * expression about `item`, and holds for all items up to that place and for none after it.
 */
#define COUNT_BEFORE(at, count, before)                                \
	({                                                             \
		size_t low = 0, high = (count);                        \
		while (low < high) {                                   \
			size_t middle = low + (high - low) / 2;        \
			const __typeof__(*(at)) *item = &(at)[middle]; \
			if (before)                                    \
				low = middle + 1;                      \
			else                                           \
				high = middle;                         \
		}                                                      \
		low;                                                   \
	})
#define VECTOR_SORT(vector, compare)                                                            \
	((vector)->count ? qsort((vector)->at, (vector)->count, sizeof(*(vector)->at), compare) \
			 : (void)0)

#endif
