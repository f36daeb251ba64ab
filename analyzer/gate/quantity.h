/* The gate's values: whole numbers of a small step, so that text holds them exactly. */
#ifndef ANALYZER_GATE_QUANTITY_H
#define ANALYZER_GATE_QUANTITY_H

#include "analyzer/declare/metric.h"

/* A run that has no value, or a result that the runs cannot give. */
#define NO_VALUE INT64_MIN

/* The unit that files use: "ns", "ms/s", "%", "1/s", "B/s", "kHz", "mW", or "" for a bare number.
 */
const char *dimension_unit(enum dimension dimension);
/* Whether a table's value is divided by the known time. */
bool dimension_is_per_second(enum dimension dimension);
/* A table's value times this, and divided by the known time in ns if that applies, is in steps. */
int64_t dimension_scale(enum dimension dimension);

static inline bool dimension_is_signed(enum dimension dimension)
{
	return dimension == DIMENSION_NUMBER || dimension == DIMENSION_NUMBER_RATE;
}

/* To the ten digits that a spreadsheet keeps. */
int64_t quantity_round(int64_t value);
/* The exact number in that unit, with no trailing zeros: "12.5". */
struct short_text quantity_exact(int64_t value, enum dimension dimension);
/* The same for a CSV file, where it never has three decimals: "1.2340". */
struct short_text quantity_for_csv(int64_t value, enum dimension dimension);
/* About four digits and the unit that suits, for people: "12.50 ms/s". NO_VALUE gives "". */
struct short_text quantity_text(int64_t value, enum dimension dimension);
/* Whether UNIT is one of the dimension's. */
bool dimension_has_unit(enum dimension dimension, const char *unit);
/*
 * NUMBER is digits with an optional point and exponent, and a minus if the dimension is signed.
 * UNIT is any unit of the dimension.
 */
struct error *quantity_parse(const char *number, const char *unit, enum dimension dimension,
			     int64_t *ret) MUST_CHECK;

#endif
