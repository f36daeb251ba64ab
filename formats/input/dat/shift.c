/* Times have 62 bits and the samples' numbers have 64, so nothing here overflows 128 bits. */
#include "formats/input/dat/shift.h"

#include "util/int128.h"
#include "util/number.h"

static struct int128 scaled(uint64_t time, uint64_t factor, unsigned int fraction)
{
	return int128_signed(uint128_shift_right(uint128_multiply(time, factor), fraction), false);
}

/* How far the offset has moved by TIME, on the straight line through FROM and TO. */
static struct int128 drift(const struct clock_sample *from, const struct clock_sample *to,
			   int64_t time)
{
	int64_t span = (int64_t)(to->time - from->time), elapsed = time - (int64_t)from->time;
	struct int128 rise =
		int128_add(int128_of(to->offset), int128_negate(int128_of(from->offset)));
	struct int128 product =
		int128_multiply(elapsed < 0 ? int128_negate(rise) : rise, llabs(elapsed));
	/* trace-cmd adds a half and then cuts towards zero, even where the drift is negative. */
	struct int128 raised = int128_add(product, int128_of(span / 2));
	uint64_t remainder;

	return int128_signed(uint128_divide(int128_magnitude(raised), span, &remainder),
			     raised.high < 0);
}

static struct int128 on_host_clock(const struct clock_samples *samples, bool interpolates,
				   int64_t time)
{
	/* trace-cmd ignores the scaling of a lone sample. */
	if (samples->count < 2)
		return int128_add(int128_of(time),
				  int128_of(samples->count ? samples->at[0].offset : 0));

	/* The first two samples also serve all earlier times, and the last two all later ones. */
	const struct clock_sample *from =
		samples->at +
		COUNT_BEFORE(samples->at + 1, samples->count - 2, item->time <= (uint64_t)time);
	struct int128 host =
		int128_add(scaled(time, from->scaling, from->fraction), int128_of(from->offset));

	return interpolates ? int128_add(host, drift(from, from + 1, time)) : host;
}

int64_t shift_time(const struct shift *shift, const struct clock_samples *samples, int64_t time)
{
	const struct time_correction *correction = &shift->correction;
	struct int128 host = on_host_clock(samples, shift->interpolates, time);

	if (correction->multiplier) {
		if (host.high)
			return -1;
		host = scaled(host.low, correction->multiplier, correction->shift);
	}
	host = int128_add(host, int128_of(correction->offset));
	return host.high || host.low > TIME_MAX ? -1 : (int64_t)host.low;
}
