#include "formats/events/field_value.h"

#include "util/number.h"

field_value value_of_tagged_number(struct name_cache *names, struct int128 number)
{
	uint64_t magnitude = int128_magnitude(number).low;
	char digits[NUMBER_ROOM + 1] = "-";

	if (number.high < 0 && magnitude <= VALUE_CONTENT)
		return VALUE_TAG_NEGATIVE | magnitude;

	char *end = number_put(digits + (number.high < 0), magnitude);
	const char *interned = name_cache_intern(names, digits, end - digits);

	return interned ? VALUE_TAG_DIGITS | (uintptr_t)interned : VALUE_UNKNOWN;
}

bool value_tagged_number(field_value value, struct int128 *ret)
{
	uint64_t tag = value & ~VALUE_CONTENT, content = value & VALUE_CONTENT;
	const char *digits = (const char *)(uintptr_t)content;

	if (tag == VALUE_TAG_DIGITS)
		return int128_scan(&digits, digits + strlen(digits), ret);
	*ret = int128_of(-(int64_t)content);
	return tag == VALUE_TAG_NEGATIVE;
}
