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

/* The same for a name in a line that goes on to END, from which whole words can then be read. */
SCAN_INLINE const char *body_comm_before(struct name_cache *names, struct scan text,
					 const char *end)
{
	size_t length = scan_left(&text);

	if (length > COMM_MAX || end - text.at < 16)
		return body_comm(names, text);
	return name_cache_intern_padded(names, lanes_first(lanes_at(text.at), MIN(length, 8)),
					lanes_first(lanes_at(text.at + 8), MAX(length, 8) - 8));
}

/* A bit for each of the eight places from AT that has the first and the last two bytes of KEY. */
SCAN_INLINE uint32_t places_like(const char *at, const char *key)
{
	size_t last = strlen(key) - 1;

	return lanes_bits(lanes_zero((lanes_at(at) ^ EACH_LANE(key[0])) |
				     (lanes_at(at + last - 1) ^ EACH_LANE(key[last - 1])) |
				     (lanes_at(at + last) ^ EACH_LANE(key[last]))));
}

/*
 * Takes a task's name, up to the KEY of the next field. A name can hold KEY, so of those within a
 * name's length the last is the true one. A name only gets longer than that by being recoded.
 */
SCAN_INLINE bool body_take_comm(struct scan *body, const char *key, struct scan *ret)
{
	struct scan rest = { body->at + MIN(scan_left(body), COMM_MAX), body->end };

	if (scan_left(body) >= COMM_MAX + strlen(key))
		rest.at = body->at + 31 -
			  __builtin_clz(places_like(body->at + 8, key) << 8 |
					places_like(body->at, key) | 1);
	while (rest.at > body->at && !scan_starts(&rest, key))
		rest.at--;
	if (!scan_skip(&rest, key) && !scan_find(&rest, key))
		return false;
	*ret = (struct scan){ body->at, rest.at - strlen(key) };
	body->at = ret->end;
	return true;
}

#endif
