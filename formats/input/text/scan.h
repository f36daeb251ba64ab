/* A cursor over text that does not end in a NUL. It is inline because it meets every byte. */
#ifndef FORMATS_INPUT_TEXT_SCAN_H
#define FORMATS_INPUT_TEXT_SCAN_H

#include "util/byte_lanes.h"
#include "util/names.h"
#include "util/number.h"
#include "util/text.h"

#define SCAN_INLINE static inline __attribute__((always_inline))

/* The longest name that the kernel keeps for a task. */
#define COMM_MAX 15

struct scan {
	const char *at, *end;
};

SCAN_INLINE bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

SCAN_INLINE size_t scan_left(const struct scan *scan)
{
	return scan->end - scan->at;
}

SCAN_INLINE bool scan_starts(const struct scan *scan, const char *word)
{
	return scan_left(scan) >= strlen(word) && memcmp(scan->at, word, strlen(word)) == 0;
}

SCAN_INLINE bool scan_is(const struct scan *scan, const char *word)
{
	return scan_left(scan) == strlen(word) && scan_starts(scan, word);
}

SCAN_INLINE bool scan_skip(struct scan *scan, const char *word)
{
	if (!scan_starts(scan, word))
		return false;
	scan->at += strlen(word);
	return true;
}

/* Moves past the next WORD, wherever it is. */
SCAN_INLINE bool scan_find(struct scan *scan, const char *word)
{
	const char *found = memmem(scan->at, scan_left(scan), word, strlen(word));

	if (found)
		scan->at = found + strlen(word);
	return found;
}

SCAN_INLINE bool scan_holds(struct scan scan, const char *word)
{
	return scan_find(&scan, word);
}

/* True if there were any. */
SCAN_INLINE bool scan_blanks(struct scan *scan)
{
	const char *start = scan->at;

	while (scan->at < scan->end && is_blank(*scan->at))
		scan->at++;
	return scan->at > start;
}

SCAN_INLINE bool scan_at_word_end(const struct scan *scan)
{
	return scan->at == scan->end || is_blank(*scan->at);
}

/* Takes what comes before the next blank. */
SCAN_INLINE struct scan scan_word(struct scan *scan)
{
	const char *start = scan->at;

	while (!scan_at_word_end(scan))
		scan->at++;
	return (struct scan){ start, scan->at };
}

SCAN_INLINE bool scan_decimal(struct scan *scan, uint64_t *ret)
{
	const char *at = scan->at;
	uint64_t number = 0;

	if (scan_left(scan) >= 8) {
		size_t count = lanes_digit_count(lanes_at(at));

		if (!count)
			return false;
		number = lanes_number(lanes_at(at), count);
		at += count;
	}
	for (; at < scan->end && is_digit(*at); at++)
		number = number * 10 + (*at - '0');
	/* Nineteen digits cannot overflow. */
	if (at - scan->at > 19)
		return number_scan(&scan->at, scan->end, 10, ret);
	if (at == scan->at)
		return false;
	scan->at = at;
	*ret = number;
	return true;
}

/* With or without "0x". */
SCAN_INLINE bool scan_hex(struct scan *scan, uint64_t *ret)
{
	scan_skip(scan, "0x");
	return number_scan(&scan->at, scan->end, 16, ret);
}

/* With tracefs's option `fields`, a number is "0x1f (31)". */
static inline void scan_repetition(struct scan *scan)
{
	struct scan rest = *scan;
	uint64_t number;

	if ((scan_skip(&rest, " (-") || scan_skip(&rest, " (")) && scan_decimal(&rest, &number) &&
	    scan_skip(&rest, ")"))
		*scan = rest;
}

/* With `fields`, a kernel from 6.16 on prints an address as "NAME+0x0/0x20 [MODULE] (-2097897280)".
 */
static inline bool scan_symbol_number(struct scan *scan, uint64_t *ret)
{
	struct scan rest = *scan;

	if (!scan_holds(scan_word(&rest), "+0x"))
		return false;
	if (scan_skip(&rest, " ["))
		scan_word(&rest);
	if (!scan_skip(&rest, " ("))
		return false;

	bool negative = scan_skip(&rest, "-");

	if (!scan_decimal(&rest, ret) || !scan_skip(&rest, ")"))
		return false;
	*ret = negative ? -*ret : *ret;
	*scan = rest;
	return true;
}

/* An address, with or without "0x", or as a symbol. */
static inline bool scan_address(struct scan *scan, uint64_t *ret)
{
	struct scan rest = *scan;
	bool is_hex = scan_hex(&rest, ret);

	/* A symbol's name may start with the letters of a hex number. */
	if (!(is_hex && scan_at_word_end(&rest)) && scan_symbol_number(scan, ret))
		return true;
	scan_repetition(&rest);
	*scan = rest;
	return is_hex;
}

/* "12", "-1" (as its two's complement) or "0x1f". */
SCAN_INLINE bool scan_number(struct scan *scan, uint64_t *ret)
{
	if (scan_starts(scan, "0x"))
		return scan_hex(scan, ret) && (scan_repetition(scan), true);

	bool negative = scan_skip(scan, "-");

	if (!scan_decimal(scan, ret)) {
		/* The copy keeps the caller's cursor in registers. */
		struct scan rest = *scan;
		uint64_t number;

		if (!scan_symbol_number(&rest, &number))
			return false;
		*scan = rest;
		*ret = number;
	}
	*ret = negative ? -*ret : *ret;
	return true;
}

/* KEY, such as " pid=", and then a number with nothing stuck to it. */
SCAN_INLINE bool scan_field(struct scan *scan, const char *key, uint64_t *ret)
{
	return scan_skip(scan, key) && scan_number(scan, ret) && scan_at_word_end(scan);
}

/* The same for 32 bits, which some tools print with a sign and some without. */
SCAN_INLINE bool scan_int(struct scan *scan, const char *key, int32_t *ret)
{
	uint64_t number;

	if (!scan_field(scan, key, &number) || (number > UINT32_MAX && -number > INT32_MAX))
		return false;
	*ret = (int32_t)number;
	return true;
}

/* "12" or "12.5", times SCALE, a power of ten. Decimals that come to less than 1 are dropped. */
static inline bool scan_scaled(struct scan *scan, int64_t scale, int64_t *ret)
{
	uint64_t whole;

	if (!scan_decimal(scan, &whole) || whole >= (uint64_t)(TIME_MAX / scale))
		return false;
	*ret = (int64_t)whole * scale;
	if (scan_skip(scan, ".")) {
		for (; scan->at < scan->end && is_digit(*scan->at); scan->at++) {
			scale /= 10;
			*ret += (*scan->at - '0') * scale;
		}
	}
	return true;
}

SCAN_INLINE const char *scan_intern(struct name_cache *names, struct scan text)
{
	return name_cache_intern(names, text.at, scan_left(&text));
}

/* These work from the end, which is how to get past a name that may hold anything. */

SCAN_INLINE bool scan_back(struct scan *scan, const char *word)
{
	size_t length = strlen(word);

	if (scan_left(scan) < length || memcmp(scan->end - length, word, length) != 0)
		return false;
	scan->end -= length;
	return true;
}

SCAN_INLINE bool scan_back_blanks(struct scan *scan)
{
	const char *end = scan->end;

	while (scan->at < scan->end && is_blank(scan->end[-1]))
		scan->end--;
	return scan->end < end;
}

SCAN_INLINE struct scan scan_back_word(struct scan *scan)
{
	const char *end = scan->end;

	while (scan->at < scan->end && !is_blank(scan->end[-1]))
		scan->end--;
	return (struct scan){ scan->end, end };
}

SCAN_INLINE bool scan_back_decimal(struct scan *scan, uint64_t *ret)
{
	struct scan digits = { scan->end, scan->end };

	while (digits.at > scan->at && is_digit(digits.at[-1]))
		digits.at--;
	scan->end = digits.at;
	return scan_decimal(&digits, ret);
}

#endif
