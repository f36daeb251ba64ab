#include "util/number.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

#include "util/text.h"
#include "util/uint128.h"

static unsigned int digit_value(char c)
{
	if (is_digit(c))
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

bool number_scan(const char **at, const char *end, unsigned int base, uint64_t *ret)
{
	const char *next = *at;
	uint64_t number = 0;

	for (; next < end && digit_value(*next) < base; next++) {
		if (__builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit_value(*next), &number))
			return false;
	}
	if (next == *at)
		return false;
	*at = next;
	*ret = number;
	return true;
}

bool number_scan_scaled(const char **at, int64_t scale, int64_t *ret)
{
	const char *next = *at, *end = next + strlen(next);
	uint64_t whole = 0, fraction = 0, denominator = 1, remainder;

	if (!number_scan(&next, end, 10, &whole) && !(next[0] == '.' && is_digit(next[1])))
		return false;
	if (*next == '.') {
		for (next++; is_digit(*next); next++) {
			if (denominator < 1000000000000000000ULL) {
				fraction = fraction * 10 + (*next - '0');
				denominator *= 10;
			} else if (*next != '0') {
				return false;
			}
		}
	}
	fraction = uint128_divide(uint128_multiply(fraction, scale), denominator, &remainder).low;
	if (remainder || __builtin_mul_overflow(whole, scale, ret) ||
	    __builtin_add_overflow(*ret, fraction, ret) || *ret > TIME_MAX)
		return false;
	*at = next;
	return true;
}

struct error *number_parse(const char *text, int64_t low, int64_t high, int64_t *ret)
{
	const char *at = text;
	uint64_t number;

	if (!number_scan(&at, at + strlen(at), 10, &number) || *at || number > (uint64_t)high ||
	    (int64_t)number < low)
		return error_new("'%s' is not a whole number from %" PRId64 " to %" PRId64, text,
				 low, high);
	*ret = number;
	return NULL;
}

struct error *duration_parse(const char *text, int64_t *ret)
{
	/* Keyboards give the micro sign or the Greek letter, which look the same. */
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "\u00b5s", NS_PER_US },
		{ "\u03bcs", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "min", 60 * NS_PER_S },
	};
	size_t digits = strspn(text, "0123456789.");
	const char *unit = text + digits + strspn(text + digits, " ");

	if (digits && !*unit)
		return error_new("'%s' has no unit: add ns, us, ms, s or min, as in %sms", text,
				 text);
	for (size_t i = 0; digits && i < COUNT_OF(units); i++) {
		const char *at = text;

		if (!text_equal(unit, units[i].name))
			continue;
		if (!number_scan_scaled(&at, units[i].ns, ret) || at != text + digits)
			return error_new(
				"'%s' is not a whole number of nanoseconds below 146 years", text);
		return NULL;
	}
	return error_new("'%s' is not a duration such as 100ms or 1.5s (units: ns, us, ms, s, min)",
			 text);
}

struct error *ranges_parse(const char *text, struct ranges *ranges)
{
	const char *at = text, *end = text + strlen(text);

	for (;;) {
		struct range range;

		at += strspn(at, " ");
		if (!number_scan(&at, end, 10, &range.low))
			break;
		range.high = range.low;
		if (*at == '-') {
			at++;
			if (!number_scan(&at, end, 10, &range.high) || range.high < range.low)
				break;
		}
		*VECTOR_PUSH(ranges) = range;
		if (!*at)
			return NULL;
		if (*at++ != ',')
			break;
	}
	return error_new("'%s' is not a list of numbers such as 0-3,6", text);
}

static const uint64_t powers_of_ten[] = {
	1ULL,
	10ULL,
	100ULL,
	1000ULL,
	10000ULL,
	100000ULL,
	1000000ULL,
	10000000ULL,
	100000000ULL,
	1000000000ULL,
	10000000000ULL,
	100000000000ULL,
	1000000000000ULL,
	10000000000000ULL,
	100000000000000ULL,
	1000000000000000ULL,
	10000000000000000ULL,
	100000000000000000ULL,
	1000000000000000000ULL,
	10000000000000000000ULL,
};

#define EIGHT_DIGITS 100000000

/* The last LENGTH, from 1 to 8, of NUMBER's eight digits. Each step halves all groups at once. */
static inline char *put_few_digits(char *to, uint32_t number, unsigned int length)
{
	uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = (fours - 100 * hundreds) << 16 | hundreds;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
	uint64_t digits = (twos - 10 * tens) << 8 | tens | 0x3030303030303030;

	digits = htole64(digits >> 8 * (8 - length));
	memcpy(to, &digits, sizeof(digits));
	return to + length;
}

/* Exactly LENGTH digits, with few branches: a large table is mostly this. */
static inline char *put_digits(char *to, uint64_t number, unsigned int length)
{
	if (length <= 8)
		return put_few_digits(to, number, length);
	if (length > 16)
		to = put_few_digits(to, number / EIGHT_DIGITS / EIGHT_DIGITS, length - 16);
	to = put_few_digits(to, number / EIGHT_DIGITS % EIGHT_DIGITS, MIN(length - 8, 8));
	return put_few_digits(to, number % EIGHT_DIGITS, 8);
}

char *number_put(char *to, uint64_t number)
{
	/* 1233 / 4096 is just below log10(2), so the guess is right or one short. */
	unsigned int guess = (64 - __builtin_clzll(number | 1)) * 1233 >> 12;

	return put_digits(to, number, guess + ((number | 1) >= powers_of_ten[guess]));
}

char *number_put_fixed(char *to, int64_t number, unsigned int decimals, char mark)
{
	uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number;

	if (number < 0)
		*to++ = '-';
	if (!decimals)
		return number_put(to, size);
	to = number_put(to, size / powers_of_ten[decimals]);
	*to++ = mark;
	return put_digits(to, size % powers_of_ten[decimals], decimals);
}

struct short_text duration_text(int64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
	unsigned int dropped = 0, exponent;
	struct short_text text;

	while (dropped < 9 && (size + powers_of_ten[dropped] / 2) / powers_of_ten[dropped] >= 10000)
		dropped++;

	int64_t digits = (int64_t)((size + powers_of_ten[dropped] / 2) / powers_of_ten[dropped]);

	exponent = size < 1000 ? 0 : MIN((dropped + 3) / 3 * 3, 9);

	char *end = number_put_fixed(text.at, ns < 0 ? -digits : digits, exponent - dropped, '.');

	snprintf(end, 4, " %s", units[exponent / 3]);
	return text;
}

struct short_text seconds_text(int64_t ns)
{
	struct short_text text;

	*number_put_fixed(text.at, ns, 9, '.') = '\0';
	return text;
}
