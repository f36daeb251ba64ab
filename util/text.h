/* A growing string, and the handling of text that came from a trace or from the user. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

/* Starts zeroed. After any call `at` ends in a NUL. Declare it SCOPED(free), or free `at`. */
struct text {
	char *at;
	size_t count, capacity;
};

void text_add(struct text *text, const char *bytes, size_t length);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends ", " unless TEXT is empty, then the item. */
void text_list(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends WORD in single quotes, as a POSIX shell reads it. It adds no backslash. */
void text_add_quoted(struct text *text, const char *word);
/* Appends NAME with invalid UTF-8, control characters and the backslash written as \xNN. */
void text_add_escaped(struct text *text, const char *name);
/* The same as a new string, for the caller to free. NULL gives "". */
char *text_escaped(const char *name);
/*
 * Whether TEXT needs an apostrophe before it as a CSV cell. Without one, a spreadsheet would take
 * it for a formula, or drop an apostrophe of its own.
 */
bool text_needs_apostrophe(const char *text);

/* The terminal columns that escaped text takes, in any locale. */
size_t text_width(const char *text);
/* `*` is any run of characters and `?` is one; all else stands for itself. */
bool text_matches(const char *pattern, const char *text);

/* "FOLDER/NAME", for the caller to free. FOLDER is not empty, and may end in a slash. */
char *path_join(const char *folder, const char *name);

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows PREFIX in TEXT, or NULL if TEXT does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

#endif
