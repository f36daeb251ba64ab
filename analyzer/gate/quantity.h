/* The gate's values: whole numbers of a small step, so that text holds them exactly. */
#ifndef ANALYZER_GATE_QUANTITY_H
#define ANALYZER_GATE_QUANTITY_H

#include "util/number.h"

/* No value is larger, so a double holds each one, and the sum of two, exactly. */
#define QUANTITY_MAX (INT64_C(1) << 52)
#define ONE_PERCENT INT64_C(10000)
#define WHOLE_SHARE (100 * ONE_PERCENT)

enum dimension {
	DIMENSION_TIME, /* in ns */
	DIMENSION_LOAD, /* in ns per second */
	DIMENSION_SHARE, /* in millionths */
	DIMENSION_RATE, /* in millionths per second */
	DIMENSION_THROUGHPUT, /* in bytes per second */
	DIMENSION_FREQUENCY, /* in kHz */
};

/* The unit that files use: "ns", "ms/s", "%", "1/s", "B/s" or "kHz". */
const char *dimension_unit(enum dimension dimension);
/* The exact number in that unit, with no trailing zeros: "12.5". */
struct short_text quantity_exact(int64_t value, enum dimension dimension);
/* About four digits and the unit that suits, for people: "12.50 ms/s". */
struct short_text quantity_text(int64_t value, enum dimension dimension);
/* Whether UNIT is one of the dimension's. */
bool dimension_has_unit(enum dimension dimension, const char *unit);
/* NUMBER is digits with an optional point and exponent; UNIT is any unit of the dimension. */
struct error *quantity_parse(const char *number, const char *unit, enum dimension dimension,
			     int64_t *ret) MUST_CHECK;

#endif
