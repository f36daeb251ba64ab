/* One piece, decoded and sorted. Any thread can do this; what needs the past is left to the merge.
 */
#ifndef FORMATS_INPUT_PERF_DECODE_H
#define FORMATS_INPUT_PERF_DECODE_H

#include "formats/input/binary/decoder.h"
#include "formats/input/binary/stack_addresses.h"
#include "formats/input/perf/file.h"
#include "util/sort.h"

enum item_type {
	ITEM_SAMPLE,
	ITEM_COUNTER,
	ITEM_COMM,
	ITEM_FORK,
	ITEM_CODE, /* a record for code.h; that of a sample comes just before the sample's item */
	ITEM_DAMAGE, /* a sample whose data does not fit its format */
	ITEM_COPY, /* a sample that the file also has from another opening of its tracepoint */
};

struct item {
	int64_t time;
	uint16_t cpu;
	uint8_t type, context;
	int32_t tid; /* as perf's records number it: in the recorder's pid namespace */
	int32_t pid; /* as tracepoints do */
	const char *name; /* of the event, or of the task for ITEM_COMM */
	const char *frames; /* the kernel's, of a sample or its counters, if stacks are wanted */
	union {
		struct {
			int64_t period;
			uint32_t first_event, events;
			bool counted_apart; /* by the counters that follow it */
			bool is_cpu_sample;
		} sample;
		struct {
			uint64_t id, total;
			bool per_thread;
		} counter;
		int32_t parent_tid;
		uint32_t record_offset; /* in the piece's `bytes` */
	};
};

struct decoded_piece {
	struct perf_piece piece;
	struct error *error;
	struct batch batch;
	VECTOR(struct item) items; /* by time, then CPU, then in the order of the file */
	size_t next;
	uint8_t *bytes; /* of the whole piece, if symbols are wanted */
};

void decoded_piece_destroy(struct decoded_piece *decoded);

/* One thread's means. */
struct piece_reader {
	const struct perf_file *file;
	struct decoder *decoder; /* NULL if the file has no formats */
	struct type_set system_wide; /* the types that a recording of some tasks cannot give */
	unsigned int cgroup_type; /* that of `cgroup_sample`, or 0 if it is not wanted */
	const uint8_t *unwanted; /* the decoder's; NULL if every sample gives something */
	size_t data_place; /* 0 without `unwanted`; else by perf_common_data_place() */
	VECTOR(uint8_t) bytes;
	struct sort_scratch scratch;
	size_t usual_items, usual_events; /* those of its last piece, as a guess for the next */
	struct stack_namer stack;
	struct name_cache *stack_names; /* NULL unless stacks or CPU samples are wanted */
	bool wants_all_stacks, wants_symbols;
};

/* Where every sample has its tracepoint's data, if all are of such events and alike; else 0. */
size_t perf_common_data_place(const struct perf_file *file);
void piece_decode(struct piece_reader *reader, struct decoded_piece *decoded);

#endif
