/*
 * Where one run's time went: for each subject, such as a span's name or a task, the time of all its
 * stalls, split into parts by cause. Subtracting two of these says why a run got slower.
 */
#ifndef ANALYZER_EXPLAIN_BREAKDOWN_H
#define ANALYZER_EXPLAIN_BREAKDOWN_H

#include "analyzer/declare/analysis.h"
#include "util/names.h"

/* All are text that is the same from run to run, so none is a pid or a CPU's number. */
enum part_key {
	PART_SPAN,
	PART_CAUSE,
	PART_CULPRIT,
	PART_WAITED_FOR, /* the thread on the path, unless that is the stalled one */
	PART_DETAIL, /* why the cause is unknown, or one of the words below */
	PART_ACTIVITY,
	PART_SYMBOL,
	/* Metrics files keep none from here on. */
	PART_COMM,
	PART_CALLCHAIN,
	PART_CGROUP,
	PART_KEYS
};

#define STORED_PART_KEYS PART_COMM
#define STORED_PART_MASK (KEY_BIT(STORED_PART_KEYS) - 1)

#define DETAIL_SPIN "spinning"
#define DETAIL_IMPOSED "imposed" /* a wait for a timer that is not the thread's own sleep */
#define DETAIL_UNFAIR "unfair" /* a preemption that looks like throttling */

/* Stands for the keys of parts that were too small to keep apart. */
#define PART_REST "(other)"

/* The names of the keys, as for --by. */
extern const struct key part_keys[];

/* What is split: the stalls of a table, or one of the three below. */
struct split_kind {
	const char *name; /* that of its table */
	const struct analysis *table; /* whose metrics have the same subjects; may be NULL */
	const char *title; /* as in struct stall_kind, like `rank` */
	unsigned int rank;
	bool is_per_second; /* Its amounts are divided by the run's length, and not by its stalls.
			     */
};

/*
 * Each task's time on a CPU; its time in waits, which stands in where a recording has no spans and
 * no loops; and how often each system call is made.
 */
#define CPU_TIME_SPLIT "rt"
#define WAITS_SPLIT "waits"
#define CALLS_SPLIT "syscalls"

/* False if there is none of that name. */
bool split_kind_find(const char *name, struct split_kind *ret);

struct time_part {
	const char *keys[PART_KEYS]; /* NULL where the recording does not tell */
	uint64_t owner; /* what it is a part of; see part_sums_add() */
	int64_t amount; /* in ns, or in calls */
};

/* Free `at`. */
struct time_parts {
	struct time_part *at;
	size_t count, capacity;
};

struct split_subject {
	const char *name;
	int64_t count; /* of its stalls, or of a task's runs on a CPU */
	bool is_async; /* a span that belongs to no thread */
	struct time_parts parts;
};

struct split {
	struct split_kind kind;
	int64_t known; /* the time that the run could see, in ns */
	int64_t largest_left_out; /* the amount of a subject; 0 if it has them all */
	VECTOR(struct split_subject) subjects; /* by name */
};

struct breakdown {
	VECTOR(struct split) splits; /* by name; only those that the recording gives */
	struct names *names; /* owns the text */
};

struct breakdown *breakdown_create(void);
void breakdown_destroy(struct breakdown *breakdown);
DEFINE_SCOPED(breakdown)

/* A copy of TEXT, which may be NULL, that lives as long as BREAKDOWN. */
const char *breakdown_keep(struct breakdown *breakdown, const char *text);
/* Puts the splits and their subjects in order, which the lookups need. */
void breakdown_sort(struct breakdown *breakdown);
/* These give NULL if there is none, also of a BREAKDOWN or a SPLIT that is NULL. */
struct split *breakdown_find(const struct breakdown *breakdown, const char *kind);
struct split_subject *split_find(const struct split *split, const char *name);

int64_t subject_amount(const struct split_subject *subject);

/* Orders parts by the text of their keys, as a metrics file lists them. */
int part_keys_compare(const char *const *a, const char *const *b);

/* Sums parts by some of their keys. Equal text must have equal addresses. */
struct part_sums;

struct part_sums *part_sums_create(key_mask keys);
void part_sums_destroy(struct part_sums *sums);
DEFINE_SCOPED(part_sums)
/* Parts of different owners stay apart. */
void part_sums_add(struct part_sums *sums, const struct time_part *part);
/* Appends the sums in the order of their keys, and then of their owners. Other keys are NULL. */
struct error *part_sums_finish(struct part_sums *sums, struct time_parts *ret) MUST_CHECK;

#endif
