/*
 * What every thread and CPU did, kept for after the pass. A stall's path can lead to any thread,
 * and which ones it does shows only at its end. The entries go to temporary files, about a dozen
 * bytes each.
 */
#ifndef ANALYZER_TIMELINE_TIMELINE_H
#define ANALYZER_TIMELINE_TIMELINE_H

#include "analyzer/machine/sleep_reason.h"
#include "analyzer/machine/slices.h"
#include "util/spill.h"
#include "util/time_ranges.h"

enum timeline_kind {
	ENTRY_STAY,
	ENTRY_RUN_AND_STAY, /* as nearly every run of a thread is */
	ENTRY_RUN,
	ENTRY_UNKNOWN_RUN,
	ENTRY_HANDLER, /* `who` has its name */
	ENTRY_HALF_A_HANDLER,
	ENTRY_HOLD, /* of a btrfs tree lock */
	ENTRY_TREE_WAIT,
	ENTRY_LOCK_WAIT, /* for any other lock */
	/* A thread's labels. Those of one kind do not overlap. */
	ENTRY_SPAN,
	ENTRY_ACTIVITY, /* `state` has its kind */
	ENTRY_CODE, /* by a CPU sample, or by the stack of a sleep */
	ENTRY_BLOCKED_REASON, /* `state` says whether it waited for I/O */
	ENTRY_THROTTLING, /* `state` has the limit */
	ENTRY_CGROUP, /* where that is no longer the one in which its stay began */
	ENTRY_FAULT, /* its first nanosecond; `state` says whether it is on a file */
	ENTRY_FAR_END, /* a span that may end on any thread; `reason` says what ended it */
	ENTRY_BIRTH, /* all the time before it; `reason` has the parent, if that is known */
	ENTRY_EXIT,
};

/* With its number after it, this stands for a system call whose name is unknown. */
#define NUMBERED_CALL "syscall_"

#define LABEL_KINDS (ENTRY_FAULT - ENTRY_SPAN + 1)
/* Those that name code, as bits. */
#define LABEL_KIND_BITS (1U << ENTRY_SPAN | 1U << ENTRY_ACTIVITY | 1U << ENTRY_CODE)

struct entry {
	int64_t start, end;
	uint16_t cpu; /* or CPU_UNKNOWN */
	uint8_t kind, state;
	bool was_woken;
	struct sched_task who; /* its priority is INT32_MIN if unknown */
	const char *cgroup; /* in which a stay began */
	union {
		struct label {
			const char *name; /* of a span, an activity or a function */
			const char *outer; /* the span around it, or the call chain */
			const char *user_symbol;
			const char *call; /* the system call that the call chain shows */
			int64_t call_start;
		} label;
		struct sleep_reason reason; /* of any stay but a run, or a wait for a known CPU */
		/*
		 * A runnable thread that was moved to `cpu` was not yet there before `after`. Until
		 * then it waited on `first_cpu`, which is CPU_UNKNOWN if the recording does not
		 * tell.
		 */
		struct {
			int64_t after;
			uint16_t first_cpu;
			uint16_t from; /* where its wait is known to have begun, if not on `cpu` */
		} move;
		struct {
			const char *fs;
			uint64_t block;
			int32_t holder; /* of an ENTRY_LOCK_WAIT; 0 if unknown */
			bool write;
		} lock;
	};
} __attribute__((aligned(8)));

/*
 * Entries come when they end, so a long one lies far from the time at which it began. They are
 * sorted into tracks by that distance, and a reader of some time has to look far ahead only in the
 * tracks that hold few. One track holds what reaches back to the start, or ends a thread, and one
 * the ends of spans.
 */
enum {
	LIFE_TRACK,
	FAR_END_TRACK,
	TRACKS = 9
};

struct timeline {
	/* Encoding an entry that was only just written would stall the processor. */
	struct entry pending[64];
	size_t pending_count;
	struct track *tracks[TRACKS];
	const struct map *threads; /* the living ones, during the pass */
	int64_t first_record, now; /* the latter is the latest end so far */
	VECTOR(int64_t) chunk_ends; /* They cut time into stretches whose entries fit in memory. */
	size_t chunk_count; /* the entries of the latest chunk */
	uint32_t kinds; /* a bit for each that it has an entry of */
	bool has_code[4096]; /* by a pid's low bits: it has any of LABEL_KIND_BITS */
	bool is_tiny; /* for tests: chunks and blocks have only a few entries */

	/* Once the pass has ended: why some time may be unknown. */
	const struct recording *recording;
	struct time_ranges gaps, suspends;
	bool lacks_cpus;
};

struct timeline *timeline_create(const struct recording *recording);
void timeline_destroy(struct timeline *timeline);
DEFINE_SCOPED(timeline)

void timeline_flush(struct timeline *timeline);

/* The next entry, for the caller to fill in. One of no length is dropped, unless it is an exit. */
static inline struct entry *timeline_add(struct timeline *timeline, enum timeline_kind kind,
					 int32_t pid, int64_t start, int64_t end)
{
	if (timeline->pending_count == COUNT_OF(timeline->pending))
		timeline_flush(timeline);

	struct entry *entry = &timeline->pending[timeline->pending_count++];

	entry->kind = kind;
	entry->who.pid = pid;
	entry->start = start;
	entry->end = end;
	return entry;
}

/* After the last entry. */
void timeline_finish(struct timeline *timeline);

/* The end of the chunk that TIME lies in. */
int64_t timeline_chunk_end(const struct timeline *timeline, int64_t time);

#define ALL_TRACKS ((1U << TRACKS) - 1)
#define TIME_TRACKS (ALL_TRACKS & ~(1U << LIFE_TRACK | 1U << FAR_END_TRACK))

/* Returns false to stop. ENTRY holds only during the call. */
typedef bool entry_handler(void *owner, const struct entry *entry);

/*
 * Hands on the entries that overlap TIME, roughly in the order of their ends. TRACKS has a bit for
 * each one to read.
 */
struct error *timeline_read(const struct timeline *timeline, struct time_range time,
			    unsigned int tracks, entry_handler *take, void *owner) MUST_CHECK;

#endif
