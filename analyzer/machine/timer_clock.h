/*
 * Puts a timer's times on the trace's clock. A timer counts in CLOCK_MONOTONIC, CLOCK_REALTIME or
 * another of the kernel's clocks, and no event says which. But each expiry logs the reading `now`
 * of its timer's clock, taken shortly before the record. So the least distance between a record's
 * time and that reading is the offset between the two clocks. It may grow as fast as clocks drift.
 */
#ifndef ANALYZER_MACHINE_TIMER_CLOCK_H
#define ANALYZER_MACHINE_TIMER_CLOCK_H

#include "formats/events/recording.h"

/* The kernel has four clocks for timers, and a step or a late record takes a slot too. */
#define TIMER_CLOCKS 12

struct timer_clocks {
	int64_t shift; /* what the file has added to the times of its records, if that is known */
	bool is_mono; /* less that, they are surely on CLOCK_MONOTONIC */
	bool is_local; /* they are surely on none of the timers' clocks */
	struct timer_clock {
		int64_t last_used; /* 0 if the slot is free */
		int64_t offset, reading; /* the latest */
		int64_t least_late; /* the least offset of the late records in a row */
		unsigned int late_count;
		bool is_confirmed; /* two readings agree */
		bool is_trace_clock, is_other_clock;
	} clocks[TIMER_CLOCKS];
};

void timer_clocks_init(struct timer_clocks *clocks, const struct recording *recording);
/* Learns from an expiry at TIME that read NOW. Returns what to add to that timer's times. */
int64_t timer_clocks_offset(struct timer_clocks *clocks, int64_t time, int64_t now);
/*
 * For a timer that was set at TIME for EXPIRES and logs no expiry: the offset of the known clock
 * on which those two are nearest. False if no clock is known yet.
 */
bool timer_clocks_guess(const struct timer_clocks *clocks, int64_t time, int64_t expires,
			int64_t *ret);

#endif
