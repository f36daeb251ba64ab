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
};

const char *name_cache_intern(struct name_cache *cache, const char *text, size_t length);

#endif
