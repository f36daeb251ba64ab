#include "analyzer/engine/time_jumps.h"

struct jumps {
	int64_t start, end; /* the window */
	int64_t previous; /* the time of the last record so far, held within the window */
	int64_t total;
	int64_t longest_from, longest_to;
};

static struct error *watch_records(void *context, const struct event *events, size_t count)
{
	struct jumps *jumps = context;

	for (const struct event *event = events; event < events + count; event++) {
		int64_t time = MIN(MAX(event->time, jumps->previous), jumps->end);
		int64_t step = time - jumps->previous;

		if (step >= TIME_JUMP_MIN)
			jumps->total += step;
		if (step > jumps->longest_to - jumps->longest_from) {
			jumps->longest_from = jumps->previous;
			jumps->longest_to = time;
		}
		jumps->previous = time;
	}
	return NULL;
}

struct error *time_jumps_check(struct trace *trace, const struct settings *settings, int64_t start,
			       int64_t end)
{
	struct jumps jumps = { start, end, start };
	struct request request = { .threads = settings->threads,
				   .context = &jumps,
				   .consume = watch_records,
				   .progress = settings->progress };

	type_set_add(&request.wanted, EVENT_RECORD);
	TRY(trace_read_aside(trace, &request));
	if (jumps.total <= (jumps.previous - start) / 2)
		return NULL;

	int64_t hours = (jumps.longest_to - jumps.longest_from) / TIME_JUMP_MIN;
	long long length = hours < 48 ? hours : hours / 24;

	return error_new("its time leaps by %lld %s%s, from %s to %s with no record between, which "
			 "makes a table of over %d million rows; keep to one side of the leap with "
			 "--to or --from, or use a longer --interval",
			 length, hours < 48 ? "hour" : "day", plural(length),
			 seconds_text(jumps.longest_from).at, seconds_text(jumps.longest_to).at,
			 TIME_JUMP_ROWS_MAX / 1000000);
}
