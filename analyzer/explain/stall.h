/* A stall, and the critical path that explains it. All names belong to the recording. */
#ifndef ANALYZER_EXPLAIN_STALL_H
#define ANALYZER_EXPLAIN_STALL_H

#include "analyzer/machine/task_states.h"
#include "formats/output/table.h"

enum cause {
	CAUSE_RUNNING,
	CAUSE_PREEMPTED,
	CAUSE_IRQ,
	CAUSE_IDLE,
	CAUSE_TIMER,
	CAUSE_IO,
	CAUSE_UNKNOWN,
};

extern const char *const cause_names[];

/* Why a piece's cause is unknown. */
enum blind_spot {
	BLIND_NOWHERE,
	BLIND_GAP,
	BLIND_SUSPEND,
	BLIND_NO_SWITCHES,
	BLIND_SWITCH_MISSING,
	BLIND_UNRECORDED_CPU,
	BLIND_NO_WAKING,
	BLIND_NEVER_WOKEN,
	BLIND_NEVER_RAN,
	BLIND_MOVED,
	BLIND_WAKER_UNSURE,
	BLIND_NO_CONTEXT,
	BLIND_UNNAMED_INTERRUPT,
	BLIND_NO_TIMER_EVENTS,
	BLIND_TIMER_UNDATED,
	BLIND_KERNEL_INTERRUPT,
	BLIND_HALF_A_HANDLER,
	BLIND_TOO_DEEP,
	BLIND_SPOTS
};

/* The threads on a path, from the stalled one down. */
#define CHAIN_MAX 64

/* A thread on the path, as reached from the one above it. The first is the stalled thread. */
struct link {
	enum link_kind {
		LINK_STALLED,
		LINK_WAKER, /* the thread above slept until this one woke it */
		LINK_HOLDER, /* it spun for a lock that this one held */
		LINK_PARENT, /* it did not exist until this one made it */
		LINK_TIMER, /* its timer was due, and this one had to run it */
		LINK_INTERRUPT, /* its interrupt had come, and this one had to handle it */
	} kind;
	uint32_t above, depth;
	struct sched_task
		who; /* with the lowest priority that it had; that is INT32_MIN if unknown */
};

struct piece {
	int64_t start, end;
	uint32_t link; /* the thread on the path */
	enum cause cause;
	enum blind_spot blind_spot;
	uint16_t cpu; /* or CPU_UNKNOWN */
	bool is_before_waking; /* its timer or interrupt was due, but had not yet made it runnable
				*/
	/* The pid is PID_UNKNOWN for a handler, a CPU or a device, and the name NULL if unknown. */
	struct sched_task culprit;
	/* Of network input: the task that may have sent it over loopback. Its pid is 0 if none. */
	struct sched_task sender;
	int64_t spun; /* the part of a running piece that lies in waits for locks */
	bool was_preempted; /* its wait began when it lost a CPU, and not with a waking */
	bool was_moved; /* its wait began on `moved_from`, and may have gone on there */
	uint16_t moved_from;
};

static inline bool is_network_input(const char *interrupt)
{
	return interrupt && !strcmp(interrupt, "NET_RX");
}

static inline bool piece_is_spin(const struct piece *piece)
{
	return piece->spun > (piece->end - piece->start) / 2;
}

/* One stay of a thread on the path, for drawing that thread as a lane. */
struct lane_stay {
	int32_t pid;
	enum task_state state;
	int64_t start, end; /* within the stall */
};

struct stall {
	const struct analysis *table; /* NULL if the user named the thread and the time */
	struct cell detail; /* may be empty: the key that its table's stall_kind names */
	int64_t start, end;
	int64_t least; /* not 0 if it is unfinished at `end`: its length until then, less any gap */
	int32_t pid;
	bool ends_at_exit; /* the user gave no end, so the thread's exit may come before `end` */
	const char *comm;

	VECTOR(struct link) links;
	VECTOR(struct piece) pieces; /* in order; they tile the stall exactly */
	VECTOR(struct lane_stay) lanes; /* only on request: by thread in the order of `links` */
};

/* The worst of each table first. Starts zeroed; release it with SCOPED(stalls). */
struct stalls {
	struct stall *at;
	size_t count, capacity;
};

/* As its table lists it. */
static inline int64_t stall_length(const struct stall *stall)
{
	return stall->least ?: stall->end - stall->start;
}

/* Frees its path. */
void stall_clear(struct stall *stall);
void stalls_scope_end(struct stalls *stalls);
/* Appends the pids from the stalled thread to LINK: "228>232". */
void stall_put_chain(const struct stall *stall, uint32_t link, struct text *text);

#endif
