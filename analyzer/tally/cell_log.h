/*
 * Where a tally keeps its cells, in bounded memory.
 *
 * A wait is logged at its end and may reach any distance back, so no bucket is ever known to be
 * final. Old cells are therefore never looked up. A late stretch gets a new cell for the same group
 * and bucket, and cell_merge.h adds the two up when the table is written. New cells go to a buffer.
 * Each time that is full, it is sorted by bucket and spilled as one "run".
 *
 * A stretch that covers many whole buckets gets no cell in them. It is logged as a "cover": one
 * entry in the first of those buckets, and one in the bucket after the last.
 */
#ifndef ANALYZER_TALLY_CELL_LOG_H
#define ANALYZER_TALLY_CELL_LOG_H

#include "analyzer/tally/cells.h"

/* Groups are numbered from 1. The cells of group 0 hold lost time, in this word. */
#define LOST_GROUP 0
#define LOST_SLOT 1

enum entry_kind {
	ENTRY_END_OF_RUN,
	ENTRY_CELL,
	ENTRY_COVER_BEGINS,
	ENTRY_COVER_ENDS,
};

#define ENTRY_KIND_BITS 2

struct cover {
	uint32_t group, measure;
	struct int128 level; /* for a MEASURE_LEVEL */
};

/*
 * Each entry of a spilled run has its group and kind in one number, then its distance from the
 * bucket before, and then either the cell's words or the cover's measure and level.
 */
struct spilled_run {
	uint64_t offset;
	int64_t first_bucket;
};

#define RECENT_CELLS 1024

struct cell_log {
	const struct cell_layout *layout;
	size_t memory; /* for the buffer, in bytes */
	/* The buffer. An entry is a word with its group and kind, and then a cell. */
	int64_t *entries;
	size_t count, capacity;
	VECTOR(struct cover) covers; /* word 1 of a cover's cell is its index here */
	size_t additions; /* how many lengths and samples the buffer's sketches may have taken */
	uint32_t recent[RECENT_CELLS]; /* by a hash of group and bucket, an entry that may match */

	struct spill spill;
	VECTOR(struct spilled_run) runs;
	int64_t grand_total; /* No cell's sum can have overflowed unless this one has. */
};

void cell_log_init(struct cell_log *log, const struct cell_layout *layout, bool has_buckets);
void cell_log_deinit(struct cell_log *log);

/* Whether it is time for cell_log_spill(). If not, there is room for a cell or a cover. */
static inline bool cell_log_is_full(const struct cell_log *log)
{
	return log->count + 2 > log->capacity ||
	       (log->layout->sketch_count && log->additions > 8 * log->capacity + log->memory / 8);
}

/* Empties the buffer, which ends the life of its cells, and makes room for at least LEAST. */
void cell_log_spill(struct cell_log *log, size_t least);
/* Spills for the last time. */
void cell_log_finish(struct cell_log *log);

/* A cell for GROUP in BUCKET. Unless it IS_NEW, that may be a recent one; else it is empty. */
int64_t *cell_log_cell(struct cell_log *log, uint32_t group, int64_t bucket, bool is_new);
/* COVER lasts for all of each bucket from FIRST to LAST, which are INTERVAL long. */
void cell_log_cover(struct cell_log *log, struct cover cover, int64_t first, int64_t last,
		    int64_t interval);

#endif
