/* UUIDs as the kernel prints them: lower-case hexadecimal, in groups of 8-4-4-4-12 digits. */
#ifndef UTIL_UUID_H
#define UTIL_UUID_H

#include "util/names.h"

#define UUID_BYTES 16
#define UUID_LENGTH 36

/* The interned text of a UUID, so that it is the same name from every kind of recording. */
const char *uuid_intern(struct name_cache *names, const uint8_t bytes[UUID_BYTES]);

#endif
