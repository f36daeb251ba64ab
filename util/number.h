/* Exact numbers to and from text, with no floating point and no locale. */
#ifndef UTIL_NUMBER_H
#define UTIL_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL
/* No time lies further from zero (146 years), so the sum or difference of two cannot overflow. */
#define TIME_MAX (INT64_MAX / 2)

/* Reads digits in base 10 or 16 from *AT up to END, and moves *AT. False if none, or too many. */
bool number_scan(const char **at, const char *end, unsigned int base, uint64_t *ret);
/* Reads "12", "0.25" or ".5" from *AT and multiplies it by SCALE. False unless that is whole. */
bool number_scan_scaled(const char **at, int64_t scale, int64_t *ret);
/* All of TEXT as a whole number from LOW to HIGH. */
struct error *number_parse(const char *text, int64_t low, int64_t high, int64_t *ret) MUST_CHECK;
/* "1.5ms"; the units are ns, us, µs, ms, s and min. */
struct error *duration_parse(const char *text, int64_t *ret) MUST_CHECK;

/* "0-3,6". Starts zeroed; free `at`. */
struct ranges {
	struct range {
		uint64_t low, high;
	} * at;
	size_t count, capacity;
};

/* Adds to RANGES. */
struct error *ranges_parse(const char *text, struct ranges *ranges) MUST_CHECK;

#define NUMBER_ROOM 32

/* These write at most NUMBER_ROOM bytes and no NUL, and return the end. */
char *number_put(char *to, uint64_t number);
/* NUMBER / 10^DECIMALS with every decimal, and MARK as the decimal mark. */
char *number_put_fixed(char *to, int64_t number, unsigned int decimals, char mark);

/*
 * Adds a 0 to the number from START to END if it has three digits after a point, and returns its
 * end. A spreadsheet whose decimal mark is the comma would read 21.434 as 21434.
 */
static inline char *number_pad_for_sheet(const char *start, char *end)
{
	if (end - start > 4 && end[-4] == '.')
		*end++ = '0';
	return end;
}

/* Short text returned by value, for messages: printf("%s", duration_text(ns).at). */
struct short_text {
	char at[NUMBER_ROOM + 8];
};

/* Rounded to about four digits, in the unit that suits: "1.234 ms". */
struct short_text duration_text(int64_t ns);
/* Trace-clock seconds with all nine decimals: "17.250000000". */
struct short_text seconds_text(int64_t ns);

static inline int64_t floor_divide(int64_t number, int64_t divisor)
{
	return number / divisor - (number % divisor < 0);
}

#endif
