#include "formats/input/perf/simpleperf.h"

#include "formats/input/perf/metadata.h"
#include "util/number.h"
#include "util/text.h"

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

/* A line of "NAME,TYPE,CONFIG" for each event, in their order. */
static void read_event_names(struct perf_file *file, const char *lines)
{
	VECTOR_EACH(attr, &file->attrs) {
		if (!*lines)
			break;
		attr->name = names_intern(file->recording->names, lines, strcspn(lines, ",\n"));
		lines += strcspn(lines, "\n");
		lines += *lines == '\n';
	}
}

/* simpleperf drops samples itself when its own buffer is full, and writes no record of that. */
static void read_statistics(struct perf_file *file, const char *text)
{
	static const char key[] = "userspace_lost_samples=";
	const char *at = strstr(text, key);

	if (!at)
		return;
	at += strlen(key);
	if (!number_scan(&at, at + strlen(at), 10, &file->dropped_by_recorder))
		file->dropped_by_recorder = 0;
}

static const char *take_text(struct cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->at, cursor->left);

	return cursor_take(cursor, length + 1);
}

void simpleperf_read_settings(struct perf_file *file, struct cursor *body)
{
	while (body->left && !body->overrun) {
		const char *key = take_text(body);
		const char *value = key && body->left ? take_text(body) : NULL;

		if (!value)
			break;
		if (text_equal(key, "system_wide_collection"))
			file->per_task = text_equal(value, "false");
		else if (text_equal(key, "event_type_info"))
			read_event_names(file, value);
		else if (text_equal(key, "record_stat"))
			read_statistics(file, value);
	}
}
