#include "analyzer/tally/stretch_list.h"

/* An entry starts with a byte that has the slot of its keys, and these bits above that. */
#define SLOT_BITS 6
#define HAS_NEW_KEYS (1U << SLOT_BITS)
#define HAS_NO_END (2U << SLOT_BITS)

void stretch_list_init(struct stretch_list *list)
{
	*list = (struct stretch_list){ 0 };
	spill_init(&list->bytes);
}

void stretch_list_deinit(struct stretch_list *list)
{
	spill_deinit(&list->bytes);
	free(list->slots);
}

void stretch_list_add(struct stretch_list *list, const struct query *query, const key_value *keys,
		      int64_t start, int64_t length, int64_t seen_until)
{
	size_t count = query->key_count;
	uint64_t hash = 0, difference = 0;

	if (!list->slots)
		list->slots = xcalloc(count << SLOT_BITS, sizeof(key_value));
	for (size_t i = 0; i < count; i++)
		hash = (hash ^ keys[query->keys[i]]) * 0x9e3779b97f4a7c15;

	unsigned int place = hash >> (64 - SLOT_BITS);
	key_value *slot = list->slots + place * count;
	uint8_t *head = spill_reserve(&list->bytes, 4 + count);
	uint8_t *to =
		spill_encode(spill_encode(head + 1, zigzag(start - list->last_start)), length);

	for (size_t i = 0; i < count; i++)
		difference |= keys[query->keys[i]] ^ slot[i];
	for (size_t i = 0; difference && i < count; i++) {
		to = spill_encode(to, keys[query->keys[i]] ^ slot[i]);
		slot[i] = keys[query->keys[i]];
	}
	*head = place | (difference ? HAS_NEW_KEYS : 0) | (seen_until ? HAS_NO_END : 0);
	list->bytes.at = seen_until ? spill_encode(to, seen_until) : to;
	list->last_start = start;
	list->count++;
}

void stretch_reader_init(struct stretch_reader *reader, const struct stretch_list *list,
			 const struct query *query)
{
	*reader =
		(struct stretch_reader){ spill_reader_create(&list->bytes, 0),
					 xcalloc(query->key_count << SLOT_BITS, sizeof(key_value)),
					 list->count,
					 { .query = query } };
	stretch_reader_next(reader);
}

void stretch_reader_scope_end(struct stretch_reader *reader)
{
	free(reader->bytes);
	free(reader->slots);
}

void stretch_reader_next(struct stretch_reader *reader)
{
	struct worst_entry *entry = &reader->entry;
	size_t count = entry->query->key_count;

	reader->has_entry = reader->left;
	if (!reader->left)
		return;

	const uint8_t *from = spill_peek(reader->bytes, 4 + count);
	unsigned int head = *from++;
	key_value *slot = reader->slots + head % (1U << SLOT_BITS) * count;

	entry->start += unzigzag(spill_decode(&from));
	entry->size.low = spill_decode(&from);
	for (size_t i = 0; i < count; i++)
		entry->keys[i] = head & HAS_NEW_KEYS ? slot[i] ^= spill_decode(&from) : slot[i];
	entry->seen_until = head & HAS_NO_END ? (int64_t)spill_decode(&from) : 0;
	reader->bytes->at = from;
	reader->left--;
	reader->has_entry = !reader->bytes->failure;
}
