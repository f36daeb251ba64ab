#include "analyzer/machine/timer_clock.h"

#include <stdlib.h>

#include "util/number.h"
#include "util/text.h"

/* Offsets this close are of one clock. */
#define SAME_CLOCK (50 * NS_PER_MS)
/* A virtual CPU can stand still for this long between a reading and its record. */
#define LONGEST_DELAY NS_PER_S
/* Clocks drift apart by at most one part in this many. */
#define DRIFT 2000
/* This many late records in a row mean that a clock was stepped. */
#define STEP_SAMPLES 8
/* Text rounds a record's time to a microsecond, so it can seem to come before its reading. */
#define ROUNDING NS_PER_US
/* Two separate clocks are not this close by chance, */
#define COINCIDENCE (20 * NS_PER_US)
/* and a record that is this far behind its reading is late. */
#define DISAGREEMENT NS_PER_MS

static struct timer_clock *find_clock(struct timer_clocks *clocks, int64_t offset)
{
	struct timer_clock *oldest = clocks->clocks;

	for (struct timer_clock *clock = clocks->clocks; clock < clocks->clocks + TIMER_CLOCKS;
	     clock++) {
		if (clock->last_used && llabs(offset - clock->offset) < SAME_CLOCK)
			return clock;
		if (clock->last_used < oldest->last_used)
			oldest = clock;
	}
	*oldest = (struct timer_clock){ .offset = offset };
	return oldest;
}

static void learn(struct timer_clock *clock, int64_t time, int64_t now)
{
	int64_t offset = time - now, delay = offset - clock->offset;

	if (clock->last_used) {
		clock->is_confirmed |= now != clock->reading && llabs(delay) < 5 * COINCIDENCE;
		clock->offset =
			MIN(offset, clock->offset + MAX(time - clock->last_used, 0) / DRIFT);
	}
	if (delay < DISAGREEMENT) {
		clock->late_count = 0;
	} else if (now != clock->reading) {
		clock->least_late = clock->late_count++ ? MIN(clock->least_late, offset) : offset;
		if (clock->late_count == STEP_SAMPLES) {
			clock->offset = clock->least_late;
			clock->late_count = 0;
		}
	}
	clock->reading = now;
	clock->last_used = MAX(time, 1);

	/* Text does not name its clock, but may well be on the timers' own. */
	clock->is_other_clock |= clock->offset < -ROUNDING;
	clock->is_trace_clock =
		!clock->is_other_clock &&
		clock->offset <= (clock->is_trace_clock ? DISAGREEMENT : COINCIDENCE);
}

/* An offset that only one reading has shown is rather a late record of a clock just below it. */
static const struct timer_clock *likeliest(const struct timer_clocks *clocks,
					   const struct timer_clock *found)
{
	const struct timer_clock *best = found;

	for (const struct timer_clock *clock = clocks->clocks;
	     clock < clocks->clocks + TIMER_CLOCKS; clock++) {
		if (!found->is_confirmed && clock->is_confirmed && clock->offset < found->offset &&
		    clock->offset > found->offset - LONGEST_DELAY &&
		    (best == found || clock->offset > best->offset))
			best = clock;
	}
	return best;
}

void timer_clocks_init(struct timer_clocks *clocks, const struct recording *recording)
{
	const char *name = recording->clock ?: "";
	bool knows_shift = recording->clock_shift != CLOCK_SHIFT_UNKNOWN;

	*clocks = (struct timer_clocks){ knows_shift ? recording->clock_shift : 0,
					 knows_shift && text_equal(name, "mono"),
					 text_equal(name, "local") };
}

static int64_t offset_of(const struct timer_clocks *clocks, const struct timer_clock *clock)
{
	return clocks->shift + (clock->is_trace_clock && !clocks->is_local ? 0 : clock->offset);
}

int64_t timer_clocks_offset(struct timer_clocks *clocks, int64_t time, int64_t now)
{
	time = MIN(MAX(time - clocks->shift, 0), TIME_MAX);
	/* None of the kernel's other clocks is behind CLOCK_MONOTONIC. */
	if (clocks->is_mono && time - now >= -ROUNDING)
		return clocks->shift;

	struct timer_clock *found = find_clock(clocks, time - now);

	learn(found, time, now);
	return offset_of(clocks, likeliest(clocks, found));
}

bool timer_clocks_guess(const struct timer_clocks *clocks, int64_t time, int64_t expires,
			int64_t *ret)
{
	int64_t wanted = MIN(MAX(time - clocks->shift, 0), TIME_MAX) - expires;
	int64_t nearest = clocks->is_mono ? llabs(wanted) : INT64_MAX;

	*ret = clocks->shift;
	for (const struct timer_clock *clock = clocks->clocks;
	     clock < clocks->clocks + TIMER_CLOCKS; clock++) {
		if (clock->last_used && likeliest(clocks, clock) == clock &&
		    llabs(wanted - clock->offset) < nearest) {
			nearest = llabs(wanted - clock->offset);
			*ret = offset_of(clocks, clock);
		}
	}
	return nearest != INT64_MAX;
}
