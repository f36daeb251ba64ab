/*
 * Since Linux 4.14 the kernel sums a task's state up in one bit for prev_state. Recorders built on
 * BPF may write the task's own bits instead, where 0x402 is an idle worker and 0x80 a dead task.
 */
#ifndef FORMATS_INPUT_PERFETTO_STATES_H
#define FORMATS_INPUT_PERFETTO_STATES_H

#include "formats/input/binary/task_state.h"
#include "formats/input/perfetto/file.h"

/* The highest that a kernel reports, except for the mark of preemption in early releases of 4.14.
 */
#define REPORTED_STATE_MAX 0x100
#define EARLY_PREEMPTED 0x1000

struct state_reading {
	struct state_bits reported, own;
	bool has_own_states, has_rt_lock_waits;
};

static inline bool is_plainly_own_state(uint64_t state)
{
	return state > REPORTED_STATE_MAX && state != EARLY_PREEMPTED;
}

struct state_reading state_reading_of(const struct perfetto_file *file);
/* STATE as kernels report it since 4.14. */
uint64_t read_state(const struct state_reading *reading, uint64_t state);

#endif
