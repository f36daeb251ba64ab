/*
 * Most lines begin as a recent one did, so what parsing that prefix gave is cached. A cache is an
 * array of structs, each of which starts with a key and goes on with the parsed result. One
 * comparison then replaces several loops whose lengths the processor cannot predict.
 */
#ifndef FORMATS_INPUT_TEXT_PREFIX_CACHE_H
#define FORMATS_INPUT_TEXT_PREFIX_CACHE_H

#include "formats/input/text/scan.h"
#include "util/bytes.h"

struct prefix_cache_key {
	uint8_t length; /* 0 if the slot is free */
	char text[79];
};

/* The one slot, of COUNT, where TEXT may be. */
SCAN_INLINE size_t prefix_cache_slot(struct scan text, size_t count)
{
	uint64_t hash = 0;

	if (scan_left(&text) < 8)
		return text.at < text.end ? (scan_left(&text) * 31 + (uint8_t)*text.at) % count : 0;
	for (; scan_left(&text) > 8; text.at += 8)
		hash = (hash << 11 | hash >> 53) + load_u64(text.at, HOST_IS_BIG_ENDIAN);
	hash = (hash << 11 | hash >> 53) + load_u64(text.end - 8, HOST_IS_BIG_ENDIAN);
	return ((hash ^ hash >> 29) * 0x9e3779b97f4a7c15 >> 40) % count;
}

SCAN_INLINE bool prefix_cache_holds(const struct prefix_cache_key *key, struct scan text)
{
	return key->length && key->length == scan_left(&text) &&
	       memcmp(key->text, text.at, key->length) == 0;
}

/* A text that is too long leaves the slot free. */
static inline void prefix_cache_keep(struct prefix_cache_key *key, struct scan text)
{
	key->length = scan_left(&text) <= sizeof(key->text) ? scan_left(&text) : 0;
	memcpy(key->text, text.at, key->length);
}

#endif
