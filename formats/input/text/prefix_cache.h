/*
 * Most lines begin as a recent one did, so what parsing that prefix gave is cached. A cache is an
 * array of structs, each of which starts with a key and goes on with the parsed result. One
 * comparison then replaces several loops whose lengths the processor cannot predict.
 */
#ifndef FORMATS_INPUT_TEXT_PREFIX_CACHE_H
#define FORMATS_INPUT_TEXT_PREFIX_CACHE_H

#include "formats/input/text/scan.h"

struct prefix_cache_key {
	uint8_t length; /* 0 if the slot is free */
	char text[79];
};

/* The word at INDEX of TEXT, which has 8 bytes or more. Any that would pass its end is its last. */
SCAN_INLINE uint64_t word_of(const char *text, size_t length, size_t index)
{
	return lanes_at(text + MIN(8 * index, length - 8));
}

/* A short text takes as many steps as this length, so that no branch depends on its own. */
#define PREFIX_WORDS_MIN 3

/* The one slot, of COUNT, where TEXT may be. */
SCAN_INLINE size_t prefix_cache_slot(struct scan text, size_t count)
{
	size_t length = scan_left(&text);
	uint64_t hash = 0;

	if (length < 8)
		return length ? (length * 31 + (uint8_t)*text.at) % count : 0;
#pragma GCC unroll 3
	for (size_t i = 0; i < PREFIX_WORDS_MIN; i++)
		hash = (hash << 11 | hash >> 53) + word_of(text.at, length, i);
	for (size_t i = PREFIX_WORDS_MIN; 8 * i < length; i++)
		hash = (hash << 11 | hash >> 53) + word_of(text.at, length, i);
	return ((hash ^ hash >> 29) * 0x9e3779b97f4a7c15 >> 40) % count;
}

SCAN_INLINE bool prefix_cache_holds(const struct prefix_cache_key *key, struct scan text)
{
	size_t length = scan_left(&text);
	uint64_t difference = 0;

	if (key->length != length || length < 8)
		return length && key->length == length && memcmp(key->text, text.at, length) == 0;
#pragma GCC unroll 3
	for (size_t i = 0; i < PREFIX_WORDS_MIN; i++)
		difference |= word_of(text.at, length, i) ^ word_of(key->text, length, i);
	for (size_t i = PREFIX_WORDS_MIN; 8 * i < length; i++)
		difference |= word_of(text.at, length, i) ^ word_of(key->text, length, i);
	return !difference;
}

/* A text that is too long leaves the slot free. */
static inline void prefix_cache_keep(struct prefix_cache_key *key, struct scan text)
{
	key->length = scan_left(&text) <= sizeof(key->text) ? scan_left(&text) : 0;
	memcpy(key->text, text.at, key->length);
}

#endif
