/*
 * The begins of spans that are matched by the values of fields. Several may be open with the same
 * values, as when one interrupt is handled on several CPUs at once.
 */
#ifndef ANALYZER_SPANS_OPEN_BEGINS_H
#define ANALYZER_SPANS_OPEN_BEGINS_H

#include "analyzer/declare/keys.h"

#define MATCHED_FIELDS_MAX 4

/* What an end has to have in common with its begin. Unused values are 0. */
struct span_id {
	uint8_t pair;
	field_value values[MATCHED_FIELDS_MAX];
};

/* The begins that an end may take, from those that it prefers. */
enum begin_group {
	OF_ITS_TASK,
	OF_ITS_CPU,
	OF_ANYONE,
	BEGIN_GROUPS
};

struct open_begin {
	struct begin_link {
		uint64_t group;
		struct open_begin *earlier, *later;
	} links[BEGIN_GROUPS];

	/* The caller's. */
	int64_t start;
	uint64_t exits_mark;
	key_value keys[];
};

struct open_begins {
	struct map latest; /* by group and values, the latest struct open_begin * */
	size_t count, key_count;
};

void open_begins_init(struct open_begins *begins, size_t key_count);
void open_begins_deinit(struct open_begins *begins);
/* In no set order. */
void open_begins_each(const struct open_begins *begins,
		      void (*visit)(void *owner, struct open_begin *begin), void *owner);

/* A task has one begin for each ID. If it had one already, that is dropped and *REPLACED is set. */
struct open_begin *open_begins_add(struct open_begins *begins, const struct span_id *id,
				   const struct event *event, bool *replaced);
/* Removes the begin that the end EVENT belongs to, for the caller to free. NULL if there is none.
 */
struct open_begin *open_begins_take(struct open_begins *begins, const struct span_id *id,
				    const struct event *event);

#endif
