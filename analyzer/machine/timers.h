/*
 * The high-resolution timers that threads wait for: when each was due, and whom it released.
 *
 * A thread that sleeps arms a timer of its own each time. A timerfd or a POSIX timer is armed again
 * when a thread takes up its last expiry, so it runs while the thread works, and may expire then.
 *
 * The newest kernels run no callback for a timer whose time has passed when it is set. The thread
 * just goes on, and the kernel logs hrtimer_start_expired, which may not have been recorded.
 */
#ifndef ANALYZER_MACHINE_TIMERS_H
#define ANALYZER_MACHINE_TIMERS_H

#include "analyzer/machine/exits.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/timer_clock.h"
#include "util/memo.h"

/* The fields of hrtimer_expire_entry. */
struct timer_expiry {
	const char *function;
	uint64_t hrtimer;
	int64_t now;
};

/* A timer's expiry as it concerns one thread. */
struct timer_release {
	int32_t pid;
	int64_t due; /* the time that it asked for, on the trace's clock */
	int64_t latest; /* the same with the slack that the kernel may add */
	int64_t asked; /* `due` on the timer's own clock */
	int64_t armed; /* when it set the timer */
	uint16_t cpu; /* on which it did so */
	bool was_past; /* it was due by then, and no callback ran */
	bool is_sleep; /* and not a timerfd or a POSIX timer */
	bool is_taken_up; /* it expired while the thread was busy, and the thread has noticed only
			     now */
};

/* A timer's callback that is under way. */
struct expiry {
	bool is_open, is_soft;
	int32_t pid; /* that had the CPU */
	int64_t time;
	const char *function;
	uint64_t address;
	int64_t now, offset; /* its clock's reading, and what puts that on the trace's clock */
	struct timer_release release; /* the latest that it has made; `pid` is 0 if none */
};

struct timers {
	struct threads *threads;
	const struct watchers *watchers;
	const struct interrupts *interrupts;
	bool has_contexts; /* as the recording */

	struct map owners; /* by a timer's address, the pid that armed it */
	struct map waking_functions; /* the nameless callbacks that are known to wake a thread */
	VECTOR(struct expiry)
	expiries; /* two for each CPU: in a softirq, and in a hard interrupt */
	struct timer_clocks clocks;
	struct gaps gaps;
	bool has_expiries, has_exits; /* it has met such events */
	struct memo kinds; /* by a timer's function */
};

void timers_init(struct timers *timers, const struct recording *recording, struct threads *threads,
		 const struct watchers *watchers, const struct interrupts *interrupts);
void timers_deinit(struct timers *timers);

extern const struct tracepoint hrtimer_start, hrtimer_expire_entry;
extern const struct subscription timer_events[];

/*
 * Call this for the waking EVENT of PID. If a timer's callback logged it, returns that expiry,
 * whose `release` is that of PID if the timer is known to be one that PID waited for.
 */
const struct expiry *timers_on_waking(struct timers *timers, int32_t pid,
				      const struct event *event);
/*
 * The same, unless a later interrupt is under way, which shows that the callback's exit is missing.
 * This and the next need the interrupts to be kept up.
 */
const struct expiry *expiry_unless_stale(const struct interrupts *interrupts,
					 const struct expiry *expiry, const struct event *event);
/* The expiry whose callback is sure to have logged EVENT, which is no waking; or NULL. */
const struct expiry *timers_expiry_around(const struct timers *timers, const struct event *event);
/* Whether a timer made that waking of PID. SLEPT_ON is the CPU that PID had last. */
enum timer_evidence timers_show_cause(const struct timers *timers, const struct expiry *expiry,
				      int32_t pid, uint16_t slept_on, const struct event *event);
/* Whether PID has set a timer that is still to expire. */
bool timers_are_set(const struct timers *timers, int32_t pid, int64_t now);
/* The same, with the release that is to come. Its `latest` is INT64_MAX unless it is due by NOW. */
bool timers_next_release(const struct timers *timers, int32_t pid, int64_t now,
			 struct timer_release *ret);
/* Announces the releases that were still waiting for an expiry that never comes. */
void timers_finish(struct timers *timers);

#endif
