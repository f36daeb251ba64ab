/* Which of a table's stretches `explain` takes as stalls, and how it speaks of one. */
#ifndef ANALYZER_DECLARE_STALL_KIND_H
#define ANALYZER_DECLARE_STALL_KIND_H

#include <stdbool.h>
#include <stdint.h>

/* The stalls up to this rank are whole pieces of work, such as a response or a span. */
#define LAST_RANK_OF_WORK 20

struct stall_kind {
	const char *value; /* the stretch; its table has the keys pid and comm */
	/* As in "servo (228) VERB 46 ms REST". In REST, {} stands for the key `detail`. */
	const char *verb, *rest;
	const char *detail; /* may be NULL */
	/* May be NULL, and else ends with NULL: the --where to use if the user gives none. */
	const char *const *where;

	/*
	 * For finding the stalls that stand out. A stall is compared with others that have the same
	 * `detail`, or with `is_by_thread` the same thread name.
	 */
	int64_t least_excess; /* It has to exceed the usual length by at least this. */
	bool is_by_thread;
	bool is_span; /* It may end on another thread, and may be long by design. */
	const char *deadline; /* may be NULL: the key that has it */

	/* For `explain --vs` and the gate's why. The subjects are those of the table's metrics. */
	const char *title; /* as in "TITLE takes 5 ms", where {} stands for the subject */
	/*
	 * Subjects that got worse are told in the order of this. With 0, metrics files keep no
	 * causes for it.
	 */
	unsigned int rank;

	const char *lock_track; /* may be NULL: the track that an export gives all such waits */
};

#endif
