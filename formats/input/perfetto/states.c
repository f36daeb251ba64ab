#include "formats/input/perfetto/states.h"

/* Of a task's own bits. The kernel reports both of the last two as the first. */
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000

struct state_reading state_reading_of(const struct perfetto_file *file)
{
	const char *release = file->recording->kernel;
	uint64_t version = kernel_version(release);

	return (struct state_reading){ state_bits_of_kernel(release, false),
				       state_bits_of_kernel(release, true), file->has_own_states,
				       version != VERSION_UNKNOWN &&
					       version >= KERNEL_VERSION(5, 15, 0) };
}

uint64_t read_state(const struct state_reading *reading, uint64_t state)
{
	if (state == TASK_FROZEN || (state == TASK_RTLOCK_WAIT && reading->has_rt_lock_waits))
		return TASK_UNINTERRUPTIBLE;

	/* The bit of a dead task is the one that is reported for an idle worker. */
	bool is_own = is_plainly_own_state(state) ||
		      (reading->has_own_states && state == reading->own.dead);

	return reported_state(is_own ? &reading->own : &reading->reported, state);
}
