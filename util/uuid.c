#include "util/uuid.h"

const char *uuid_intern(struct name_cache *names, const uint8_t bytes[UUID_BYTES])
{
	static const char digits[] = "0123456789abcdef";
	char text[UUID_LENGTH], *to = text;

	for (int i = 0; i < UUID_BYTES; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*to++ = '-';
		*to++ = digits[bytes[i] >> 4];
		*to++ = digits[bytes[i] & 15];
	}
	return name_cache_intern(names, text, sizeof(text));
}
