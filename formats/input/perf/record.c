#include "formats/input/perf/record.h"

#include "util/number.h"
#include "util/text.h"

#define TRAILER_FIELDS \
	(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)
#define READ_TIMES (READ_TIME_ENABLED | READ_TIME_RUNNING)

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

/* The place of FIELD, which takes the next eight bytes if it is among FIELDS. */
static uint8_t place_next(uint64_t fields, uint64_t field, uint8_t *end)
{
	if (!(fields & field))
		return NO_PLACE;
	*end += 8;
	return *end - 8;
}

struct sample_places perf_sample_places(uint64_t fields)
{
	struct sample_places places = { 0 };

	places.id = place_next(fields, SAMPLE_IDENTIFIER, &places.end);
	places.address = place_next(fields, SAMPLE_IP, &places.end);
	places.task = place_next(fields, SAMPLE_TID, &places.end);
	places.time = place_next(fields, SAMPLE_TIME, &places.end);
	place_next(fields, SAMPLE_ADDR, &places.end);

	uint8_t later_id = place_next(fields, SAMPLE_ID, &places.end);

	places.id = MIN(places.id, later_id);
	place_next(fields, SAMPLE_STREAM_ID, &places.end);
	places.cpu = place_next(fields, SAMPLE_CPU, &places.end);
	places.period = place_next(fields, SAMPLE_PERIOD, &places.end);
	return places;
}

/* Sets `attr`, and the CPU if the ID at AT tells it. False if the file has no such ID. */
ALWAYS_INLINE bool identify(const struct perf_file *file, const uint8_t *at,
			    struct perf_sample *sample, bool big_endian)
{
	const struct perf_id *id = map_find(&file->ids, MAP_KEY(load_u64(at, big_endian)));

	if (!id)
		return false;
	sample->attr = id->attr;
	sample->shares_buffer = id->cpu == ID_ANY_CPU;
	sample->cpu = id->cpu >= 0 ? id->cpu : CPU_UNKNOWN;
	return true;
}

ALWAYS_INLINE bool take_cpu(uint32_t cpu, const struct perf_attr *attr, struct perf_sample *sample)
{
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

/* The fields that follow those of fixed size. */
ALWAYS_INLINE bool take_rest(const struct perf_attr *attr, struct cursor body,
			     struct perf_sample *ret)
{
	uint64_t fields = attr->sample_fields;

	if (fields & SAMPLE_READ) {
		struct cursor rest = body;

		take_counters(&rest, attr->read_fields, &ret->counters);
		body = rest;
	}
	if (fields & SAMPLE_CALLCHAIN) {
		uint64_t callers = cursor_number(&body, 8);
		size_t size = 8 * MIN(callers, RECORD_MAX_SIZE);

		ret->call_chain =
			(struct cursor){ cursor_take(&body, size), size, body.big_endian };
	}
	if (fields & SAMPLE_RAW) {
		ret->raw_size = cursor_number(&body, 4);
		ret->raw = cursor_take(&body, ret->raw_size);
	}
	/* Bytes to spare mean that a wrong size has swallowed the next record. */
	if (body.overrun || (!(fields & ~(uint64_t)SAMPLE_UP_TO_RAW) && body.left >= 8))
		return false;
	/* A tracepoint's data starts with its own ID. */
	return attr->type != TYPE_TRACEPOINT || !ret->raw ||
	       (ret->raw_size >= 2 && load_u16(ret->raw, body.big_endian) == attr->config);
}

/* Member by member, since compilers clear a whole struct of this size with a slow instruction. */
ALWAYS_INLINE void clear_sample(struct perf_sample *sample)
{
	sample->attr = sample->raw_size = 0;
	sample->time = sample->period = 0;
	sample->tid = PID_UNKNOWN;
	sample->tgid = 0;
	sample->cpu = CPU_UNKNOWN;
	sample->shares_buffer = sample->is_off_cpu_total = false;
	sample->address = 0;
	sample->counters = sample->call_chain = (struct cursor){ NULL };
	sample->raw = NULL;
}

bool perf_parse_sample(const struct perf_file *file, const struct perf_record *record,
		       struct perf_sample *ret)
{
	if (!file->attrs.count)
		return false;

	const uint8_t *body = record->body.at;
	size_t size = record->body.left;
	bool big_endian = file->big_endian;
	/* perf puts the ID at one place for all events. */
	size_t id = file->attrs.at[0].places.id;

	clear_sample(ret);
	if (id == NO_PLACE ? file->attrs.count > 1
			   : size < id + 8 || (!identify(file, body + id, ret, big_endian) &&
					       (file->attrs.count > 1 || file->ids.count)))
		return false;

	const struct perf_attr *attr = &file->attrs.at[ret->attr];
	const struct sample_places *places = &attr->places;

	if (places->time != NO_PLACE && size >= places->time + 8U) {
		ret->time = (int64_t)load_u64(body + places->time, big_endian);
		ret->is_off_cpu_total =
			perf_is_off_cpu(attr) && (uint64_t)ret->time >= OFF_CPU_TOTALS_TIME;
		if (ret->is_off_cpu_total) {
			ret->time = 0;
			return true;
		}
		if (ret->time < file->time_low || ret->time > file->time_high)
			return false;
	}
	if (size < places->end || (places->cpu != NO_PLACE &&
				   !take_cpu(load_u32(body + places->cpu, big_endian), attr, ret)))
		return false;
	if (places->address != NO_PLACE)
		ret->address = load_u64(body + places->address, big_endian);
	if (places->task != NO_PLACE) {
		ret->tgid = (int32_t)load_u32(body + places->task, big_endian);
		ret->tid = (int32_t)load_u32(body + places->task + 4, big_endian);
	}

	uint64_t period = places->period != NO_PLACE ? load_u64(body + places->period, big_endian)
			  : attr->by_frequency	     ? UINT64_MAX
						     : attr->period;

	ret->period = period <= TIME_MAX ? (int64_t)period : -1;
	if (!take_rest(attr, (struct cursor){ body + places->end, size - places->end, big_endian },
		       ret))
		return false;
	if (perf_is_off_cpu(attr))
		take_off_cpu_data(file, attr, ret);
	return true;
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
	clear_sample(ret);
	if (!file->attrs.count || !file->attrs.at[0].has_trailer || is_bare_comm(record))
		return true;

	uint64_t common = file->attrs.at[0].sample_fields;
	size_t id_distance = 8 + (common & SAMPLE_IDENTIFIER
					  ? 0
					  : size_of(common & (SAMPLE_STREAM_ID | SAMPLE_CPU)));

	if (common & (SAMPLE_IDENTIFIER | SAMPLE_ID)) {
		if (record->body.left < id_distance)
			return false;
		identify(file, record->body.at + record->body.left - id_distance, ret,
			 file->big_endian);
	}

	const struct perf_attr *attr = &file->attrs.at[ret->attr];
	uint64_t fields = attr->sample_fields;
	size_t size = size_of(fields & TRAILER_FIELDS);

	if (size > record->body.left)
		return false;
	record->body.left -= size;

	struct cursor trailer = { record->body.at + record->body.left, size, file->big_endian };

	if (fields & SAMPLE_TID) {
		ret->tgid = (int32_t)cursor_number(&trailer, 4);
		ret->tid = (int32_t)cursor_number(&trailer, 4);
	}
	ret->time = (int64_t)take_field(&trailer, fields & SAMPLE_TIME);
	cursor_take(&trailer, size_of(fields & (SAMPLE_ID | SAMPLE_STREAM_ID)));
	/* What perf makes up has no time, and no true CPU either. */
	return !ret->time ||
	       (ret->time > 0 && ret->time <= TIME_MAX &&
		(!(fields & SAMPLE_CPU) || take_cpu(cursor_number(&trailer, 4), attr, ret)));
}
