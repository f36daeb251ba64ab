#include "analyzer/state/timer_clock.h"

#include <stdlib.h>

#include "util/number.h"
#include "util/text.h"

/* Offsets this close are of one clock: no record comes that long after its reading. */
#define SAME_CLOCK (50 * NS_PER_MS)
/* Clocks drift apart by up to 500 millionths, so samples count for at most twice this long. */
#define SAMPLE_PERIOD (50 * NS_PER_MS)
/* Text rounds a record's time to a microsecond, so it can seem to come before its reading. */
#define ROUNDING NS_PER_US
/* Two separate clocks are not this close by chance, */
#define COINCIDENCE (20 * NS_PER_US)
/* and one clock is not this far from itself in a whole period of samples. */
#define DISAGREEMENT NS_PER_MS

static int64_t least_offset(const struct timer_clock *clock)
{
	return MIN(clock->least, clock->least_before);
}

static struct timer_clock *find_clock(struct timer_clocks *clocks, int64_t time, int64_t offset)
{
	struct timer_clock *oldest = clocks->clocks;

	for (struct timer_clock *clock = clocks->clocks; clock < clocks->clocks + TIMER_CLOCKS;
	     clock++) {
		if (clock->last_used && llabs(offset - least_offset(clock)) < SAME_CLOCK)
			return clock;
		if (clock->last_used < oldest->last_used)
			oldest = clock;
	}
	*oldest = (struct timer_clock){ .since = time, .least = offset, .least_before = offset };
	return oldest;
}

static bool is_named(const struct timer_clocks *clocks, const char *name)
{
	return clocks->trace_clock && text_equal(clocks->trace_clock, name);
}

int64_t timer_clocks_offset(struct timer_clocks *clocks, int64_t time, int64_t now)
{
	int64_t offset = time - now;

	if (offset >= -ROUNDING && offset < SAME_CLOCK && is_named(clocks, "mono"))
		return 0;

	struct timer_clock *clock = find_clock(clocks, time, offset);

	if (time - clock->since >= SAMPLE_PERIOD) {
		clock->least_before =
			time - clock->last_used < SAMPLE_PERIOD ? clock->least : offset;
		clock->least = offset;
		clock->since = time;
	}
	clock->least = MIN(clock->least, offset);
	clock->last_used = MAX(time, 1);

	/* Text does not name its clock, but may well be on the timers' own. Then times are exact.
	 */
	int64_t least = least_offset(clock);

	clock->is_other_clock |= least < -ROUNDING;
	clock->is_trace_clock = !clock->is_other_clock &&
				least <= (clock->is_trace_clock ? DISAGREEMENT : COINCIDENCE);
	return clock->is_trace_clock && !is_named(clocks, "local") ? 0 : least;
}
