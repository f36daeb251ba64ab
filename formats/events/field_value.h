/*
 * The value of a field that the user names. Nothing declares its type, which may differ from one
 * recording to the next, so the value carries it: it is a number, text, or unknown. It still takes
 * one word, and within a recording equal values are equal words, whatever their fields' sizes.
 *
 * A number that is not negative stands for itself, unless its top four bits are 1000. Words that
 * start like that hold the rest: a tag in the next two bits, and 58 bits of content.
 */
#ifndef FORMATS_EVENTS_FIELD_VALUE_H
#define FORMATS_EVENTS_FIELD_VALUE_H

#include "util/int128.h"
#include "util/names.h"

typedef uint64_t field_value;

#define VALUE_CONTENT ((UINT64_C(1) << 58) - 1)
#define VALUE_TAG_TEXT (UINT64_C(0x20) << 58) /* the address of interned text */
#define VALUE_TAG_NEGATIVE (UINT64_C(0x21) << 58) /* a negative number's magnitude */
#define VALUE_TAG_DIGITS (UINT64_C(0x22) << 58) /* any other number, as interned text */
#define VALUE_ABSENT (UINT64_C(0x23) << 58) /* the event has no such field */
/* Empty text is unknown too. */
#define VALUE_UNKNOWN VALUE_TAG_TEXT

static inline bool value_stands_for_itself(field_value value)
{
	return value >> 60 != 8;
}

/* TEXT is interned, or NULL. */
static inline field_value value_of_text(const char *text)
{
	return VALUE_TAG_TEXT | (uintptr_t)text;
}

field_value value_of_tagged_number(struct name_cache *names, struct int128 number);

/* NUMBER fits in 64 bits. */
static inline field_value value_of_number(struct name_cache *names, struct int128 number)
{
	return !number.high && value_stands_for_itself(number.low)
		       ? number.low
		       : value_of_tagged_number(names, number);
}

static inline field_value value_of_unsigned(struct name_cache *names, uint64_t number)
{
	return value_of_number(names, (struct int128){ number });
}

static inline field_value value_of_signed(struct name_cache *names, int64_t number)
{
	return value_of_number(names, int128_of(number));
}

/* NULL unless it is text. */
static inline const char *value_text(field_value value)
{
	return (value & ~VALUE_CONTENT) == VALUE_TAG_TEXT
		       ? (const char *)(uintptr_t)(value & VALUE_CONTENT)
		       : NULL;
}

bool value_tagged_number(field_value value, struct int128 *ret);

/* False unless it is a number. */
static inline bool value_number(field_value value, struct int128 *ret)
{
	*ret = (struct int128){ value };
	return value_stands_for_itself(value) || value_tagged_number(value, ret);
}

#endif
