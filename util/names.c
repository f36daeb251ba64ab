#include "util/names.h"

#include <pthread.h>

#include "util/map.h"

struct name {
	struct name *same_hash;
	char text[];
};

struct names {
	pthread_mutex_t lock;
	struct map by_hash; /* to struct name * */
	size_t bytes;
	bool full;
};

struct names *names_create(void)
{
	struct names *names = NEW(struct names);

	pthread_mutex_init(&names->lock, NULL);
	map_init(&names->by_hash, 1, sizeof(struct name *));
	return names;
}

void names_destroy(struct names *names)
{
	MAP_EACH(struct name *, first, &names->by_hash) {
		for (struct name *name = *first, *next; name; name = next) {
			next = name->same_hash;
			free(name);
		}
	}
	map_deinit(&names->by_hash);
	pthread_mutex_destroy(&names->lock);
	free(names);
}

static uint64_t hash_text(uint64_t hash, const char *text, size_t length)
{
	uint64_t word;

	for (; length >= 8; text += 8, length -= 8) {
		memcpy(&word, text, 8);
		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	for (word = 0; length; length--)
		word = word << 8 | (unsigned char)*text++;
	return (hash ^ word) * 0x9e3779b97f4a7c15;
}

static const char *find_or_add(struct names *names, uint64_t hash, const char *text, size_t length)
{
	struct name **first = map_find(&names->by_hash, MAP_KEY(hash));

	for (struct name *name = first ? *first : NULL; name; name = name->same_hash) {
		if (strncmp(name->text, text, length) == 0 && !name->text[length])
			return name->text;
	}

	/*
	 * A name costs its text and about what its index entry takes. The figure is fixed so that
	 * every host reaches the limit at the same name.
	 */
	size_t cost = length + 96;

	if (cost > ((size_t)NAMES_MAX_MIB << 20) - names->bytes) {
		names->full = true;
		return NULL;
	}
	names->bytes += cost;

	struct name *name = xcalloc(1, sizeof(*name) + length + 1);

	memcpy(name->text, text, length);
	first = map_insert(&names->by_hash, MAP_KEY(hash));
	name->same_hash = *first;
	*first = name;
	return name->text;
}

const char *names_intern(struct names *names, const char *text, size_t length)
{
	length = length ? strnlen(text, length) : 0;
	if (!length)
		return NULL;
	pthread_mutex_lock(&names->lock);
	const char *name =
		find_or_add(names, hash_text(names->by_hash.seed, text, length), text, length);
	pthread_mutex_unlock(&names->lock);
	return name;
}

struct error *names_check(struct names *names)
{
	pthread_mutex_lock(&names->lock);
	bool full = names->full;
	pthread_mutex_unlock(&names->lock);
	if (full)
		return error_new("its distinct names take more than the limit of %d MiB",
				 NAMES_MAX_MIB);
	return NULL;
}

const char *name_cache_intern(struct name_cache *cache, const char *text, size_t length)
{
	length = length ? strnlen(text, length) : 0;
	if (!length)
		return NULL;

	struct cached_name *slot =
		&cache->slots[(hash_text(0, text, length) >> 40) % COUNT_OF(cache->slots)];

	if (!slot->name || slot->length != length || memcmp(slot->name, text, length) != 0)
		*slot = (struct cached_name){ names_intern(cache->names, text, length), length };
	return slot->name;
}
