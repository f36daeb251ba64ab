#include "formats/input/perf/simpleperf.h"

#include "formats/input/perf/metadata.h"

/* The tracing data follows the record's header and a size of its own. */
#define TRACING_DATA_OFFSET (RECORD_HEADER_SIZE + 4)

static struct error *take_part(const struct perf_file *file, const struct cursor *body,
			       struct split_record *split)
{
	uint32_t type = body->left >= 4 ? load_u32(body->at, file->big_endian) : 0;

	if (!split->has_begun && (type == SIMPLEPERF_TRACING_DATA || type == RECORD_TRACING_DATA))
		TRY(spool_create(&split->tracing_data));
	split->has_begun = true;
	return split->tracing_data ? spool_write(split->tracing_data, body->at, body->left) : NULL;
}

static void end_parts(struct perf_file *file, struct split_record *split)
{
	if (split->tracing_data) {
		struct source whole = spool_source(split->tracing_data);

		perf_read_tracing_data(file, &whole, TRACING_DATA_OFFSET, whole.size);
	}
	split_record_scope_end(split);
	*split = (struct split_record){ 0 };
}

/* The IDs of events that were opened late, for a thread that started or a CPU that came online. */
static struct error *read_ids(struct perf_file *file, struct cursor *body)
{
	for (uint64_t left = cursor_number(body, 8); left && !body->overrun; left--) {
		uint64_t attr = cursor_number(body, 8);
		uint64_t number = cursor_number(body, 8);

		body->overrun |= attr >= file->attrs.count;
		if (!body->overrun && !map_find(&file->ids, MAP_KEY(number)))
			TRY(perf_add_id(file, attr, number));
	}
	return NULL;
}

struct error *simpleperf_read_record(struct perf_file *file, const struct walk *walk,
				     struct perf_record *record, struct split_record *split)
{
	switch (record->type) {
	case SIMPLEPERF_SPLIT:
		return take_part(file, &record->body, split);
	case SIMPLEPERF_SPLIT_END:
		end_parts(file, split);
		return NULL;
	case SIMPLEPERF_EVENT_ID:
		return read_ids(file, &record->body);
	case SIMPLEPERF_TRACING_DATA:
	case RECORD_TRACING_DATA:
		perf_read_tracing_data(file, &walk->source, walk->offset + TRACING_DATA_OFFSET,
				       record->size + perf_payload_size(record));
		return NULL;
	default:
		return NULL;
	}
}
