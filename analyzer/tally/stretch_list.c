#include "analyzer/tally/stretch_list.h"

void stretch_list_add(struct stretch_list *list, const struct query *query, const key_value *keys,
		      int64_t start, int64_t length, int64_t seen_until)
{
	uint8_t *to = spill_reserve(&list->bytes, 3 + query->key_count);

	to = spill_encode(to, zigzag(start - list->last.start));
	to = spill_encode(to, length);
	to = spill_encode(to, seen_until);
	for (size_t i = 0; i < query->key_count; i++) {
		to = spill_encode(to, keys[query->keys[i]] ^ list->last.keys[i]);
		list->last.keys[i] = keys[query->keys[i]];
	}
	list->last.start = start;
	list->bytes.at = to;
	list->count++;
}

void stretch_reader_init(struct stretch_reader *reader, const struct stretch_list *list,
			 const struct query *query)
{
	*reader = (struct stretch_reader){ spill_reader_create(&list->bytes, 0),
					   list->count,
					   { .query = query } };
	stretch_reader_next(reader);
}

void stretch_reader_next(struct stretch_reader *reader)
{
	struct worst_entry *entry = &reader->entry;

	reader->has_entry = reader->left;
	if (!reader->left)
		return;

	const uint8_t *from = spill_peek(reader->bytes, 3 + entry->query->key_count);

	entry->start += unzigzag(spill_decode(&from));
	entry->size.low = spill_decode(&from);
	entry->seen_until = (int64_t)spill_decode(&from);
	for (size_t i = 0; i < entry->query->key_count; i++)
		entry->keys[i] ^= spill_decode(&from);
	reader->bytes->at = from;
	reader->left--;
	reader->has_entry = !reader->bytes->failure;
}
