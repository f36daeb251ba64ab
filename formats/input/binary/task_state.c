#include "formats/input/binary/task_state.h"

#include "util/memory.h"
#include "util/number.h"

enum reported {
	UNINTERRUPTIBLE = 0x2,
	DEAD = 0x10,
	PARKED = 0x40,
	IDLE = 0x80,
	PREEMPTED = 0x100,
	/* These have meant the same in every kernel. */
	STEADY = 0x3f,
};

uint64_t kernel_version(const char *release)
{
	const char *end = release ? strchr(release, '\0') : NULL;
	uint64_t major, minor, patch = 0;

	if (!release || !number_scan(&release, end, 10, &major) || *release++ != '.' ||
	    !number_scan(&release, end, 10, &minor))
		return VERSION_UNKNOWN;
	if (*release++ == '.')
		number_scan(&release, end, 10, &patch);
	return KERNEL_VERSION(MIN(major, 999), MIN(minor, 999), MIN(patch, 999));
}

struct state_bits state_bits_of_kernel(const char *release, bool is_unreported)
{
	uint64_t version = kernel_version(release);

	if (version >= KERNEL_VERSION(4, 14, 0))
		return is_unreported ? (struct state_bits){ 0x1000, 0x80, 0x40, 0x400 }
				     : (struct state_bits){ 0 };
	if (version >= KERNEL_VERSION(4, 8, 0))
		return (struct state_bits){ 0x1000, 0x40, 0x200, 0x400 };
	if (version >= KERNEL_VERSION(4, 2, 0))
		return (struct state_bits){ 0x800, 0x40, 0x200, 0x400 };
	if (version >= KERNEL_VERSION(3, 9, 0))
		return (struct state_bits){ 0x400, 0x40, 0x200 };
	return (struct state_bits){ 0x200, 0x40 };
}

uint64_t reported_state(const struct state_bits *bits, uint64_t state)
{
	if (!bits->preempted)
		return state;
	if (state & bits->preempted)
		return PREEMPTED;
	if (state & bits->dead)
		return DEAD;
	if (state & bits->parked)
		return PARKED;
	if (state & bits->no_load && state & UNINTERRUPTIBLE)
		return IDLE;
	return state & STEADY ? 1U << (31 - __builtin_clz(state & STEADY)) : 0;
}
