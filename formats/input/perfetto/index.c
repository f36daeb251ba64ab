/* The lanes' entries and the tables of symbols, which lie in the store so that memory stays flat.
 */
#include "formats/input/perfetto/file.h"

static uint64_t losses_of(const struct perfetto_file *file, const struct lane_index *index)
{
	return file->losses + file->writers.at[index->writer].losses;
}

struct error *index_add(struct perfetto_file *file, struct lane_index *index, struct entry entry)
{
	if (index->tail.count == BLOCK_ENTRIES) {
		TRY(store_add(&file->store, index->tail.at, BLOCK_ENTRIES * sizeof(entry),
			      VECTOR_PUSH(&index->blocks)));
		index->tail.count = 0;
	}
	*VECTOR_PUSH(&index->tail) = entry;
	return NULL;
}

void index_deinit(struct lane_index *index)
{
	free(index->blocks.at);
	free(index->tail.at);
}

bool index_take_loss(const struct perfetto_file *file, struct lane_index *index)
{
	bool has_lost = index_ends_in_loss(file, index);

	index->losses_seen = losses_of(file, index);
	return has_lost;
}

bool index_ends_in_loss(const struct perfetto_file *file, const struct lane_index *index)
{
	return index->ends_in_loss || index->losses_seen != losses_of(file, index);
}

uint64_t index_count(const struct lane_index *index)
{
	return (uint64_t)index->blocks.count * BLOCK_ENTRIES + index->tail.count;
}

bool index_has_next(const struct index_cursor *cursor)
{
	return cursor->next < index_count(cursor->index);
}

struct error *index_next(const struct perfetto_file *file, struct index_cursor *cursor,
			 struct entry *ret)
{
	const struct lane_index *index = cursor->index;
	size_t block = cursor->next / BLOCK_ENTRIES, place = cursor->next % BLOCK_ENTRIES;

	cursor->next++;
	if (block >= index->blocks.count) {
		*ret = index->tail.at[place];
		return NULL;
	}
	if (!place)
		TRY(store_read(&file->store, index->blocks.at[block], cursor->block,
			       sizeof(cursor->block)));
	*ret = cursor->block[place];
	return NULL;
}

struct error *entry_load(const struct perfetto_file *file, const struct entry *entry,
			 struct entry_bytes *bytes, struct wire *ret)
{
	VECTOR_RESERVE(bytes, entry->size);
	*ret = (struct wire){ bytes->at, bytes->at + entry->size };
	if (entry->is_stored)
		return store_read(&file->store, entry->offset, bytes->at, entry->size);
	return source_read(&file->source, entry->offset, bytes->at, entry->size);
}

struct error *symbol_table_find(const struct perfetto_file *file, size_t table, uint64_t index,
				const char **ret)
{
	const struct symbol_table *symbols = &file->symbol_tables.at[table];

	*ret = NULL;
	for (uint64_t low = 0, high = symbols->count; low < high && !*ret;) {
		uint64_t middle = (low + high) / 2;
		struct interned_symbol symbol;

		TRY(store_read(&file->store, symbols->offset + middle * sizeof(symbol), &symbol,
			       sizeof(symbol)));
		if (symbol.index == index)
			*ret = symbol.name;
		else if (symbol.index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}
