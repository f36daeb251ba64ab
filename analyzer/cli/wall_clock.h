/* --wall-clock: puts the date of each row's start before its other columns. */
#ifndef ANALYZER_CLI_WALL_CLOCK_H
#define ANALYZER_CLI_WALL_CLOCK_H

#include "formats/events/dates.h"
#include "formats/output/table.h"

/* Set `inner` with wall_clock_init(), and declare it SCOPED(wall_clock). */
struct wall_clock {
	struct table_sink sink, *inner;
	/* The traces whose rows are to come, in their order. */
	VECTOR(struct dated_trace {
		const char *name;
		const struct dates *dates;
		int64_t zero; /* the time that its rows show as 0 */
	})
	traces;
	size_t next, start_column, column_count;
	struct cell *cells;
};

void wall_clock_init(struct wall_clock *clock, struct table_sink *inner);
void wall_clock_scope_end(struct wall_clock *clock);

#endif
