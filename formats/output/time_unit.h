/* The unit that times are printed in, and what it does to a table's headings and numbers. */
#ifndef FORMATS_OUTPUT_TIME_UNIT_H
#define FORMATS_OUTPUT_TIME_UNIT_H

#include "formats/output/table.h"
#include "util/error.h"
#include "util/number.h"

struct time_unit {
	const char *name;
	unsigned int decimals;
};

/* An unknown name gets the list of valid ones. */
struct error *time_unit_find(const char *name, const struct time_unit **ret) MUST_CHECK;

/* The heading with its unit, still raw, for the caller to free. */
char *column_heading(const struct column *column, const struct time_unit *unit);

/* A number of this type, exactly; see number_put(). */
static inline char *cell_put_number(char *to, int64_t number, enum column_type type,
				    const struct time_unit *unit, char decimal_mark)
{
	unsigned int decimals = type == COLUMN_PERCENT || type == COLUMN_DECIMAL ? 3
				: unit && column_is_time(type)			 ? unit->decimals
										 : 0;

	if (decimals || (number < 0 && type != COLUMN_ID))
		return number_put_fixed(to, number, decimals, decimal_mark);
	if ((uint64_t)number >= 10)
		return number_put(to, number);
	*to = (char)('0' + number);
	return to + 1;
}

#endif
