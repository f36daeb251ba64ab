/* What the kernel is doing for each thread: a system call, a work item, reclaim or compaction. */
#ifndef ANALYZER_MACHINE_ACTIVITIES_H
#define ANALYZER_MACHINE_ACTIVITIES_H

#include "analyzer/fields/syscall_names.h"
#include "analyzer/machine/task_states.h"

struct activities {
	const struct task_states *states;
	struct syscall_names syscalls;
	struct gaps gaps;
	uint32_t ends_met, ends_missed; /* a bit for each activity_kind */
};

extern const struct subscription activity_events[];

void activities_init(struct activities *activities, const struct task_states *states);
void activities_finish(struct activities *activities);
void activities_deinit(struct activities *activities);

/* What the frames of CALLCHAIN show that the kernel is doing. It knows no system calls. */
enum activity_kind activity_of_stack(const char *callchain);

#endif
