/* A run's breakdown as its metrics file keeps it: the largest parts of the largest subjects. */
#ifndef ANALYZER_GATE_STORED_CAUSES_H
#define ANALYZER_GATE_STORED_CAUSES_H

#include "analyzer/explain/breakdown.h"

#define CAUSES_PREFIX "why."

/* Sums each subject's small parts as PART_REST, and rounds the amounts as a file has them. */
struct error *causes_trim_parts(struct breakdown *breakdown) MUST_CHECK;
/* After that, leaves out the smallest subjects until the rest fit in a small file. */
void causes_trim_subjects(struct breakdown *breakdown);

/* The subject of such a row is its fields, with a | between them. */
struct cause_row {
	const char *name; /* "why.time" */
	const char *fields[2 + STORED_PART_KEYS]; /* raw, or NULL: table, subject, a part's keys */
	size_t field_count;
	int64_t value;
	const char *unit;
};

void causes_each_row(const struct breakdown *breakdown,
		     void (*take)(void *owner, const struct cause_row *row), void *owner);

/* Rows may come in any order. Starts zeroed; free `at`. */
struct cause_rows {
	struct cause_row *at;
	size_t count, capacity;
};

/* The fields of ROWS belong to BREAKDOWN, which is empty. */
struct error *causes_read_rows(struct breakdown *breakdown, struct cause_rows *rows) MUST_CHECK;

#endif
