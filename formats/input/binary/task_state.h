/* The bits of prev_state, for files that do not describe them as an event's `format` does. */
#ifndef FORMATS_INPUT_BINARY_TASK_STATE_H
#define FORMATS_INPUT_BINARY_TASK_STATE_H

#include <stdbool.h>
#include <stdint.h>

#define KERNEL_VERSION(major, minor, patch) (((major)*1000ULL + (minor)) * 1000 + (patch))
#define VERSION_UNKNOWN UINT64_MAX

/* Of a RELEASE such as "4.9.337-perf", which may be NULL. */
uint64_t kernel_version(const char *release);

/* Where a kernel keeps the bits that have moved. All are 0 if it reports states as today's do. */
struct state_bits {
	uint32_t preempted, dead, parked, no_load;
};

/*
 * For a kernel RELEASE such as "4.9.337-perf"; NULL stands for a recent one. With IS_UNREPORTED the
 * states are the task's own, which since Linux 4.14 differ from those that ftrace reports.
 */
struct state_bits state_bits_of_kernel(const char *release, bool is_unreported);
/* STATE as kernels report it since 4.14: one bit, or 0x100 for a task that was preempted. */
uint64_t reported_state(const struct state_bits *bits, uint64_t state);

#endif
