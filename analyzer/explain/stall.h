/* A stall, and the critical path that explains it. All names belong to the recording. */
#ifndef ANALYZER_EXPLAIN_STALL_H
#define ANALYZER_EXPLAIN_STALL_H

#include "analyzer/tally/outliers.h"
#include "analyzer/timeline/timeline.h"
#include "formats/output/table.h"

enum cause {
	CAUSE_RUNNING,
	CAUSE_PREEMPTED,
	CAUSE_IRQ,
	CAUSE_IDLE,
	CAUSE_TIMER,
	CAUSE_IO,
	CAUSE_THROTTLED,
	CAUSE_UNKNOWN,
};

extern const char *const cause_names[];

/* The threads on a path, from the stalled one down. */
#define CHAIN_MAX 64

/* Where a thread was. Each is NULL where the recording does not tell. */
struct code {
	const char *span, *outer_span, *cgroup; /* of the thread on the path */
	/* Of the culprit if that is a thread, and else of the thread on the path. */
	const char *activity, *symbol, *callchain, *user_symbol;
	int64_t call_start; /* of a system call; -1 in a sum of several */
	enum activity_kind kind;
};

/* A thread on the path, as reached from the one above it. The first is the stalled thread. */
struct link {
	enum link_kind {
		LINK_STALLED,
		LINK_WAKER, /* the thread above slept until this one woke it */
		LINK_PROBABLE_WAKER, /* the same, unless it was an interrupt on this one's CPU */
		LINK_OWNER, /* it slept to the end, for a lock that this one held */
		LINK_HOLDER, /* it spun for a lock that this one held */
		LINK_PARENT, /* it did not exist until this one made it */
		LINK_TIMER, /* its timer was due, and this one had to run it */
		LINK_INTERRUPT, /* its interrupt had come, and this one had to handle it */
	} kind;
	uint32_t above, depth;
	uint64_t pid_bits; /* Each thread from here upwards has set the bit for its pid. */
	struct code waited_in; /* where the thread above slept meanwhile, without its span */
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
	/* As in struct sleep_reason. */
	struct sched_task sender;
	struct code code;
	uint64_t faults, file_faults; /* that a running thread began */
	bool is_continued; /* only its code sets it apart from the one before */
	bool is_asleep, is_blocked; /* the thread on the path; the latter uninterruptibly */
	int64_t spun; /* the part of a running piece that lies in waits for locks */
	bool was_preempted; /* its wait began when it lost a CPU, and not with a waking */
	bool is_long_wait; /* that, and it lasted for UNFAIR_RUN */
	bool was_moved; /* its wait began on `moved_from`, and may have gone on there */
	uint16_t moved_from;
};

/* False if its priority is unknown. */
static inline bool task_is_real_time(const struct sched_task *task)
{
	return task->prio != INT32_MIN && task->prio < FIRST_NORMAL_PRIO;
}

static inline bool piece_is_spin(const struct piece *piece)
{
	return piece->spun > (piece->end - piece->start) / 2;
}

/* Pieces that differ only in their times, summed. */
struct share {
	struct piece piece; /* the first of them, but with the `sender` of the longest */
	int64_t time, longest;
};

/* Free `at`. */
struct shares {
	struct share *at;
	size_t count, capacity;
};

struct stall {
	const struct analysis *table; /* NULL if the user named the thread and the time */
	struct cell detail; /* may be empty: the key that its table's stall_kind names */
	int64_t start, end;
	int64_t least; /* not 0 if it is unfinished at `end`: its length until then, less any gap */
	int32_t pid;
	const char *comm;

	/* For a span that is followed on another thread than the one that began it, which is this.
	 */
	struct sched_task begun_by;
	struct sleep_reason ended_by; /* of one that no thread ended; then `pid` is PID_UNKNOWN */
	bool has_its_thread; /* that has been looked up */

	/* What it is measured against, where it was chosen for standing out; else 0. */
	struct usual_length usual;
	int64_t deadline;
	bool is_async, stands_out;

	bool is_cpu_time; /* It is a run on a CPU, which is split only by its code. */
	bool keeps_no_pieces; /* although the others of its request do */
	uint32_t tag; /* the caller's own */

	int64_t slept; /* the stalled thread's time in interruptible sleep */
	VECTOR(struct link) links;
	struct shares shares; /* by their first pieces; a piece that partly spins counts as two */
	/* On request, where its pieces are. They tile the stall exactly; see stall_read_pieces().
	 */
	VECTOR(struct piece_batch {
		uint64_t offset;
		uint64_t end;
		size_t count;
	})
	batches;
};

/* The worst of each table first. Starts zeroed; release it with SCOPED(stalls). */
struct stalls {
	struct stall *at;
	size_t count, capacity;
	struct spill *pieces; /* NULL unless they are kept */
};

/* As its table lists it. */
static inline int64_t stall_length(const struct stall *stall)
{
	return stall->least ?: stall->end - stall->start;
}

/* The thread under which its table lists it. */
static inline int32_t stall_listed_pid(const struct stall *stall)
{
	return stall->begun_by.pid ?: stall->pid;
}

static inline bool stall_missed_deadline(const struct stall *stall)
{
	return stall->deadline && stall_length(stall) > stall->deadline;
}

/* As much of its time as --from and --to can be given. */
struct time_range stall_window(const struct stall *stall, const struct recording *recording);
bool stall_has_on_path(const struct stall *stall, int32_t pid);
/* Frees its path. */
void stall_clear(struct stall *stall);
void stalls_scope_end(struct stalls *stalls);
/* Keeps PIECE, the next one of STALL. */
void stall_keep_piece(struct stalls *stalls, struct stall *stall, const struct piece *piece);
/* Hands on each kept piece's times, link, cause, culprit and keys, until TAKE returns false. */
struct error *stall_read_pieces(const struct stalls *stalls, const struct stall *stall,
				bool (*take)(void *owner, const struct piece *piece),
				void *owner) MUST_CHECK;
/* Appends the pids from the stalled thread to LINK: "228>232". */
void stall_put_chain(const struct stall *stall, uint32_t link, struct text *text);

#endif
