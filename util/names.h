/*
 * Interned text. A pool keeps one copy of each name, so equal names have equal addresses and a name
 * fits in one word of an event or a key. NULL is the unknown name, and the empty one.
 */
#ifndef UTIL_NAMES_H
#define UTIL_NAMES_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define NAMES_MAX_MIB 256

struct names;

struct names *names_create(void);
void names_destroy(struct names *names);
DEFINE_SCOPED(names)
/* TEXT ends at LENGTH or at its first NUL. Any thread may call this. */
const char *names_intern(struct names *names, const char *text, size_t length);
/* A pool that is full gives NULL for new names. This returns an error if that has happened. */
struct error *names_check(struct names *names) MUST_CHECK;

/* A cache for one thread, which spares it the pool's lock. Set `names`, and zero the rest. */
struct name_cache {
	struct names *names;
	struct cached_name {
		const char *name;
		size_t length;
	} slots[1024];
	struct padded_name {
		uint64_t words[2];
		const char *name;
	} padded[512];
};

const char *name_cache_intern(struct name_cache *cache, const char *text, size_t length);

const char *name_cache_add_padded(struct name_cache *cache, struct padded_name *slot,
				  uint64_t first, uint64_t second);

/*
 * The same for a task's name, which ends at the first NUL in these 16 bytes. The first byte of each
 * word is its lowest.
 */
ALWAYS_INLINE const char *name_cache_intern_padded(struct name_cache *cache, uint64_t first,
						   uint64_t second)
{
	uint64_t hash = first * 0x9e3779b97f4a7c15 + second * 0x6a09e667f3bcc909;
	struct padded_name *slot =
		&cache->padded[hash / (UINT64_MAX / COUNT_OF(cache->padded) + 1)];

	return (slot->words[0] ^ first) | (slot->words[1] ^ second)
		       ? name_cache_add_padded(cache, slot, first, second)
		       : slot->name;
}

#endif
