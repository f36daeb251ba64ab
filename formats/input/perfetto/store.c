#include "formats/input/perfetto/store.h"

#define IN_MEMORY_MAX (256 << 10)

void store_deinit(struct store *store)
{
	if (store->spool)
		spool_destroy(store->spool);
	free(store->latest.at);
}

struct error *store_add(struct store *store, const void *bytes, size_t size, uint64_t *offset)
{
	if (store->latest.count >= IN_MEMORY_MAX) {
		if (!store->spool)
			TRY(spool_create(&store->spool));
		TRY(spool_write(store->spool, store->latest.at, store->latest.count));
		store->spooled += store->latest.count;
		store->latest.count = 0;
	}
	*offset = store->spooled + store->latest.count;
	VECTOR_RESERVE(&store->latest, size);
	memcpy(store->latest.at + store->latest.count, bytes, size);
	store->latest.count += size;
	return NULL;
}

struct error *store_read(const struct store *store, uint64_t offset, void *to, size_t size)
{
	if (offset >= store->spooled) {
		memcpy(to, store->latest.at + (offset - store->spooled), size);
		return NULL;
	}

	struct source source = spool_source(store->spool);

	return source_read(&source, offset, to, size);
}
