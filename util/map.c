#include "util/map.h"

#include <sys/auxv.h>

#define FIRST_BITS 8

/* Short probes matter most in a small map, and memory in a large one. */
#define SPARSE_SLOTS_MAX 65536

static size_t room_in(size_t slots)
{
	return slots <= SPARSE_SLOTS_MAX ? slots / 2 : slots / 5 * 4;
}

uint64_t map_seed(void)
{
	const char *random = (const char *)getauxval(AT_RANDOM);
	uint64_t seed = 0;

	if (random)
		memcpy(&seed, random, sizeof(seed));
	return seed;
}

static void init_with(struct map *map, unsigned int bits, unsigned int key_words, size_t value_size)
{
	*map = (struct map){
		.mask = (1U << bits) - 1,
		.room = room_in(1U << bits),
		.shift = 64 - bits,
		.key_words = key_words,
		.entry_words = 1 + key_words + (MAX(value_size, 1) + 7) / 8,
		.seed = map_seed(),
	};
	map->entries = xcalloc(map->mask + 1, map->entry_words * sizeof(uint64_t));
}

void map_init(struct map *map, unsigned int key_words, size_t value_size)
{
	init_with(map, FIRST_BITS, key_words, value_size);
}

void map_init_small(struct map *map, unsigned int key_words, size_t value_size)
{
	init_with(map, 3, key_words, value_size);
}

void map_deinit(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

void map_clear(struct map *map)
{
	memset(map->entries, 0, (map->mask + 1) * map->entry_words * sizeof(uint64_t));
	map->count = 0;
}

static uint64_t *entry_at(const struct map *map, size_t slot)
{
	return map->entries + slot * map->entry_words;
}

static size_t slot_of(const struct map *map, const void *value)
{
	return (size_t)((const uint64_t *)value - 1 - map->key_words - map->entries) /
	       map->entry_words;
}

void map_grow(struct map *map)
{
	struct map old = *map;
	size_t entry_size = map->entry_words * sizeof(uint64_t);

	map->mask = old.mask * 2 + 1;
	map->room = room_in(map->mask + 1);
	map->shift--;
	map->entries = xcalloc(map->mask + 1, entry_size);
	for (size_t slot = 0; slot <= old.mask; slot++) {
		const uint64_t *entry = entry_at(&old, slot);

		if (entry[0])
			memcpy(map_probe(map, entry[0], entry + 1, map->key_words), entry,
			       entry_size);
	}
	free(old.entries);
}

/* Later entries of the same cluster move up into the hole, so that no tombstone is needed. */
void map_remove(struct map *map, void *value)
{
	size_t entry_size = map->entry_words * sizeof(uint64_t);
	uint64_t *hole = (uint64_t *)value - 1 - map->key_words;
	const uint64_t *end = entry_at(map, map->mask + 1);
	size_t distance = 0;

	for (uint64_t *entry = hole;;) {
		entry += map->entry_words;
		if (entry == end)
			entry = map->entries;
		if (!entry[0])
			break;
		distance++;

		size_t slot = slot_of(map, entry + 1 + map->key_words);

		if (((slot - (entry[0] >> map->shift)) & map->mask) >= distance) {
			memcpy(hole, entry, entry_size);
			hole = entry;
			distance = 0;
		}
	}
	hole[0] = 0;
	map->count--;
}

void *map_next(const struct map *map, const void *value)
{
	if (!map->entries)
		return NULL;
	for (size_t slot = value ? slot_of(map, value) + 1 : 0; slot <= map->mask; slot++) {
		uint64_t *entry = entry_at(map, slot);

		if (entry[0])
			return entry + 1 + map->key_words;
	}
	return NULL;
}
