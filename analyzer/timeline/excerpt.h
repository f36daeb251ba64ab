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

struct past_thread {
	VECTOR(struct entry) stays;
	VECTOR(struct past_label) labels[LABEL_KINDS];
	bool has_labels;
	struct cpu_log holders; /* of the locks that it waited for */
	struct cpu_log lock_waits; /* when it waited for any lock, whoever held it */
};

struct past_cpu {
	struct cpu_log runs, handlers;
};

struct excerpt {
	const struct timeline *timeline;
	struct time_ranges times; /* Set these before each excerpt_load(). */
	struct map threads; /* by pid */
	VECTOR(struct past_cpu) cpus;
	struct map holds; /* by block, in the order of their ends */
	VECTOR(struct entry) waits; /* for locks */
	struct map lives; /* by pid, what LIFE_TRACK has said of it */
	struct error *failure; /* of a lookup */
};

void excerpt_init(struct excerpt *excerpt, const struct timeline *timeline);
void excerpt_scope_end(struct excerpt *excerpt);
/* Replaces what it holds by the entries that overlap `times`, which lie in one chunk. */
struct error *excerpt_load(struct excerpt *excerpt) MUST_CHECK;

/* These two never give NULL. */
const struct past_thread *excerpt_thread(const struct excerpt *excerpt, int32_t pid);
const struct past_cpu *excerpt_cpu(const struct excerpt *excerpt, unsigned int cpu);
/* THREAD's label of KIND at TIME, or NULL. Moves *UNTIL back to where that changes, if it is later.
 */
const struct past_label *label_at(const struct past_thread *thread, enum timeline_kind kind,
				  int64_t time, int64_t *until);
/* Sets *STAY to the first stay or birth of PID that ends after TIME. False if there is none. */
bool excerpt_next_stay(struct excerpt *excerpt, int32_t pid, int64_t time, struct entry *stay);

#endif
