#include "analyzer/report/short_names.h"

#include <ctype.h>

#include "util/text.h"

/* Names up to the first length stay whole. What differs is cut in its middle past the second. */
#define WHOLE_BYTES_MAX 14
#define DIFFERING_BYTES_MAX 28
#define ELLIPSIS "\u2026"

/* Bytes outside ASCII count as letters, so that no character is cut in two. */
static bool is_in_word(char c)
{
	return c & 0x80 || isalnum((unsigned char)c);
}

/* How many bytes all NAMES start with, in whole words. */
static size_t common_start(const char *const *names, size_t count)
{
	size_t length = strlen(*names);

	for (size_t i = 1; i < count; i++) {
		size_t same = 0;

		while (same < length && names[i][same] == names[0][same])
			same++;
		length = same;
	}
	while (length && is_in_word(names[0][length - 1]))
		length--;
	return length;
}

/* The same for their ends, which leaves each a byte after its first SKIPPED. */
static size_t common_end(const char *const *names, size_t count, size_t skipped)
{
	const char *first = strchr(*names, '\0');
	size_t length = SIZE_MAX;

	for (size_t i = 0; i < count; i++) {
		const char *end = strchr(names[i], '\0');
		size_t same = 0;

		while (same < length && end - same > names[i] + skipped + 1 &&
		       *(end - same - 1) == *(first - same - 1))
			same++;
		length = same;
	}
	while (length && is_in_word(*(first - length)))
		length--;
	return length;
}

static const char *character_at(const char *at)
{
	while ((*at & 0xc0) == 0x80)
		at++;
	return at;
}

static char *shortened(const char *name, size_t start, size_t end)
{
	SCOPED(free) char *part = xstrndup(name + start, strlen(name) - start - end);
	size_t length = strlen(part);
	bool is_long = length > DIFFERING_BYTES_MAX;

	return xasprintf(
		"%s%.*s%s%s%s", start ? ELLIPSIS : "",
		(int)(is_long ? (size_t)(character_at(part + DIFFERING_BYTES_MAX / 2) - part)
			      : length),
		part, is_long ? ELLIPSIS : "",
		is_long ? character_at(part + length - DIFFERING_BYTES_MAX / 2) : "",
		end ? ELLIPSIS : "");
}

struct short_names short_names_of(const char *const *names, size_t count)
{
	struct short_names made = { xcalloc(count, sizeof(*made.at)), count };
	size_t longest = 0, start = 0, end = 0;

	for (size_t i = 0; i < count; i++)
		longest = MAX(longest, strlen(names[i]));
	if (longest > WHOLE_BYTES_MAX) {
		start = common_start(names, count);
		end = common_end(names, count, start);
	}
	for (size_t i = 0; i < count; i++)
		made.at[i] = shortened(names[i], start, end);
	return made;
}

void short_names_scope_end(struct short_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->at[i]);
	free(names->at);
}
