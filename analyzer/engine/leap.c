#include "analyzer/engine/leap.h"

struct leaps {
	int64_t start, end; /* the window */
	int64_t previous; /* the time of the last record so far, held within the window */
	int64_t total;
	int64_t longest_from, longest_to;
};

static struct error *watch_records(void *context, const struct event *events, size_t count)
{
	struct leaps *leaps = context;

	for (const struct event *event = events; event < events + count; event++) {
		int64_t time = MIN(MAX(event->time, leaps->previous), leaps->end);
		int64_t step = time - leaps->previous;

		if (step >= LEAP_MIN)
			leaps->total += step;
		if (step > leaps->longest_to - leaps->longest_from) {
			leaps->longest_from = leaps->previous;
			leaps->longest_to = time;
		}
		leaps->previous = time;
	}
	return NULL;
}

struct error *leaps_check(struct trace *trace, const struct settings *settings, int64_t start,
			  int64_t end)
{
	struct leaps leaps = { start, end, start };
	struct request request = { .threads = settings->threads,
				   .context = &leaps,
				   .consume = watch_records,
				   .progress = settings->progress };

	type_set_add(&request.wanted, EVENT_RECORD);
	TRY(reader_read(trace->reader, &request));
	if (leaps.total <= (leaps.previous - start) / 2)
		return NULL;

	int64_t hours = (leaps.longest_to - leaps.longest_from) / LEAP_MIN;
	long long length = hours < 48 ? hours : hours / 24;

	return error_new("its time leaps by %lld %s%s, from %s to %s with no record between, which "
			 "makes a table of over %d million rows; keep to one side of the leap with "
			 "--to or --from, or use a longer --interval",
			 length, hours < 48 ? "hour" : "day", plural(length),
			 seconds_text(leaps.longest_from).at, seconds_text(leaps.longest_to).at,
			 LEAP_ROWS_MAX / 1000000);
}
