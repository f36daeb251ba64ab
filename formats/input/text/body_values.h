/* Task names and arrays of bytes, which the bodies of many events have. */
#ifndef FORMATS_INPUT_TEXT_BODY_VALUES_H
#define FORMATS_INPUT_TEXT_BODY_VALUES_H

#include "formats/events/tracepoint.h"
#include "formats/input/text/scan.h"

#define ARRAY_BYTES 16

/* "ARRAY[63, c3, ...]", which is how trace-cmd report -R prints bytes that are not all ASCII. */
bool body_array(struct scan text, uint8_t ret[ARRAY_BYTES]);

/* A task's name, from the value of a field. */
static inline const char *body_comm(struct name_cache *names, struct scan text)
{
	uint8_t bytes[ARRAY_BYTES];

	if (scan_left(&text) > COMM_MAX && body_array(text, bytes))
		return name_cache_intern(names, (const char *)bytes, sizeof(bytes));
	return scan_intern(names, text);
}

/*
 * Takes a task's name, up to the KEY of the next field. A name can hold KEY, so of those within a
 * name's length the last is the true one. A name only gets longer than that by being recoded.
 */
SCAN_INLINE bool body_take_comm(struct scan *body, const char *key, struct scan *ret)
{
	struct scan rest = { body->at + MIN(scan_left(body), COMM_MAX), body->end };

	/* A look at the first byte spares most calls of memcmp(). */
	while (rest.at > body->at &&
	       !(rest.at < rest.end && *rest.at == *key && scan_starts(&rest, key)))
		rest.at--;
	if (!scan_skip(&rest, key) && !scan_find(&rest, key))
		return false;
	*ret = (struct scan){ body->at, rest.at - strlen(key) };
	body->at = ret->end;
	return true;
}

#endif
