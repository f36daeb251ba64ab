#include "formats/input/perf/record.h"

#include "util/number.h"
#include "util/text.h"

#define TRAILER_FIELDS \
	(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)
#define READ_TIMES (READ_TIME_ENABLED | READ_TIME_RUNNING)

static bool is_known_type(uint32_t type)
{
	return (type && type < RECORD_TYPES) || perf_is_simpleperf_type(type) ||
	       type == HIPERF_CALLSTACK;
}

enum frame perf_frame(const uint8_t *at, size_t left, bool big_endian, struct perf_record *ret)
{
	if (left < RECORD_HEADER_SIZE)
		return FRAME_CUT;
	ret->type = load_u32(at, big_endian);
	ret->misc = load_u16(at + 4, big_endian);
	ret->size = load_u16(at + 6, big_endian);
	if (!is_known_type(ret->type) || ret->size < RECORD_HEADER_SIZE)
		return FRAME_BAD;
	if (ret->size > left)
		return FRAME_CUT;
	ret->body = (struct cursor){ at + RECORD_HEADER_SIZE, ret->size - RECORD_HEADER_SIZE,
				     big_endian };
	return FRAME_WHOLE;
}

uint64_t perf_payload_size(const struct perf_record *record)
{
	struct cursor body = record->body;

	/* simpleperf keeps the upper half of a record's size where others have flags. */
	if (perf_is_simpleperf_type(record->type) || perf_holds_tracing_data(record))
		return (uint64_t)record->misc << 16;
	if (record->type == RECORD_TRACING_DATA)
		return cursor_number(&body, 4);
	return record->type == RECORD_AUXTRACE ? cursor_number(&body, 8) : 0;
}

/* The room that these fields take, at eight bytes each. */
static inline size_t size_of(uint64_t fields)
{
	size_t size = 0;

	for (; fields; fields &= fields - 1)
		size += 8;
	return size;
}

static inline uint64_t take_field(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_number(cursor, 8) : 0;
}

/* Sets `attr`, and the CPU if the ID tells it. perf puts the ID at one place for all events. */
static bool identify(const struct perf_file *file, const struct cursor *body, bool in_trailer,
		     struct perf_sample *sample)
{
	uint64_t fields = file->attrs.at[0].sample_fields;
	size_t distance = 0;

	*sample = (struct perf_sample){ .tid = PID_UNKNOWN, .cpu = CPU_UNKNOWN };
	if (!(fields & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
		return file->attrs.count == 1 || in_trailer;
	if (!(fields & SAMPLE_IDENTIFIER))
		distance = size_of(
			fields & (in_trailer ? SAMPLE_STREAM_ID | SAMPLE_CPU
					     : SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR));
	if (body->left < distance + 8)
		return false;

	uint64_t number = load_u64(body->at + (in_trailer ? body->left - distance - 8 : distance),
				   file->big_endian);
	const struct perf_id *id = map_find(&file->ids, MAP_KEY(number));

	if (!id)
		return in_trailer || (file->attrs.count == 1 && !file->ids.count);
	sample->attr = id->attr;
	sample->shares_buffer = id->cpu == ID_ANY_CPU;
	if (id->cpu >= 0)
		sample->cpu = id->cpu;
	return true;
}

static void take_task(struct cursor *cursor, uint64_t fields, struct perf_sample *sample)
{
	if (fields & SAMPLE_TID) {
		sample->tgid = (int32_t)cursor_number(cursor, 4);
		sample->tid = (int32_t)cursor_number(cursor, 4);
	}
}

static bool take_cpu(struct cursor *cursor, const struct perf_attr *attr,
		     struct perf_sample *sample)
{
	if (!(attr->sample_fields & SAMPLE_CPU))
		return true;

	uint32_t cpu = cursor_number(cursor, 4);

	cursor_take(cursor, 4);
	/* Old kernels put a task's wakeups in its buffers whichever CPU they happened on. */
	if (cpu >= CPUS_MAX ||
	    (sample->cpu != CPU_UNKNOWN && sample->cpu != cpu && !attr->per_task))
		return false;
	sample->cpu = cpu;
	return true;
}

static void take_counters(struct cursor *cursor, uint64_t fields, struct cursor *counters)
{
	uint64_t size = 8 + size_of(fields & (READ_ID | READ_LOST));

	if (fields & READ_GROUP) {
		uint64_t count = cursor_number(cursor, 8);

		size *= MIN(count, RECORD_MAX_SIZE);
		cursor_take(cursor, size_of(fields & READ_TIMES));
	} else {
		size += size_of(fields & READ_TIMES);
	}
	*counters = (struct cursor){ cursor_take(cursor, size), size, cursor->big_endian };
}

bool perf_next_counter(const struct perf_attr *attr, struct cursor *counters, uint64_t *id,
		       uint64_t *total)
{
	*total = cursor_number(counters, 8);
	if (!(attr->read_fields & READ_GROUP))
		cursor_take(counters, size_of(attr->read_fields & READ_TIMES));
	*id = take_field(counters, attr->read_fields & READ_ID);
	take_field(counters, attr->read_fields & READ_LOST);
	return !counters->overrun;
}

static int64_t take_period(struct cursor *cursor, const struct perf_attr *attr)
{
	uint64_t period = attr->by_frequency ? UINT64_MAX : attr->period;

	if (attr->sample_fields & SAMPLE_PERIOD)
		period = cursor_number(cursor, 8);
	return period <= TIME_MAX ? (int64_t)period : -1;
}

/* A tracepoint's data starts with its own ID. */
static bool raw_fits(const struct perf_file *file, const struct perf_attr *attr,
		     const struct perf_sample *sample)
{
	return attr->type != TYPE_TRACEPOINT || !sample->raw ||
	       (sample->raw_size >= 2 && load_u16(sample->raw, file->big_endian) == attr->config);
}

/* A long time off the CPU is a sample of its own, whose data has the true thread and duration. */
static void take_off_cpu_data(const struct perf_file *file, const struct perf_attr *attr,
			      struct perf_sample *sample)
{
	if (!sample->raw || sample->raw_size < 16 || !attr->name ||
	    !text_after(attr->name, "offcpu-time"))
		return;

	uint64_t duration = load_u64(sample->raw + 8, file->big_endian);

	sample->tgid = (int32_t)load_u32(sample->raw, file->big_endian);
	sample->tid = (int32_t)load_u32(sample->raw + 4, file->big_endian);
	sample->period = duration <= TIME_MAX ? (int64_t)duration : -1;
}

bool perf_parse_sample(const struct perf_file *file, const struct perf_record *record,
		       struct perf_sample *ret)
{
	struct cursor body = record->body;

	if (!file->attrs.count || !identify(file, &body, false, ret))
		return false;

	const struct perf_attr *attr = &file->attrs.at[ret->attr];
	uint64_t fields = attr->sample_fields;

	take_field(&body, fields & SAMPLE_IDENTIFIER);
	ret->address = take_field(&body, fields & SAMPLE_IP);
	take_task(&body, fields, ret);
	ret->time = (int64_t)take_field(&body, fields & SAMPLE_TIME);
	if (perf_is_off_cpu(attr) && (uint64_t)ret->time >= OFF_CPU_TOTALS_TIME) {
		ret->is_off_cpu_total = true;
		ret->time = 0;
		return true;
	}
	if (fields & SAMPLE_TIME && (ret->time < file->time_low || ret->time > file->time_high))
		return false;
	cursor_take(&body, size_of(fields & (SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID)));
	if (!take_cpu(&body, attr, ret))
		return false;
	ret->period = take_period(&body, attr);
	if (fields & SAMPLE_READ)
		take_counters(&body, attr->read_fields, &ret->counters);

	uint64_t callers = take_field(&body, fields & SAMPLE_CALLCHAIN);
	size_t chain_size = 8 * MIN(callers, RECORD_MAX_SIZE);

	ret->call_chain =
		(struct cursor){ cursor_take(&body, chain_size), chain_size, file->big_endian };
	if (fields & SAMPLE_RAW) {
		ret->raw_size = cursor_number(&body, 4);
		ret->raw = cursor_take(&body, ret->raw_size);
	}
	if (perf_is_off_cpu(attr))
		take_off_cpu_data(file, attr, ret);
	/* Bytes to spare mean that a wrong size has swallowed the next record. */
	return !body.overrun && (fields & ~(uint64_t)SAMPLE_UP_TO_RAW || body.left < 8) &&
	       raw_fits(file, attr, ret);
}

bool perf_parse_mapping(const struct perf_record *record, struct perf_mapping *ret)
{
	struct cursor body = record->body;

	*ret = (struct perf_mapping){ .tgid = (int32_t)cursor_number(&body, 4) };
	cursor_take(&body, 4); /* the thread */
	ret->start = cursor_number(&body, 8);
	ret->length = cursor_number(&body, 8);
	ret->offset = cursor_number(&body, 8);

	/* The file's identity, and the protection. */
	const uint8_t *identity = record->type == RECORD_MMAP2 ? cursor_take(&body, 32) : NULL;

	if (identity && record->misc & MISC_MMAP_BUILD_ID) {
		ret->build_id = identity + 4;
		ret->build_id_size = identity[0];
	}
	ret->path = cursor_string(&body);
	return !body.overrun;
}

/* hiperf ends the records of task names that it makes up right after the name. */
static bool is_bare_comm(const struct perf_record *record)
{
	const struct cursor *body = &record->body;

	return record->type == RECORD_COMM && body->left > 8 &&
	       strnlen((const char *)body->at + 8, body->left - 8) + 1 == body->left - 8;
}

bool perf_parse_trailer(const struct perf_file *file, struct perf_record *record,
			struct perf_sample *ret)
{
	if (!file->attrs.count || !file->attrs.at[0].has_trailer || is_bare_comm(record)) {
		*ret = (struct perf_sample){ .tid = PID_UNKNOWN, .cpu = CPU_UNKNOWN };
		return true;
	}
	if (!identify(file, &record->body, true, ret))
		return false;

	const struct perf_attr *attr = &file->attrs.at[ret->attr];
	uint64_t fields = attr->sample_fields;
	size_t size = size_of(fields & TRAILER_FIELDS);

	if (size > record->body.left)
		return false;
	record->body.left -= size;

	struct cursor trailer = { record->body.at + record->body.left, size, file->big_endian };

	take_task(&trailer, fields, ret);
	ret->time = (int64_t)take_field(&trailer, fields & SAMPLE_TIME);
	cursor_take(&trailer, size_of(fields & (SAMPLE_ID | SAMPLE_STREAM_ID)));
	/* What perf makes up has no time, and no true CPU either. */
	return !ret->time ||
	       (ret->time > 0 && ret->time <= TIME_MAX && take_cpu(&trailer, attr, ret));
}
