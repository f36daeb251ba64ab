/* One record of a perf.data: its frame, and the fields that the kernel's records share. */
#ifndef FORMATS_INPUT_PERF_RECORD_H
#define FORMATS_INPUT_PERF_RECORD_H

#include "formats/input/perf/file.h"

struct perf_record {
	uint32_t type;
	uint16_t misc, size;
	struct cursor body;
};

enum frame {
	FRAME_WHOLE,
	FRAME_CUT, /* it needs more bytes than there are */
	FRAME_BAD,
};

static inline bool perf_is_simpleperf_type(uint32_t type)
{
	return type >= SIMPLEPERF_FIRST_TYPE && type < SIMPLEPERF_TYPES_END;
}

/* Whether RECORD is tracing data as an old simpleperf writes it: inside the record, not after it.
 */
static inline bool perf_holds_tracing_data(const struct perf_record *record)
{
	return record->type == RECORD_TRACING_DATA && record->body.left > 8;
}

static inline bool perf_is_off_cpu(const struct perf_attr *attr)
{
	return attr->type == TYPE_SOFTWARE && attr->config == CONFIG_BPF_OUTPUT;
}

static inline enum frame perf_frame(const uint8_t *at, size_t left, bool big_endian,
				    struct perf_record *ret)
{
	if (left < RECORD_HEADER_SIZE)
		return FRAME_CUT;

	uint32_t type = ret->type = load_u32(at, big_endian);

	ret->misc = load_u16(at + 4, big_endian);
	ret->size = load_u16(at + 6, big_endian);
	if (!((type && type < RECORD_TYPES) || perf_is_simpleperf_type(type) ||
	      type == HIPERF_CALLSTACK) ||
	    ret->size < RECORD_HEADER_SIZE)
		return FRAME_BAD;
	if (ret->size > left)
		return FRAME_CUT;
	ret->body = (struct cursor){ at + RECORD_HEADER_SIZE, ret->size - RECORD_HEADER_SIZE,
				     big_endian };
	return FRAME_WHOLE;
}

/* How many bytes follow RECORD that belong to it, though its size leaves them out. */
uint64_t perf_payload_size(const struct perf_record *record);

/* No two that are read together are neighbours: one load of two fresh stores stalls a processor. */
struct perf_sample {
	uint32_t attr;
	uint16_t cpu; /* or CPU_UNKNOWN */
	int32_t tid;
	int64_t time; /* 0 if it has none, as in the records that perf makes up at the start */
	int32_t tgid; /* 0 where the record does not say */
	bool shares_buffer; /* with records from other CPUs */
	bool is_off_cpu_total; /* then it has no time, and tells nothing else */
	uint64_t address; /* of the sampled instruction; 0 if it has none */
	int64_t period; /* -1 if unknown */
	struct cursor counters; /* for perf_next_counter() */
	struct cursor call_chain; /* eight bytes for each entry */
	const uint8_t *raw;
	uint32_t raw_size;
};

struct sample_places perf_sample_places(uint64_t fields);

/* Both return false for a record that contradicts itself or the file. */
bool perf_parse_sample(const struct perf_file *file, const struct perf_record *record,
		       struct perf_sample *ret);
/* For the kernel's other records. Takes the fields at the end of RECORD off its body. */
bool perf_parse_trailer(const struct perf_file *file, struct perf_record *record,
			struct perf_sample *ret);

/* An MMAP or an MMAP2. It points into the record. */
struct perf_mapping {
	int32_t tgid;
	uint64_t start, length, offset;
	const char *path;
	const uint8_t *build_id; /* may be NULL */
	size_t build_id_size;
};

bool perf_parse_mapping(const struct perf_record *record, struct perf_mapping *ret);

/* Takes the next of the running totals that a sample of a group carries. False after the last. */
bool perf_next_counter(const struct perf_attr *attr, struct cursor *counters, uint64_t *id,
		       uint64_t *total);

#endif
