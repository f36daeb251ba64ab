#include "analyzer/report/short_names.h"

#include <ctype.h>

#include "util/text.h"

/* Names up to this length stay whole. */
#define WHOLE_BYTES_MAX 14
/* What differs is widened to whole words, but by no more than this on each side. */
#define CONTEXT_BYTES_MAX 6
#define ELLIPSIS "\u2026"

static bool is_in_word(char c)
{
	return c & 0x80 || isalnum((unsigned char)c);
}

static bool continues_character(char c)
{
	return (c & 0xc0) == 0x80;
}

/* How many bytes to drop from the start of all NAMES. Each keeps at least one. */
static size_t common_start(const char *const *names, size_t count)
{
	const char *first = *names;
	size_t length = SIZE_MAX;

	for (size_t i = 0; i < count; i++) {
		size_t same = 0;

		while (same < length && names[i][same] && names[i][same + 1] &&
		       names[i][same] == first[same])
			same++;
		length = same;
	}
	for (size_t kept = 0; kept < CONTEXT_BYTES_MAX && length && is_in_word(first[length - 1]);
	     kept++)
		length--;
	while (length && continues_character(first[length]))
		length--;
	return length;
}

/* The same for their ends, once the first SKIPPED are dropped. */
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
	for (size_t kept = 0; kept < CONTEXT_BYTES_MAX && length && is_in_word(*(first - length));
	     kept++)
		length--;
	while (length && continues_character(*(first - length)))
		length--;
	return length;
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
		made.at[i] = xasprintf("%s%.*s%s", start ? ELLIPSIS : "",
				       (int)(strlen(names[i]) - start - end), names[i] + start,
				       end ? ELLIPSIS : "");
	return made;
}

void short_names_scope_end(struct short_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->at[i]);
	free(names->at);
}
