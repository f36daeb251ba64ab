/*
 * Puts a timer's times on the trace's clock. A timer counts in CLOCK_MONOTONIC, CLOCK_REALTIME or
 * another of the kernel's clocks, and no event says which. But each expiry logs the reading `now`
 * of its timer's clock, taken shortly before the record. So the least distance lately between a
 * record's time and that reading is the offset between the two clocks.
 */
#ifndef ANALYZER_STATE_TIMER_CLOCK_H
#define ANALYZER_STATE_TIMER_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel has four clocks for timers, and a step of the time of day makes a new offset. */
#define TIMER_CLOCKS 6

/* Set `trace_clock`, and zero the rest. */
struct timer_clocks {
	const char *trace_clock; /* its name, or NULL */
	struct timer_clock {
		int64_t last_used; /* 0 if the slot is free */
		int64_t since, least, least_before; /* of this period of samples and of the last */
		bool is_trace_clock, is_other_clock;
	} clocks[TIMER_CLOCKS];
};

/* Learns from an expiry at TIME that read NOW. Returns what to add to that timer's times. */
int64_t timer_clocks_offset(struct timer_clocks *clocks, int64_t time, int64_t now);

#endif
