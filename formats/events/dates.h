/* How a trace's clock is tied to the date. */
#ifndef FORMATS_EVENTS_DATES_H
#define FORMATS_EVENTS_DATES_H

#include "util/text.h"

/* The two move apart when the date is set, and when a clock stands still in a suspend. */
struct dates {
	struct date_step {
		int64_t time; /* on the trace's clock; the first step also holds before its time */
		int64_t offset; /* from there to the ns since 1970 in UTC */
	} * at;
	size_t count, capacity;
};

/* TIME is later than before. An offset within a millisecond of the last one is no step. */
void dates_add(struct dates *dates, int64_t time, int64_t offset);
/* A line "TIME OFFSET" for each step. The caller frees the text, which is NULL for none. */
char *dates_text(const struct dates *dates);
void dates_load(struct dates *dates, const char *text);

/* These two need a step. A date that the clock has jumped over gives the time of that jump. */
int64_t date_of_time(const struct dates *dates, int64_t time);
int64_t time_of_date(const struct dates *dates, int64_t date);

#endif
