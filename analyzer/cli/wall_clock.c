#include "analyzer/cli/wall_clock.h"

#include "util/date.h"

static void begin(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct wall_clock *clock = (struct wall_clock *)sink;
	SCOPED(free) struct column *all = xcalloc(count + 1, sizeof(*all));

	all[0] = (struct column){ "time", COLUMN_TEXT };
	memcpy(all + 1, columns, count * sizeof(*columns));
	for (clock->start_column = 0; columns[clock->start_column].type != COLUMN_INSTANT;)
		clock->start_column++;
	clock->next = 0;
	clock->column_count = count;
	clock->cells = xrealloc(clock->cells, count + 1, sizeof(*clock->cells));
	clock->inner->begin(clock->inner, all, count + 1);
}

static bool row(struct table_sink *sink, const struct cell *cells)
{
	struct wall_clock *clock = (struct wall_clock *)sink;

	/* With several traces, a row starts with the name of its own. */
	while (clock->next + 1 < clock->traces.count &&
	       clock->traces.at[clock->next].name != cells->text)
		clock->next++;

	const struct dated_trace *trace = &clock->traces.at[clock->next];
	struct short_text date = date_text(
		date_of_time(trace->dates, cells[clock->start_column].number + trace->zero));

	clock->cells[0] = cell_text(date.at);
	memcpy(clock->cells + 1, cells, clock->column_count * sizeof(*cells));
	return clock->inner->row(clock->inner, clock->cells);
}

void wall_clock_init(struct wall_clock *clock, struct table_sink *inner)
{
	*clock = (struct wall_clock){ { begin, row }, inner };
}

void wall_clock_scope_end(struct wall_clock *clock)
{
	free(clock->traces.at);
	free(clock->cells);
}
