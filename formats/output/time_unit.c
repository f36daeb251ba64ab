#include "formats/output/time_unit.h"

/* The first is the default. */
static const struct time_unit time_units[] = {
	{ "ns", 0 }, { "us", 3 }, { "ms", 6 }, { "s", 9 }, { NULL },
};

struct error *time_unit_find(const char *name, const struct time_unit **ret)
{
	bool micro = text_equal(name, "\u00b5s") || text_equal(name, "\u03bcs");

	for (const struct time_unit *unit = time_units; unit->name; unit++) {
		if (text_equal(unit->name, micro ? "us" : name)) {
			*ret = unit;
			return NULL;
		}
	}
	return error_new("there is no unit '%s'; the units are ns, us, ms, s", name);
}

char *column_heading(const struct column *column, const struct time_unit *unit)
{
	if (!column_is_time(column->type) || column->bare)
		return xstrdup(column->name);
	return xasprintf("%s_%s", column->name, (unit ?: time_units)->name);
}
