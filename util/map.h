/*
 * A hash map from a few 64-bit words to a value of fixed size. It is inline because analyses look
 * something up for nearly every event. A value's address holds until the next insertion or removal.
 * The order of iteration changes from run to run, so no output may depend on it.
 */
#ifndef UTIL_MAP_H
#define UTIL_MAP_H

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

#define MAP_KEY_WORDS_MAX 12

struct map {
	uint64_t *entries; /* each: the hash (0 if free), the key, the value */
	size_t count, mask;
	size_t room; /* It grows before it takes more entries than this. */
	unsigned int shift; /* from a hash to its slot */
	unsigned int key_words, entry_words;
	uint64_t seed; /* so that a file cannot be written to collide */
};

/* Stands for the two arguments KEY and WORDS: map_find(map, MAP_KEY(block, pid)). */
#define MAP_KEY(...) (const uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((uint64_t[]){ __VA_ARGS__ }))

/* A seed for map_hash() that changes from run to run. */
uint64_t map_seed(void);
void map_init(struct map *map, unsigned int key_words, size_t value_size);
/* For one of very many maps, of which most stay nearly empty. */
void map_init_small(struct map *map, unsigned int key_words, size_t value_size);
void map_deinit(struct map *map);
void map_clear(struct map *map);
void map_grow(struct map *map);
void map_remove(struct map *map, void *value);
/* The value after VALUE, or the first one after NULL. */
void *map_next(const struct map *map, const void *value);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MAP_EACH(type, value, map) \
	for (type *value = map_next(map, NULL); value; value = map_next(map, value))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const uint64_t *map_key(const struct map *map, const void *value)
{
	return (const uint64_t *)value - map->key_words;
}

/*
 * Each word is multiplied on its own, so the processor can do them in parallel. The top bits of the
 * result pick the slot.
 */
ALWAYS_INLINE uint64_t map_hash(uint64_t seed, const uint64_t *key, size_t words)
{
	static const uint64_t odd[MAP_KEY_WORDS_MAX] = {
		0x9e3779b97f4a7c15, 0x6a09e667f3bcc909, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
		0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b,
		0x5be0cd19137e2179, 0xcbbb9d5dc1059ed9, 0x629a292a367cd507, 0x9159015a3070dd17,
	};
	uint64_t hash = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < words; i++)
		hash += (key[i] ^ seed) * odd[i];
	return hash | 1;
}

/* The entry that holds KEY, or the free one where it belongs. */
ALWAYS_INLINE uint64_t *map_probe(const struct map *map, uint64_t hash, const uint64_t *key,
				  size_t words)
{
	for (size_t slot = hash >> map->shift;; slot = (slot + 1) & map->mask) {
		uint64_t *entry = map->entries + slot * map->entry_words;

		if (entry[0] == hash) {
			uint64_t difference = 0;

#pragma GCC unroll 8
			for (size_t i = 0; i < words; i++)
				difference |= entry[1 + i] ^ key[i];
			if (!difference)
				return entry;
		} else if (!entry[0]) {
			return entry;
		}
	}
}

ALWAYS_INLINE void *map_find(const struct map *map, const uint64_t *key, size_t words)
{
	uint64_t *entry = map_probe(map, map_hash(map->seed, key, words), key, words);

	return entry[0] ? entry + 1 + words : NULL;
}

/* The value for KEY. If *WAS_THERE is false, the value is new and uninitialised. */
ALWAYS_INLINE void *map_claim(struct map *map, const uint64_t *key, size_t words, bool *was_there)
{
	uint64_t hash = map_hash(map->seed, key, words);

	if (map->count >= map->room)
		map_grow(map);

	uint64_t *entry = map_probe(map, hash, key, words);

	*was_there = entry[0];
	if (!entry[0]) {
		map->count++;
		entry[0] = hash;
#pragma GCC unroll 8
		for (size_t i = 0; i < words; i++)
			entry[1 + i] = key[i];
	}
	return entry + 1 + words;
}

/* The value for KEY; a new one is zeroed. */
ALWAYS_INLINE void *map_insert(struct map *map, const uint64_t *key, size_t words)
{
	bool was_there;
	void *value = map_claim(map, key, words, &was_there);

	if (!was_there)
		memset(value, 0, (map->entry_words - 1 - words) * sizeof(uint64_t));
	return value;
}

#endif
