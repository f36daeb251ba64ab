/* What a recording can say about the threads' cgroups: events, and lists of a recorder's. */
#ifndef FORMATS_EVENTS_CGROUP_H
#define FORMATS_EVENTS_CGROUP_H

#include "formats/events/tracepoint.h"
#include "util/names.h"

/* The kernel's number for the hierarchy of cgroup v2. */
#define CGROUP_V2_ROOT 0

/* It names the leader if a whole process moves, and does not say whether that is so. */
struct cgroup_move {
	const char *dst_path;
	int32_t dst_root, pid;
};

/* A cgroup has got its first thread, or lost its last. Its ancestors follow, if they change too. */
struct cgroup_population {
	const char *path;
	int32_t root, val;
};

/* The thread that logged it is in this cgroup. */
struct cgroup_sample {
	const char *path; /* NULL if the recording has no name for it */
};

extern const struct tracepoint cgroup_attach_task; /* cgroup_move */
extern const struct tracepoint cgroup_notify_populated; /* cgroup_population */
extern const struct tracepoint cgroup_sample; /* It comes before the events of a perf sample. */

/* A probe around each write to cgroup.threads, which moves one thread and not its process. */
#define THREAD_MOVE_PROBE "thread_move"
#define THREAD_MOVE_FUNCTION "cgroup_threads_write"
extern const struct tracepoint thread_move_begin, thread_move_end;

/* Starts zeroed; free `at`. */
struct cgroup_list {
	struct listed_thread {
		const char *path; /* interned */
		int32_t pid;
	} * at;
	size_t count, capacity;
};

/* TEXT has a line with each cgroup's path, and after that a line with the id of each thread. */
void cgroup_list_load(struct cgroup_list *list, struct names *names, const char *text);

#endif
