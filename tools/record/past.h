/*
 * The time that a recording covers. It can start at any checkpoint, where the frequencies and the
 * cgroups were stated anew. A flight recorder keeps making them, and lets go of the oldest.
 */
#ifndef TOOLS_RECORD_PAST_H
#define TOOLS_RECORD_PAST_H

#include "tools/record/drain.h"

struct checkpoint {
	int64_t time; /* on the buffers' clock; 0 for when they were switched on */
	char *cgroups; /* may be NULL */
	uint64_t packed; /* the drain's count then */
	uint64_t commit_overruns; /* of all buffers so far */
};

/* Set the first four, and zero the rest. */
struct past {
	struct drain *drain;
	const char *cgroup_root; /* may be NULL */
	int64_t length; /* to keep; 0 keeps all */
	uint64_t max_size;
	VECTOR(struct checkpoint) checkpoints;
	int64_t began; /* on the buffers' clock */
	int64_t shortest; /* the least that `max_size` has left of it; 0 if it never cut it */
	char *cgroups_before;
};

void past_deinit(struct past *past);
bool past_needs_checkpoint(const struct past *past, int64_t now);
/* Reading the cgroups takes time, so they are read before a checkpoint and again after it. */
void past_prepare_checkpoint(struct past *past);
void past_add_checkpoint(struct past *past, int64_t time);
/*
 * Frees what is more than `length` older than NEEDED_AT, and then the oldest data until the rest
 * fits in `max_size`.
 */
void past_trim(struct past *past, int64_t needed_at, int64_t now);
/* Lets go of everything. */
void past_clear(struct past *past);
/* The last checkpoint that is not after TIME, or else the first. */
const struct checkpoint *past_checkpoint_for(const struct past *past, int64_t time);
/* The records that all buffers have lost at unknown times. */
uint64_t past_commit_overruns(const struct past *past);

static inline int64_t past_start(const struct past *past)
{
	return past->checkpoints.at[0].time ?: past->began;
}

#endif
