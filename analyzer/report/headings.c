#include "analyzer/report/headings.h"

#include <ctype.h>

#include "util/text.h"

/* Headings for the columns whose names are not readable as they are, or through `endings`. */
static const struct known_column {
	const char *name, *words;
	bool has_quantity;
	enum quantity quantity;
} known_columns[] = {
	{ "by_comm", "taken by" },
	{ "bytes", "size", true, QUANTITY_BYTES },
	{ "comm", "task" },
	{ "cpu", "CPU" },
	{ "deadline_ns", "deadline", true, QUANTITY_NS },
	{ "dev", "device" },
	{ "energy_uj", "energy", true, QUANTITY_MICROJOULES },
	{ "handler", "time" },
	{ "max", "highest" },
	{ "mean_khz", "mean frequency", true, QUANTITY_KHZ },
	{ "min", "lowest" },
	{ "op", "operation" },
	{ "owner", "tree" },
	{ "pid", "PID" },
	{ "power_mw", "power (mW)" },
	{ "prio", "priority" },
	{ "residency", "time known" },
	{ "runtime_max", "longest run" },
	{ "self", "own time" },
	{ "service", "service time" },
	{ "service_max", "longest request" },
	{ "span", "time" },
	{ "time_max", "longest stay" },
	{ "uncharged", "time not in the model" },
};

static const struct {
	const char *ending, *adjective;
} endings[] = { { "_max", "longest " }, { "_mean", "mean " } };

static struct heading heading_of(const struct column *column)
{
	const char *ending = strrchr(column->name, '_');

	for (const struct known_column *known = known_columns;
	     known < known_columns + COUNT_OF(known_columns); known++) {
		if (text_equal(known->name, column->name))
			return (struct heading){ xstrdup(known->words), known->has_quantity,
						 known->quantity };
	}
	if (column->type == COLUMN_PERCENT)
		return (struct heading){ xstrdup("share of the window") };
	for (size_t i = 0; ending && i < COUNT_OF(endings); i++) {
		if (text_equal(ending, endings[i].ending))
			return (struct heading){ xasprintf("%s%.*s", endings[i].adjective,
							   (int)(ending - column->name),
							   column->name) };
	}
	return (struct heading){ xstrdup(column->name) };
}

void headings_add(struct listing *listing)
{
	for (size_t i = 0; i < listing->grid->column_count; i++) {
		struct heading heading = heading_of(&listing->grid->columns[i]);

		heading.text[0] = (char)toupper((unsigned char)heading.text[0]);
		*VECTOR_PUSH(&listing->headings) = heading;
	}
}
