#include "analyzer/gate/quantity.h"

#include <stdio.h>

#include "util/text.h"
#include "util/uint128.h"

struct unit {
	const char *name;
	int64_t steps;
	bool shown; /* by quantity_text(); these stand in rising order */
};

/* The first unit of each is that of the files, and a power of ten steps. */
static const struct unit units[][10] = {
	[DIMENSION_TIME] = { { "ns", 1 },
			     { "us", NS_PER_US },
			     { "ms", NS_PER_MS },
			     { "s", NS_PER_S },
			     { "min", 60 * NS_PER_S } },
	[DIMENSION_LOAD] = { { "ms/s", NS_PER_MS, true },
			     { "ns/s", 1 },
			     { "us/s", NS_PER_US },
			     { "s/s", NS_PER_S } },
	[DIMENSION_SHARE] = { { "%", ONE_PERCENT, true }, { "ms/s", 1000 } },
	[DIMENSION_RATE] = { { "1/s", 1000000 }, { "/s", 1000000, true }, { "Hz", 1000000 } },
	[DIMENSION_THROUGHPUT] = { { "B/s", 1, true },
				   { "kB/s", 1000, true },
				   { "MB/s", 1000000, true },
				   { "GB/s", 1000000000, true },
				   { "KiB/s", 1 << 10 },
				   { "MiB/s", 1 << 20 },
				   { "GiB/s", 1 << 30 },
				   { "bytes/s", 1 } },
	[DIMENSION_FREQUENCY] = { { "kHz", 1, true },
				  { "MHz", 1000, true },
				  { "GHz", 1000000, true } },
	[DIMENSION_POWER] = { { "mW", ONE_MILLIWATT, true }, { "W", 1000000, true }, { "uW", 1 } },
	[DIMENSION_NUMBER] = { { "", ONE_UNIT, true } },
	[DIMENSION_NUMBER_RATE] = { { "1/s", ONE_UNIT },
				    { "/s", ONE_UNIT, true },
				    { "Hz", ONE_UNIT } },
};

bool dimension_is_per_second(enum dimension dimension)
{
	return dimension != DIMENSION_TIME && dimension != DIMENSION_FREQUENCY &&
	       dimension != DIMENSION_NUMBER;
}

int64_t dimension_scale(enum dimension dimension)
{
	static const int64_t scales[] = {
		[DIMENSION_TIME] = 1,
		[DIMENSION_LOAD] = NS_PER_S,
		[DIMENSION_SHARE] = WHOLE_SHARE,
		[DIMENSION_RATE] = ONE_PER_S * NS_PER_S,
		[DIMENSION_THROUGHPUT] = NS_PER_S,
		[DIMENSION_FREQUENCY] = 1,
		[DIMENSION_POWER] = NS_PER_S,
		[DIMENSION_NUMBER] = ONE_UNIT,
		[DIMENSION_NUMBER_RATE] = ONE_UNIT * NS_PER_S,
	};

	return scales[dimension];
}

const char *dimension_unit(enum dimension dimension)
{
	return units[dimension][0].name;
}

static unsigned int count_digits(int64_t number)
{
	unsigned int digits = 1;

	while (number /= 10)
		digits++;
	return digits;
}

struct short_text quantity_exact(int64_t value, enum dimension dimension)
{
	unsigned int decimals = count_digits(units[dimension][0].steps) - 1;
	struct short_text text;

	for (; decimals && value % 10 == 0; decimals--)
		value /= 10;
	*number_put_fixed(text.at, value, decimals, '.') = '\0';
	return text;
}

struct short_text quantity_for_csv(int64_t value, enum dimension dimension)
{
	struct short_text text = quantity_exact(value, dimension);

	*number_pad_for_sheet(text.at, strchr(text.at, '\0')) = '\0';
	return text;
}

struct short_text quantity_text(int64_t value, enum dimension dimension)
{
	if (value == NO_VALUE)
		return (struct short_text){ "" };
	if (dimension == DIMENSION_TIME)
		return duration_text(value);

	const struct unit *best = &units[dimension][!units[dimension][0].shown];
	int64_t size = llabs(value), divisor = 1;
	struct short_text text;

	for (const struct unit *unit = best; unit->name; unit++) {
		if (unit->shown && size >= unit->steps)
			best = unit;
	}

	unsigned int decimals = count_digits(best->steps) - 1;

	for (; decimals && (!size || (size + divisor / 2) / divisor >= 10000); decimals--)
		divisor *= 10;
	size = (size + divisor / 2) / divisor;

	char *end = number_put_fixed(text.at, value < 0 ? -size : size, decimals, '.');

	snprintf(end, 8, "%s%s", strchr("/%", best->name[0]) ? "" : " ", best->name);
	return text;
}

static const struct unit *find_unit(enum dimension dimension, const char *name)
{
	/* Keyboards give the micro sign or the Greek letter, which look the same. */
	const char *micro = text_after(name, "\u00b5");

	if (!micro)
		micro = text_after(name, "\u03bc");
	for (const struct unit *unit = units[dimension]; unit->name; unit++) {
		if (micro ? unit->name[0] == 'u' && text_equal(unit->name + 1, micro)
			  : text_equal(unit->name, name))
			return unit;
	}
	return NULL;
}

bool dimension_has_unit(enum dimension dimension, const char *unit)
{
	return find_unit(dimension, unit);
}

static struct error *wrong_unit(enum dimension dimension, const char *name)
{
	SCOPED(free) struct text list = { 0 };

	if (dimension == DIMENSION_NUMBER)
		return error_new("this metric is a bare number, and takes no unit such as '%s'",
				 name);
	for (const struct unit *unit = units[dimension]; unit->name; unit++)
		text_list(&list, "%s", unit->name);
	if (!*name)
		return error_new("the unit is missing: use one of %s", list.at);
	return error_new("'%s' is not a unit of this metric: use one of %s", name, list.at);
}

/* TEXT as *DIGITS times ten to the *EXPONENT. Digits past the eighteenth are dropped. */
static bool scan_decimal(const char *text, uint64_t *digits, int64_t *exponent)
{
	bool after_point = false, any = false;
	uint64_t power;

	*digits = 0;
	*exponent = 0;
	for (; is_digit(*text) || (*text == '.' && !after_point); text++) {
		if (*text == '.') {
			after_point = true;
			continue;
		}
		any = true;
		if (*digits < UINT64_C(100000000000000000))
			*digits = *digits * 10 + (*text - '0');
		else
			++*exponent;
		*exponent -= after_point;
	}
	if (*text == 'e' || *text == 'E') {
		bool negative = *++text == '-';

		text += negative || *text == '+';
		if (!number_scan(&text, text + strlen(text), 10, &power) || power > 999)
			return false;
		*exponent += negative ? -(int64_t)power : (int64_t)power;
	}
	return any && !*text;
}

struct error *quantity_parse(const char *number, const char *unit_name, enum dimension dimension,
			     int64_t *ret)
{
	const struct unit *unit = find_unit(dimension, unit_name);
	uint64_t digits, remainder;
	int64_t exponent;
	bool is_signed = dimension_is_signed(dimension), negative = is_signed && *number == '-';

	if (!scan_decimal(number + negative, &digits, &exponent))
		return error_new("'%s' is not a number%s", number,
				 is_signed ? "" : " of zero or more");
	if (!unit)
		return wrong_unit(dimension, unit_name);

	struct uint128 steps = uint128_multiply(digits, unit->steps);

	for (; exponent < -1 && (steps.low || steps.high); exponent++)
		steps = uint128_divide(steps, 10, &remainder);
	*ret = uint128_ratio(steps, exponent < 0 ? 10 : 1);
	for (; exponent > 0 && *ret && *ret <= QUANTITY_MAX; exponent--)
		*ret *= 10;
	if (*ret > QUANTITY_MAX)
		return error_new("'%s %s' is too large", number, unit_name);
	*ret = negative ? -*ret : *ret;
	return NULL;
}

/* A spreadsheet shows, and so saves, eleven characters of a number. */
#define DIGITS_LIMIT INT64_C(10000000000)

int64_t quantity_round(int64_t value)
{
	int64_t step = 1, size = llabs(value);

	while (size / step >= DIGITS_LIMIT)
		step *= 10;
	return ORDER(value, 0) * MIN((size + step / 2) / step, QUANTITY_MAX / step) * step;
}
