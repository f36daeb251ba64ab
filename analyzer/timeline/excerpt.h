/* Some times of the timeline in memory, to be looked up by thread and by CPU. */
#ifndef ANALYZER_TIMELINE_EXCERPT_H
#define ANALYZER_TIMELINE_EXCERPT_H

#include "analyzer/machine/cpu_log.h"
#include "analyzer/timeline/timeline.h"

/* The `pid` of the time in which a handler ran whose entry or exit is missing. */
#define DOUBTFUL_HANDLER 0

/* That of a CPU's time in which nobody is known to have had it. */
#define UNKNOWN_RUNNER INT32_MIN

struct past_label {
	int64_t start, end;
	struct label label;
	uint8_t state;
};

/* The vectors have a `cursor` for VECTOR_SEEK(), so even a lookup changes them. */
struct past_thread {
	int32_t pid;
	uint32_t label_kinds; /* a bit for each kind that it has a label of */
	struct {
		struct entry *at;
		size_t count, capacity, cursor;
	} stays;
	struct cpu_log holders; /* of the locks that it waited for */
	struct cpu_log lock_waits; /* when it waited for any lock, whoever held it */
	struct past_labels {
		struct past_label *at;
		size_t count, capacity, cursor;
	} labels[LABEL_KINDS];
};

/* A hold of a lock, or a wait for one. */
struct past_lock {
	int64_t start, end;
	const char *fs;
	uint64_t block;
	int32_t pid;
	union {
		int32_t holder; /* for a wait, as in its entry */
		uint32_t earlier; /* for a hold: the last one whose block has the same hash, from 1
				   */
	};
	bool write, is_of_tree;
};

struct past_cpu {
	struct cpu_log runs, handlers;
	const char *name; /* for its user to fill in */
};

struct excerpt {
	const struct timeline *timeline;
	struct time_ranges times; /* Set these before each excerpt_load(). */
	struct map threads; /* by pid, to a struct past_thread * */
	struct past_thread *recent[64]; /* by a pid's low bits, which spares most hashing */
	VECTOR(struct past_cpu) cpus;
	VECTOR(struct past_lock) holds, waits; /* in the order of their ends */
	struct past_thread no_thread;
	struct past_cpu no_cpu;
	struct map lives; /* by pid, what LIFE_TRACK has said of it */
	struct error *failure; /* of a lookup */
};

void excerpt_init(struct excerpt *excerpt, const struct timeline *timeline);
void excerpt_scope_end(struct excerpt *excerpt);
/* Replaces what it holds by the entries that overlap `times`, which lie in one chunk. */
struct error *excerpt_load(struct excerpt *excerpt) MUST_CHECK;

struct past_thread *excerpt_look_up(struct excerpt *excerpt, int32_t pid);

/* These two never give NULL. */
static inline struct past_thread *excerpt_thread(struct excerpt *excerpt, int32_t pid)
{
	struct past_thread *recent = excerpt->recent[pid % COUNT_OF(excerpt->recent)];

	return recent && recent->pid == pid ? recent : excerpt_look_up(excerpt, pid);
}

static inline struct past_cpu *excerpt_cpu(struct excerpt *excerpt, unsigned int cpu)
{
	return cpu < excerpt->cpus.count ? &excerpt->cpus.at[cpu] : &excerpt->no_cpu;
}

static inline bool has_labels(const struct past_thread *thread, enum timeline_kind kind)
{
	return thread->label_kinds >> kind & 1;
}

const struct past_label *labels_seek(struct past_labels *labels, int64_t time, int64_t *until);

/* THREAD's label of KIND at TIME, or NULL. Moves *UNTIL back to where that changes, if it is later.
 */
static inline const struct past_label *label_at(struct past_thread *thread, enum timeline_kind kind,
						int64_t time, int64_t *until)
{
	return has_labels(thread, kind)
		       ? labels_seek(&thread->labels[kind - ENTRY_SPAN], time, until)
		       : NULL;
}

/*
 * The first stay or birth of THREAD, whose id is PID, that ends after TIME; or NULL. It may lie in
 * ROOM.
 */
const struct entry *excerpt_next_stay(struct excerpt *excerpt, struct past_thread *thread,
				      int32_t pid, int64_t time, struct entry *room);

#endif
