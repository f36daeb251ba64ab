/*
 * Which cgroup v2 each thread is in. No scheduler event says so. It follows from the recorder's
 * list at the start, from forks, which inherit, and from the events that move threads.
 *
 * Some changes are not logged, or are lost in a gap. So each sighting of a thread, by a perf sample
 * or by the recorder's list at the end, is held against the time since the last news of it. If that
 * changes the answer for that time, the pass is made once more.
 */
#ifndef ANALYZER_MACHINE_CGROUPS_H
#define ANALYZER_MACHINE_CGROUPS_H

#include "analyzer/machine/processes.h"
#include "util/time_ranges.h"

/* A table that has the key pid lists this one too, and sets it with task_cgroup(). */
#define CGROUP_KEY(place)                                                                        \
	[place] = { "cgroup", KEY_TEXT, "the path of the thread's cgroup v2", .is_costly = true, \
		    .part = cgroup_events }

struct cgroups {
	const struct context *context;
	struct threads *threads;
	const struct processes *processes;
	struct time_ranges gaps;
	uint32_t changes; /* It counts up whenever the cgroup of a living thread may change. */
	bool has_known, has_unknown; /* among the values of the key so far */
};

/* A job that lists this part has to be live. It then finds the part as `context->cgroups`. */
extern const struct subscription cgroup_events[];

/*
 * The interned path of THREAD's cgroup at TIME, which may lie in the past. NULL if the recording
 * does not tell, or if THREAD is NULL, as it is for the idle task. If END is not NULL, *END is
 * brought forward to the first change after TIME.
 */
const char *thread_cgroup(struct cgroups *cgroups, struct thread *thread, int64_t time,
			  int64_t *end);

key_value cgroups_key(struct cgroups *cgroups, int32_t pid, int64_t time, int64_t *end);

/* The value of the key at PLACE for the thread PID at TIME. END is as for thread_cgroup(). */
static inline key_value task_cgroup(const struct context *context, unsigned int place, int32_t pid,
				    int64_t time, int64_t *end)
{
	return context->used_keys & KEY_BIT(place) ? cgroups_key(context->cgroups, pid, time, end)
						   : KEY_UNKNOWN;
}

/* Says so if the key was empty for any thread. */
void cgroups_report(const struct cgroups *cgroups, struct notes *warnings);

/* Before the first event. */
void cgroups_start(struct cgroups *cgroups);
/* Whether an earlier pass has met a move, for which it would have to know each thread's process. */
bool cgroups_need_processes(const struct cgroups *cgroups);
void cgroups_finish(struct cgroups *cgroups);
void cgroups_deinit(struct cgroups *cgroups);

#endif
