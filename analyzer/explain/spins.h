/*
 * Whose lock a thread was waiting for while it ran. A waiter that spins never sleeps, so no waking
 * leads to the holder. btrfs's events name it, and so does the boost of priority inheritance.
 */
#ifndef ANALYZER_EXPLAIN_SPINS_H
#define ANALYZER_EXPLAIN_SPINS_H

#include "analyzer/machine/cpu_log.h"
#include "analyzer/machine/task_states.h"

struct spins {
	const struct time_ranges *windows;
	const struct task_states *states;
	struct map by_waiter; /* by pid, a struct cpu_log: the holders that it waited for */
	struct map open_holds; /* by block, pid and mode, their starts */
	struct map
		past_holds; /* by block, those that overlap a window, in the order of their ends */
	struct map boosts; /* by the waiter's pid, the boost that it has given */
	struct map waits; /* by pid, a struct cpu_log: when it waited for any lock */
	struct map contended; /* by task and lock, the waits that have begun */
	size_t kept;
};

void spins_init(struct spins *spins, const struct time_ranges *windows,
		const struct task_states *states);
void spins_deinit(struct spins *spins);

extern const struct subscription spin_events[];

/* The holders that PID waited for, or NULL. */
const struct cpu_log *spins_of(const struct spins *spins, int32_t pid);
/* How much of the time from START to END PID spent in waits for locks, whoever held them. */
int64_t spins_time_in_waits(const struct spins *spins, int32_t pid, int64_t start, int64_t end);
/* Forgets what ended by TIME. */
void spins_forget(struct spins *spins, int64_t time);

#endif
