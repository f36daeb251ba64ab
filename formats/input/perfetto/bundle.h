/*
 * Goes through one bundle's records in time order. It keeps them in three lists, each sorted: plain
 * events, and for the compact encoding, switches and wakings as arrays with one field in each.
 */
#ifndef FORMATS_INPUT_PERFETTO_BUNDLE_H
#define FORMATS_INPUT_PERFETTO_BUNDLE_H

#include "formats/input/binary/transcoder.h"
#include "formats/input/perfetto/wire.h"
#include "util/number.h"

/* The time of a list that has ended, and of what does not happen. */
#define NEVER INT64_MAX
/* A CPU's clock may step back a little, as it does in the kernel's own buffers. */
#define STEP_BACK_MAX (100 * NS_PER_MS)

/* The arrays of CompactSched, by their numbers. */
enum compact_array {
	SWITCH_TIME = 1,
	SWITCH_PREV_STATE = 2,
	SWITCH_NEXT_PID = 3,
	SWITCH_NEXT_PRIO = 4,
	COMPACT_COMMS = 5,
	SWITCH_NEXT_COMM = 6,
	WAKING_TIME = 7,
	WAKING_PID = 8,
	WAKING_TARGET_CPU = 9,
	WAKING_PRIO = 10,
	WAKING_COMM = 11,
	WAKING_FLAGS = 12,
	COMPACT_ARRAYS
};

struct comm {
	char text[COMM_SIZE];
};

struct plain_event {
	int64_t time;
	int32_t pid;
	uint32_t number; /* which event it is; 0 if it is malformed */
	struct wire fields;
};

/* Starts zeroed, and can be opened again and again. */
struct bundle {
	/* What bundle_open() finds. */
	int64_t first, last; /* the first is NEVER if it has no record */
	bool steps_back; /* a record is earlier than the one before it in its list */
	size_t wakings; /* the compact ones */
	bool follows_overrun; /* the kernel lost events before it */
	int64_t previous_last; /* the time of the lane's record before it: 0 for none, -1 if not
				  given */
	int64_t parse_error; /* from when Perfetto could not read a page of the kernel's, or NEVER
			      */
	bool has_compact, has_waking_flags;
	const char *damage; /* why it has no records left, or NULL */
	bool lacks_switches; /* a cut may have taken some from between the other records */

	/* The next record of each list. */
	const struct plain_event *plain;
	int64_t switch_time, waking_time;

	struct wire bytes;
	VECTOR(struct plain_event) plain_events; /* the time of one more is NEVER */
	struct wire arrays[COMPACT_ARRAYS];
	VECTOR(struct comm) comms;
};

/* BYTES must hold until the next call. IS_CUT says that more of them should have followed. */
void bundle_open(struct bundle *bundle, struct wire bytes, bool is_cut);
/* Leaves it with no records, because of DAMAGE. */
void bundle_discard(struct bundle *bundle, const char *damage);
void bundle_scope_end(struct bundle *bundle);
/* Looks ahead for the next plain sched_switch. NULL if there is none. */
const struct plain_event *bundle_find_plain_switch(const struct bundle *bundle);

/* The next number of ARRAY. bundle_open() has seen to it that there is one for each time. */
ALWAYS_INLINE uint64_t bundle_take(struct bundle *bundle, enum compact_array array)
{
	uint64_t number = 0;

	wire_varint(&bundle->arrays[array], &number);
	return number;
}

/* The time that follows TIME in ARRAY, which holds the steps between them. */
ALWAYS_INLINE int64_t bundle_next_time(struct bundle *bundle, enum compact_array array,
				       int64_t time)
{
	uint64_t step;

	return wire_varint(&bundle->arrays[array], &step) ? (int64_t)(time + step) : NEVER;
}

#endif
