/* The parts of changes as rows. */
#ifndef ANALYZER_DIFF_CHANGE_TABLE_H
#define ANALYZER_DIFF_CHANGE_TABLE_H

#include "analyzer/diff/subjects.h"

#define CHANGE_KEYS "span, cause, culprit_comm, comm, activity, symbol, callchain, cgroup"

/* The keys of --by in their order. */
struct change_keys {
	enum part_key at[PART_KEYS];
	size_t count;
	key_mask mask;
};

struct error *change_keys_parse(const char *text, struct change_keys *ret) MUST_CHECK;
/* Sends the rows to SINK, the largest rise first, all but its end(). */
struct error *changes_write(const struct chosen_subjects *subjects, const struct change_keys *keys,
			    struct table_sink *sink) MUST_CHECK;

#endif
