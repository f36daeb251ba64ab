/*
 * Every stretch of a query, in the order of arrival. There may be many millions, so they lie in a
 * temporary file.
 */
#ifndef ANALYZER_TALLY_STRETCH_LIST_H
#define ANALYZER_TALLY_STRETCH_LIST_H

#include "analyzer/tally/worst.h"
#include "util/spill.h"

struct stretch_list {
	struct spill bytes;
	uint64_t count;
	int64_t last_start;
	key_value *slots; /* Recent keys, by a hash. Most stretches need only name their slot. */
};

struct stretch_reader {
	struct spill_reader *bytes;
	key_value *slots;
	uint64_t left;
	struct worst_entry entry;
	bool has_entry; /* False at the end, and after a failure, which `bytes` then has. */
};

void stretch_list_init(struct stretch_list *list);
void stretch_list_deinit(struct stretch_list *list);
/* The arguments are as for worst_offer(). */
void stretch_list_add(struct stretch_list *list, const struct query *query, const key_value *keys,
		      int64_t start, int64_t length, int64_t seen_until);
/* Starts at the first stretch. */
void stretch_reader_init(struct stretch_reader *reader, const struct stretch_list *list,
			 const struct query *query);
void stretch_reader_scope_end(struct stretch_reader *reader);
void stretch_reader_next(struct stretch_reader *reader);

#endif
