/*
 * The same few tasks switch to and wake one another over and over, so the fields that such a line's
 * body gave are kept by its text.
 */
#ifndef FORMATS_INPUT_TEXT_BODY_CACHE_H
#define FORMATS_INPUT_TEXT_BODY_CACHE_H

#include "formats/input/text/body.h"

/* Starts zeroed. */
struct body_cache {
	struct cached_body {
		uint8_t length, type;
		int32_t pid; /* of a switch's logger, which can decide what a task's name holds */
		unsigned char fields[EVENT_FIELDS_SIZE];
		char text[176];
	} slots[2048];
};

/* BODY has at least 16 bytes, and TEXT as many as it. */
static inline bool body_is(struct scan body, const char *text)
{
	size_t last = scan_left(&body) - 16;
	sixteen_bytes difference = SIXTEEN_AT(body.at + last) ^ SIXTEEN_AT(text + last);

	for (size_t at = 0; at < last; at += 16)
		difference |= SIXTEEN_AT(body.at + at) ^ SIXTEEN_AT(text + at);
	return SIXTEEN_ARE_ZERO(difference);
}

/* As body_parse(), for a switch or a wakeup. */
static inline bool body_parse_cached(struct body_cache *cache, struct bodies *bodies,
				     struct scan body, struct event *event)
{
	int32_t pid = bodies->parsers[event->type] == parse_switch ? event->pid : 0;
	size_t length = scan_left(&body);

	if (length < 16 || length > sizeof(cache->slots->text))
		return body_parse(bodies, body, event);

	two_words sum = (two_words)SIXTEEN_AT(body.end - 16);

	for (const char *at = body.at; at < body.end - 16; at += 16)
		sum = (sum << 3) + sum + (two_words)SIXTEEN_AT(at);

	uint64_t hash = sum[0] * 0x6a09e667f3bcc909 + sum[1] + (uint32_t)pid;
	struct cached_body *slot =
		&cache->slots[((hash ^ hash >> 29 ^ event->type) * 0x9e3779b97f4a7c15 >> 40) %
			      COUNT_OF(cache->slots)];

	if (slot->length == length && slot->type == event->type && slot->pid == pid &&
	    body_is(body, slot->text)) {
		memcpy(event->fields, slot->fields, sizeof(slot->fields));
		return true;
	}
	if (!body_parse(bodies, body, event))
		return false;
	slot->length = length;
	slot->type = event->type;
	slot->pid = pid;
	memcpy(slot->fields, event->fields, sizeof(slot->fields));
	memcpy(slot->text, body.at, length);
	return true;
}

#endif
