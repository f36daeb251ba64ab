#include "formats/events/dates.h"

#include <inttypes.h>

#include "util/number.h"

#define STEPS_MAX 4096

void dates_add(struct dates *dates, int64_t time, int64_t offset)
{
	const struct date_step *last = dates->count ? &dates->at[dates->count - 1] : NULL;

	if (time < 0 || time > TIME_MAX || offset > TIME_MAX || offset < -TIME_MAX ||
	    (last && (time <= last->time || llabs(offset - last->offset) < NS_PER_MS)))
		return;
	if (dates->count == STEPS_MAX)
		memmove(dates->at, dates->at + 1, --dates->count * sizeof(*dates->at));
	*VECTOR_PUSH(dates) = (struct date_step){ time, offset };
}

char *dates_text(const struct dates *dates)
{
	struct text text = { 0 };

	VECTOR_EACH(step, dates)
		text_printf(&text, "%" PRId64 " %" PRId64 "\n", step->time, step->offset);
	return text.at;
}

void dates_load(struct dates *dates, const char *text)
{
	for (char *end; dates->count < STEPS_MAX; text = end) {
		int64_t time = strtoll(text, &end, 10), offset = strtoll(end, &end, 10);

		if (*end != '\n' || end == text)
			return;
		dates_add(dates, time, offset);
	}
}

int64_t date_of_time(const struct dates *dates, int64_t time)
{
	return time +
	       dates->at[COUNT_BEFORE(dates->at + 1, dates->count - 1, item->time <= time)].offset;
}

int64_t time_of_date(const struct dates *dates, int64_t date)
{
	const struct date_step *step = dates->at;

	while (step + 1 < dates->at + dates->count && date - step->offset >= step[1].time)
		step++;
	return step == dates->at ? date - step->offset : MAX(date - step->offset, step->time);
}
