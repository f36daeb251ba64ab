/* Subtracts the breakdowns of two sides, so that the parts' changes add up to that of the mean. */
#ifndef ANALYZER_DIFF_CHANGES_H
#define ANALYZER_DIFF_CHANGES_H

#include "analyzer/gate/comparison.h"

/* A change of less than 1/50 of the subject's mean is reported as no change. */
#define UNCHANGED_FRACTION 50

/* A mean is in ns for each stall, or for each second of the run. */
struct subject_change {
	struct split_kind kind;
	const char *name;
	bool is_async;
	size_t runs[SIDES]; /* how many runs of each side have a mean for it */
	VECTOR(struct run_terms {
		int64_t divisor; /* the number of its stalls, or the run's known time */
		int64_t hidden; /* the most that it can be, if the run's file left it out */
	})
	terms; /* for each of those runs, the base's first */
	struct time_parts parts; /* `owner` is the index of a run */
	int64_t counts[SIDES], amounts[SIDES], divisors[SIDES], known[SIDES]; /* of all runs */
	int64_t means[SIDES]; /* or NO_VALUE */
	int64_t change; /* 0 if a side has no mean */
	enum clarity clarity;
	const char *disturbed_run; /* the worst outlier that was left out, or NULL */
	int64_t disturbed_mean;
	bool is_real; /* Its change is judged to be more than noise. */
	bool is_wanted; /* A gate's row about it failed, or rose untested. */
};

struct part_change {
	const char *keys[PART_KEYS];
	int64_t means[SIDES], change;
	enum verdict verdict; /* unchanged, noise, higher, lower or untested */
	/*
	 * A metrics file sums its small parts as "(other)". This part may be hidden in that sum on
	 * one side, so its change may not be real.
	 */
	bool is_doubtful;
};

/* Free `at`. */
struct part_changes {
	struct part_change *at;
	size_t count, capacity;
};

/* Fill in the first two, zero the rest, and declare it SCOPED(diff). */
struct diff {
	VECTOR(struct diff_run {
		const struct breakdown *causes;
		const char *name;
	})
	runs[SIDES];
	/*
	 * Leave out outlier runs, since one run in which a subject took far longer would dominate
	 * the mean.
	 */
	bool leaves_out_disturbed;
	VECTOR(struct subject_change) subjects; /* by their kind's name, and then their own */
	/* Some runs name their system calls and others number them, so activities are left out. */
	bool calls_differ_in_names;
	struct names *names;
};

void diff_scope_end(struct diff *diff);
/* Gives it every subject of any run. The runs must outlive it. */
void diff_subtract(struct diff *diff);
/* NULL if there is none. */
struct subject_change *diff_find(const struct diff *diff, const char *kind, const char *name);

static inline bool subject_is_on_both_sides(const struct subject_change *subject)
{
	return subject->runs[SIDE_BASE] && subject->runs[SIDE_NEW];
}

static inline enum side part_side(const struct subject_change *subject,
				  const struct time_part *part)
{
	return part->owner < subject->runs[SIDE_BASE] ? SIDE_BASE : SIDE_NEW;
}

static inline bool is_worth_telling(const struct subject_change *subject, int64_t change)
{
	return change && llabs(change) >= subject->means[SIDE_BASE] / UNCHANGED_FRACTION;
}

/* CHANGE as a share of the subject's own, in parts of WHOLE. 0 if the subject did not change. */
int64_t share_of_change(const struct subject_change *subject, int64_t change, int64_t whole);

/* Splits the subject's change into parts by KEYS, the largest rise first. */
struct error *subject_split(const struct subject_change *subject, key_mask keys,
			    struct part_changes *ret) MUST_CHECK;
/* Whether two parts have the same values in KEYS. */
bool parts_agree(const char *const *a, const char *const *b, key_mask keys);
/* Whether it is "(other)", the sum of the parts that a metrics file did not keep apart. */
bool part_is_rest(const struct part_change *part);

#endif
