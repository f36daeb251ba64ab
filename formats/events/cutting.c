#include "formats/events/cutting.h"

#include "util/number.h"

static const char *const leads[] = { "ftally export: window ", " to ", ", complete from ",
				     ", cut from ", " to " };

char *cutting_text(const struct cutting *cutting)
{
	const int64_t times[] = { cutting->start, cutting->end, cutting->whole_from, cutting->first,
				  cutting->last };
	struct text text = { 0 };

	for (size_t i = 0; i < COUNT_OF(leads); i++)
		text_printf(&text, "%s%s", leads[i], seconds_text(times[i]).at);
	return text.at;
}

void cutting_load(struct cutting *cutting, const char *bytes, size_t size)
{
	const char *found = size ? memmem(bytes, size, leads[0], strlen(leads[0])) : NULL;
	SCOPED(free) char *text = found ? xstrndup(found, bytes + size - found) : NULL;
	int64_t times[COUNT_OF(leads)];
	const char *at = text;

	for (size_t i = 0; i < COUNT_OF(leads); i++) {
		at = at ? text_after(at, leads[i]) : NULL;
		if (!at || !number_scan_scaled(&at, NS_PER_S, &times[i]) || times[i] > TIME_MAX)
			return;
	}
	if (times[2] <= times[0] && times[0] < times[1] && times[3] <= times[2] &&
	    times[1] <= times[4])
		*cutting = (struct cutting){ times[0], times[1], times[2], times[3], times[4] };
}
