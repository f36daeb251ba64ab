/*
 * Puts a timer's times on the trace's clock. A timer counts in CLOCK_MONOTONIC, CLOCK_REALTIME or
 * another of the kernel's clocks, and no event says which. But each expiry logs the reading `now`
 * of its timer's clock, taken shortly before the record. So the least distance between a record's
 * time and that reading is the offset between the two clocks. It may grow as fast as clocks drift.
 */
#ifndef ANALYZER_STATE_TIMER_CLOCK_H
#define ANALYZER_STATE_TIMER_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel has four clocks for timers, and a step or a late record takes a slot too. */
#define TIMER_CLOCKS 12

/* Set `trace_clock`, and zero the rest. */
struct timer_clocks {
	const char *trace_clock; /* its name, or NULL */
	struct timer_clock {
		int64_t last_used; /* 0 if the slot is free */
		int64_t offset, reading; /* the latest */
		int64_t least_late; /* the least offset of the late records in a row */
		unsigned int late_count;
		bool is_confirmed; /* two readings agree */
		bool is_trace_clock, is_other_clock;
	} clocks[TIMER_CLOCKS];
};

/* Learns from an expiry at TIME that read NOW. Returns what to add to that timer's times. */
int64_t timer_clocks_offset(struct timer_clocks *clocks, int64_t time, int64_t now);

#endif
