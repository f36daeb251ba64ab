#include "formats/input/io/copies.h"

#define PAGE_WORDS 8
#define WORD_BYTES (64 * 8)
#define PAGE_BYTES (PAGE_WORDS * WORD_BYTES)

void copies_init(struct copies *copies)
{
	map_init(&copies->pages, 2, PAGE_WORDS * sizeof(uint64_t));
}

void copies_deinit(struct copies *copies)
{
	map_deinit(&copies->pages);
}

static uint64_t bit_of(struct record_place place)
{
	return 1ULL << place.offset % WORD_BYTES / 8;
}

void copies_set(struct copies *copies, struct record_place place, bool is_copy)
{
	uint64_t *page = map_insert(&copies->pages, MAP_KEY(place.area, place.offset / PAGE_BYTES));
	uint64_t *word = &page[place.offset % PAGE_BYTES / WORD_BYTES];

	*word = is_copy ? *word | bit_of(place) : *word & ~bit_of(place);
}

bool copies_hold(const struct copies *copies, struct record_place place)
{
	const uint64_t *page =
		map_find(&copies->pages, MAP_KEY(place.area, place.offset / PAGE_BYTES));

	return page && page[place.offset % PAGE_BYTES / WORD_BYTES] & bit_of(place);
}

uint64_t digest_add(uint64_t digest, const void *bytes, size_t length)
{
	const uint8_t *at = bytes;

	digest += length;
	do {
		size_t size = MIN(length, sizeof(uint64_t));
		uint64_t word = 0;

		memcpy(&word, at, size);
		digest = (digest ^ word) * 0xbb67ae8584caa73b;
		digest ^= digest >> 29;
		at += size;
		length -= size;
	} while (length);
	return digest;
}

bool field_differs_in_copies(const char *name, size_t length)
{
	/* Of btrfs's tree locks, and of function_graph. */
	static const char *const names[] = { "end_ns", "diff_ns", "calltime", "rettime" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
			return true;
	}
	return false;
}
