#include "formats/input/text/line_digest.h"

#include "formats/input/io/copies.h"
#include "util/text.h"

/* Each instance times a call for itself, as in "1.2 us | }" and "<-- f (0) (start: 5 end: 9)". */
static struct scan without_duration(struct scan body)
{
	struct scan rest = body;

	if (scan_find(&rest, "(start:"))
		return (struct scan){ body.at, rest.at };
	rest = body;
	return scan_find(&rest, "|") ? rest : body;
}

uint64_t line_digest(const char *name, int32_t pid, struct scan body)
{
	uint64_t digest = digest_add((uint32_t)pid, name ?: "", strlen(name ?: ""));

	if (name && text_after(name, "funcgraph_"))
		body = without_duration(body);
	for (scan_blanks(&body); scan_left(&body); scan_blanks(&body)) {
		struct scan word = scan_word(&body);
		const char *equals = memchr(word.at, '=', scan_left(&word));

		if (!equals || !field_differs_in_copies(word.at, equals - word.at))
			digest = digest_add(digest, word.at, scan_left(&word));
	}
	return digest;
}
