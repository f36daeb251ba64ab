/*
 * An error gathers context on its way up, and main() prints it once. NULL is success, and whoever
 * receives an error owns it. Messages start in lower case and say the problem first.
 */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include <stdbool.h>

#include "util/memory.h"

#define MUST_CHECK __attribute__((warn_unused_result))
#define MAKES_ERROR __attribute__((warn_unused_result, returns_nonnull))

struct error {
	char *message;
};

struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2) MAKES_ERROR;
/* The message, then ": " and errno's text. */
struct error *error_errno(const char *format, ...) PRINTF_LIKE(1, 2) MAKES_ERROR;
/* Puts the context and ": " in front of ERROR's message. NULL stays NULL. */
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK;
/* Takes NULL too. */
void error_destroy(struct error *error);
DEFINE_SCOPED(error)

/* Returns from the calling function if CALL fails. */
#define TRY(call)                              \
	do {                                   \
		struct error *failed = (call); \
		if (failed)                    \
			return failed;         \
	} while (0)

/* Warnings, kept for the caller to show: only the command line prints. Starts zeroed. */
struct notes {
	char **at;
	size_t count, capacity;
};

/* A note that is there already is not added again. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
void notes_add_all(struct notes *notes, const struct notes *from);
void notes_clear(struct notes *notes);

static inline void notes_scope_end(struct notes *notes)
{
	notes_clear(notes);
}

/* For "%zu wait%s". */
static inline const char *plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}

#endif
