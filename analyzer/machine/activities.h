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

struct stack_activity {
	enum activity_kind kind;
	const char *call; /* with IN_SYSTEM_CALL: its name, interned */
};

/* What the frames of CALLCHAIN show that the kernel is doing. */
struct stack_activity activity_of_stack(const char *callchain, struct names *names);

#endif
