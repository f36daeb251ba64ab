/* The stretch of time that a tally covers. */
#ifndef ANALYZER_TALLY_WINDOW_H
#define ANALYZER_TALLY_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

struct window {
	int64_t start, end;
	/* The first record, or --from. It is later than `start` if a wait began before that record.
	 */
	int64_t origin;
	int64_t lost; /* the time in which any CPU was in a gap that concerns this table */
	bool has_gaps; /* This is true even if the gaps have no length. */
};

struct tally;

const struct window *tally_window(const struct tally *tally);

#endif
