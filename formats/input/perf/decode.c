#include "formats/input/perf/decode.h"

#include "formats/input/io/copies.h"
#include "formats/input/perf/call_chain.h"
#include "formats/input/perf/cgroups.h"
#include "util/number.h"

#define COMM_SIZE 16

static struct item *add_item(struct decoded_piece *decoded, const struct perf_sample *sample,
			     enum item_type type)
{
	struct item *item = VECTOR_PUSH(&decoded->items);

	fetch_to_write(item, 8 * sizeof(*item));
	*item = (struct item){
		.time = sample->time,
		.cpu = sample->cpu,
		.type = type,
		.tid = sample->tid,
	};
	return item;
}

/* Takes the system-wide events from FIRST on out of BATCH, which held the types BEFORE. */
static void drop_system_wide(const struct piece_reader *reader, struct batch *batch, size_t first,
			     const struct type_set *before)
{
	size_t kept = first;

	TYPE_SET_EACH(type, &reader->system_wide)
		type_set_remove(&batch->present, type);
	type_set_unite(&batch->present, before);
	for (size_t i = first; i < batch->count; i++) {
		if (!type_set_has(&reader->system_wide, batch->at[i].type))
			batch->at[kept++] = batch->at[i];
	}
	batch->count = kept;
}

static void decode_fields(struct piece_reader *reader, const struct perf_sample *sample,
			  struct batch *batch, struct item *item)
{
	struct event origin = { .time = sample->time,
				.cpu = sample->cpu,
				.context = record_context(sample->raw, sample->raw_size) };
	bool has_own_tasks = reader->file->attrs.at[sample->attr].trust == TRUST_OWN_TASKS;
	struct type_set before = has_own_tasks ? batch->present : (struct type_set){ 0 };
	size_t first = batch->count;

	if (!decoder_decode(reader->decoder, sample->raw, sample->raw_size, &origin, batch)) {
		item->type = ITEM_DAMAGE;
		return;
	}
	if (has_own_tasks)
		drop_system_wide(reader, batch, first, &before);
	item->pid = origin.pid;
	item->context = origin.context;
	item->sample.first_event = first;
	item->sample.events = batch->count - first;
}

/* A group that its leader samples: each member's share is what its total has grown by. */
static void add_counters(const struct perf_file *file, struct perf_sample *sample, int32_t pid,
			 const char *frames, struct decoded_piece *decoded)
{
	const struct perf_attr *leader = &file->attrs.at[sample->attr];
	uint64_t number, total;

	while (perf_next_counter(leader, &sample->counters, &number, &total)) {
		const struct perf_id *id = map_find(&file->ids, MAP_KEY(number));

		if (!id)
			continue;

		struct item *item = add_item(decoded, sample, ITEM_COUNTER);

		item->pid = pid;
		item->frames = frames;
		item->name = file->attrs.at[id->attr].name;
		item->counter.id = number;
		item->counter.total = total;
		item->counter.per_thread = leader->inherited && leader->per_task;
	}
}

/* Surveys the sample, or leaves it out as a copy. False if it has to be decoded. */
static bool compare_sample(struct piece_reader *reader, const struct perf_sample *sample,
			   struct record_place place, struct batch *batch, struct item *item)
{
	const struct request *request = decoder_request(reader->decoder);
	const struct perf_attr *attr = &reader->file->attrs.at[sample->attr];
	struct event origin = { .time = sample->time, .cpu = sample->cpu };

	if (request->copies && copies_hold(request->copies, place)) {
		item->type = ITEM_COPY;
		return true;
	}
	if (request->survey != SURVEY_OF_COPIES || sample->raw_size < COMMON_SIZE)
		return false;

	struct event *event =
		decoder_survey(reader->decoder, sample->raw, sample->raw_size, &origin, batch);

	event->surveyed.instance = attr->instance;
	event->surveyed.area = place.area;
	event->surveyed.offset = place.offset;
	event->surveyed.worth =
		4 * attr->trust + 2 * item->sample.counted_apart + (sample->call_chain.left != 0);
	item->sample.first_event = batch->count - 1;
	item->sample.events = 1;
	return true;
}

static const char *kernel_frames(struct piece_reader *reader, const struct perf_sample *sample)
{
	const struct perf_file *file = reader->file;
	struct call_chain chain = { sample->call_chain, PERF_CONTEXT_KERNEL };
	struct stack_namer *namer = &reader->stack;

	for (uint64_t address; namer->count < FRAMES_MAX && call_chain_next(&chain, &address);)
		namer->addresses[namer->count++] = address;
	return stack_of_addresses(namer, reader->stack_names, file->schema,
				  file->recording->given_symbols);
}

/* Puts the cgroup before the sample's other events, which are the last in BATCH. */
static void add_cgroup(unsigned int type, const char *path, struct batch *batch, struct item *item)
{
	struct event origin = { item->time, .pid = item->pid, .cpu = item->cpu };
	struct event *event = batch_add(batch, &origin, type), *first = event - item->sample.events;

	EVENT_FIELDS_TO_SET(cgroup_sample, event)->path = path;
	origin = *event;
	memmove(first + 1, first, item->sample.events++ * sizeof(*first));
	*first = origin;
	item->sample.first_event = first - batch->at;
}

static bool is_plain_tracepoint(const struct perf_attr *attr)
{
	return attr->trust == TRUST_ALL && !attr->instance && !attr->is_cpu_sample;
}

size_t perf_common_data_place(const struct perf_file *file)
{
	size_t place = 0;

	VECTOR_EACH(attr, &file->attrs) {
		if (!attr->sampled)
			continue;
		if (!is_plain_tracepoint(attr) || (place && place != attr->places.end) ||
		    (attr->sample_fields & (SAMPLE_READ | SAMPLE_CALLCHAIN | SAMPLE_RAW)) !=
			    SAMPLE_RAW)
			return 0;
		place = attr->places.end;
	}
	return place;
}

/* Whether a sample adds nothing to BATCH. The scan has checked it, so it need not be parsed. */
static inline bool is_plainly_unwanted(const struct piece_reader *reader, struct cursor body,
				       const struct batch *batch)
{
	if (!reader->data_place || body.left < reader->data_place + 4 + COMMON_SIZE)
		return false;

	const uint8_t *data = body.at + reader->data_place;
	uint8_t type = reader->unwanted[load_u16(data + 4, body.big_endian)];
	bool is_whole = load_u32(data, body.big_endian) >= COMMON_SIZE;
	bool is_noted = type_set_has(&batch->present, type);

	/* One branch for all three, since the types follow no pattern that a CPU could learn. */
	return is_whole & (type != 0) & is_noted;
}

/* Whether all that the sample adds to the pass is that BATCH holds its type. */
static bool passes_over(const struct piece_reader *reader, const struct perf_sample *sample,
			const struct perf_attr *attr, struct batch *batch)
{
	if (!reader->unwanted || !is_plain_tracepoint(attr) || sample->counters.at ||
	    sample->raw_size < COMMON_SIZE)
		return false;

	uint8_t type = reader->unwanted[load_u16(sample->raw, reader->file->big_endian)];

	if (type && !type_set_has(&batch->present, type)) {
		type_set_add(&batch->present, type);
		type_set_add(&batch->present, EVENT_RECORD);
	}
	return type;
}

/* AT is where the record lies in its piece. */
static void add_sample(struct piece_reader *reader, const struct perf_record *record, size_t at,
		       struct decoded_piece *decoded)
{
	struct perf_sample sample;
	const char *cgroup;

	if (!perf_parse_sample(reader->file, record, &sample) || !sample.time)
		return;

	const struct perf_attr *attr = &reader->file->attrs.at[sample.attr];
	bool wants_stack = reader->wants_all_stacks || (reader->stack_names && attr->is_cpu_sample);
	bool is_counted_apart = sample.counters.at && attr->read_fields & READ_ID;

	if (passes_over(reader, &sample, attr, &decoded->batch))
		return;
	if (wants_stack && reader->wants_symbols)
		add_item(decoded, &sample, ITEM_CODE)->record_offset = at;

	struct item *item = add_item(decoded, &sample, ITEM_SAMPLE);

	item->sample.is_cpu_sample = attr->is_cpu_sample;
	item->pid = perf_outer_id(reader->file, sample.tid);
	item->name = attr->name;
	item->sample.period = sample.period;
	item->sample.counted_apart = is_counted_apart;
	if (attr->instance) {
		uint64_t offset =
			(uint64_t)decoded->piece.unpacked << 63 | (decoded->piece.offset + at);

		if (compare_sample(reader, &sample, place_in_file(offset), &decoded->batch, item))
			return;
	}
	if (wants_stack)
		item->frames = kernel_frames(reader, &sample);
	if (attr->trust != TRUST_NOTHING)
		decode_fields(reader, &sample, &decoded->batch, item);
	if (reader->cgroup_type && perf_sample_cgroup(reader->file, record, attr, &cgroup))
		add_cgroup(reader->cgroup_type, cgroup, &decoded->batch, item);
	if (is_counted_apart)
		add_counters(reader->file, &sample, item->pid, item->frames, decoded);
}

static void add_task(const struct perf_file *file, struct perf_record *record,
		     struct decoded_piece *decoded)
{
	struct cursor *body = &record->body;
	struct perf_sample trailer;
	bool is_fork = record->type == RECORD_FORK;

	if (!perf_parse_trailer(file, record, &trailer))
		return;
	cursor_take(body, is_fork ? 8 : 4); /* the processes */

	uint32_t tid = cursor_number(body, 4);
	uint32_t parent_tid = is_fork ? cursor_number(body, 4) : 0;

	if (body->overrun || !tid || tid > TID_MAX || parent_tid > TID_MAX)
		return;
	trailer.tid = (int32_t)tid;

	struct item *item = add_item(decoded, &trailer, is_fork ? ITEM_FORK : ITEM_COMM);

	if (is_fork)
		item->parent_tid = (int32_t)parent_tid;
	else
		item->name = names_intern(file->recording->names, (const char *)body->at,
					  MIN(body->left, COMM_SIZE));
}

/* Keeps RECORD, which lies AT this place, if it may change what a process has mapped. */
static void add_code_change(const struct perf_file *file, struct perf_record record, size_t at,
			    struct decoded_piece *decoded)
{
	struct perf_sample trailer;

	if ((record.type == RECORD_MMAP || record.type == RECORD_MMAP2 ||
	     record.type == RECORD_COMM || record.type == RECORD_FORK ||
	     record.type == RECORD_EXIT) &&
	    perf_parse_trailer(file, &record, &trailer))
		add_item(decoded, &trailer, ITEM_CODE)->record_offset = at;
}

#define PRECEDES(a, b) ((a)->time < (b)->time || ((a)->time == (b)->time && (a)->cpu < (b)->cpu))
DEFINE_SORT(items, struct item, PRECEDES)

void piece_decode(struct piece_reader *reader, struct decoded_piece *decoded)
{
	const struct perf_file *file = reader->file;
	struct source source = perf_source(file, decoded->piece.unpacked);
	size_t size = decoded->piece.size;
	struct perf_record record;

	VECTOR_RESERVE(&reader->bytes, size);
	decoded->error = source_read(&source, decoded->piece.offset, reader->bytes.at, size);
	if (decoded->error)
		return;
	VECTOR_RESERVE(&decoded->items, reader->usual_items);
	VECTOR_RESERVE(&decoded->batch, reader->usual_events);
	for (size_t at = 0;
	     perf_frame(reader->bytes.at + at, size - at, file->big_endian, &record) == FRAME_WHOLE;
	     at += record.size) {
		if (reader->wants_symbols)
			add_code_change(file, record, at, decoded);
		if (record.type == RECORD_SAMPLE &&
		    !is_plainly_unwanted(reader, record.body, &decoded->batch))
			add_sample(reader, &record, at, decoded);
		else if (record.type == RECORD_COMM || record.type == RECORD_FORK)
			add_task(file, &record, decoded);
	}
	items_sort(decoded->items.at, decoded->items.count, &reader->scratch);
	reader->usual_items = decoded->items.count;
	reader->usual_events = decoded->batch.count;
	if (reader->wants_symbols)
		decoded->bytes = memcpy(xrealloc(NULL, size, 1), reader->bytes.at, size);
}

void decoded_piece_destroy(struct decoded_piece *decoded)
{
	error_destroy(decoded->error);
	free(decoded->batch.at);
	free(decoded->items.at);
	free(decoded->bytes);
	free(decoded);
}
