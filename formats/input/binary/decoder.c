#include "formats/input/binary/decoder.h"

#include <stdio.h>

#include "formats/events/sched.h"
#include "formats/input/binary/digest.h"
#include "formats/input/binary/driver_marker.h"
#include "formats/input/binary/stack_addresses.h"
#include "formats/input/binary/user_fields.h"
#include "formats/input/io/copies.h"

#define NO_TASK INT64_MAX

/* What to do with the records of one ID. */
struct route {
	const char *name; /* NULL if there is no format */
	/* It is of one type at most, and is no marker and no part of a record with a stack. */
	bool is_simple;
	uint8_t type; /* of a simple one; EVENT_RECORD if it is of no other */
	const struct payload_layout *only; /* of a simple one that is wanted */
	size_t plain_size; /* A record this long needs only `only`. It is SIZE_MAX if none does. */
	bool takes_few; /* Most of its records give nothing, for one of these two reasons. */
	bool takes_only_last_switches, takes_only_strangers;
	bool names_next_task; /* It is a switch that is wanted whole. */
	VECTOR(struct payload_layout) layouts; /* one for each event that is wanted of it */
	struct driver_marker *driver_marker; /* NULL unless it is one */
	struct type_set types; /* what such a record shows the recording to hold */
	enum stack_place stack_place;
	struct stack_layout *stack; /* NULL unless it holds a stack, and stacks are wanted */
	struct digest_layout *digested; /* NULL until a survey needs it */
};

struct decoder {
	const struct request *request;
	const struct recording *recording;
	VECTOR(struct route) routes;
	uint8_t *unwanted;
	bool wants_records, met_unknown, met_unresolved;
	struct payload_reader reader;
	unsigned int instance;
	struct stack_namer stack;
};

static struct error *plan_route(struct decoder *decoder, const struct tracepoints *tracepoints,
				unsigned int id)
{
	struct schema *schema = decoder->reader.schema;
	struct route *route = &decoder->routes.at[id];
	const char *system = schema_event_system(schema, id);
	unsigned int type_count = 0, last_type = EVENT_RECORD;

	route->types = tracepoints_named(tracepoints, system, route->name);
	/* Only its text tells what a marker is, so markers are always read. */
	if (event_is_marker(system, route->name))
		payload_layout_init_marker(VECTOR_PUSH(&route->layouts), schema, id);
	route->driver_marker = driver_marker_create(schema, id);
	TYPE_SET_EACH(type, &route->types) {
		type_count++;
		last_type = type;
		if (!request_wants(decoder->request, type))
			continue;

		struct payload_layout *layout = VECTOR_PUSH(&route->layouts);

		if (tracepoint_is_untyped(tracepoints->at[type]))
			TRY(user_layout_init(layout, &decoder->reader, id, tracepoints->at[type]));
		else
			payload_layout_init(layout, schema, id, tracepoints->at[type]);
		layout->type = type;
	}
	if (request_wants(decoder->request, EVENT_RECORD_END)) {
		route->stack_place = ring_stack_place(route->name);
		if (route->stack_place == STACK_OF_EARLIER)
			route->stack = stack_layout_create(schema, id);
		return NULL;
	}
	route->is_simple = type_count <= 1 && !route->driver_marker &&
			   (!route->layouts.count || route->layouts.at->decode);
	if (!route->is_simple)
		return NULL;
	route->type = last_type;
	route->only = route->layouts.at;
	route->takes_only_last_switches = decoder->request->needs_only_last_switches &&
					  tracepoints->at[last_type] == &sched_switch;
	route->takes_only_strangers = decoder->request->needs_only_strangers &&
				      tracepoints->at[last_type] == &sched_waking;
	route->names_next_task =
		!route->takes_only_last_switches && tracepoints->at[last_type] == &sched_switch;
	route->takes_few = route->takes_only_last_switches || route->takes_only_strangers;
	if (route->only && !decoder->wants_records)
		route->plain_size = route->only->least_size;
	if (!route->only && !decoder->wants_records)
		decoder->unwanted[id] = last_type;
	return NULL;
}

struct error *decoder_add_formats(struct decoder *decoder)
{
	const struct recording *recording = decoder->recording;
	struct schema *schema = decoder->reader.schema;

	for (unsigned int id = decoder->routes.count; id < schema_id_count(schema); id++) {
		struct route *route = VECTOR_REACH(&decoder->routes, id);
		const char *name = schema_event_name(schema, id);

		route->plain_size = SIZE_MAX;
		route->name = name ? names_intern(recording->names, name, strlen(name)) : NULL;
		if (route->name)
			TRY(plan_route(decoder, &recording->tracepoints, id));
	}
	return NULL;
}

struct error *decoder_create(struct schema *schema, const struct request *request,
			     const struct recording *recording, struct decoder **ret)
{
	SCOPED(decoder) struct decoder *decoder = NEW(struct decoder);

	decoder->request = request;
	decoder->recording = recording;
	decoder->wants_records = request_wants(request, EVENT_RECORD);
	decoder->unwanted = xcalloc(UINT16_MAX + 1, sizeof(*decoder->unwanted));
	decoder->reader.schema = schema;
	decoder->reader.big_endian = schema_is_big_endian(schema);
	decoder->reader.names.names = recording->names;
	decoder->reader.given_symbols = recording->given_symbols;
	TRY(decoder_add_formats(decoder));
	*ret = TAKE(decoder);
	return NULL;
}

void decoder_destroy(struct decoder *decoder)
{
	VECTOR_EACH(route, &decoder->routes) {
		VECTOR_EACH(layout, &route->layouts)
			free(layout->user);
		free(route->layouts.at);
		free(route->stack);
		free(route->digested);
		free(route->driver_marker);
	}
	free(decoder->routes.at);
	free(decoder->unwanted);
	stack_namer_scope_end(&decoder->stack);
	free(decoder->reader.scratch.at);
	free(decoder);
}

void decoder_set_instance(struct decoder *decoder, unsigned int instance,
			  const struct earlier_boot *boot)
{
	payload_set_boot(&decoder->reader, boot);
	decoder->instance = instance;
}

const uint8_t *decoder_unwanted(const struct decoder *decoder)
{
	return decoder->unwanted;
}

ALWAYS_INLINE bool add_fields(struct decoder *decoder, const struct payload_layout *layout,
			      struct payload payload, const struct event *origin,
			      struct batch *batch)
{
	if (payload.size < layout->least_size)
		return false;
	if (layout->decode(&decoder->reader, layout, payload,
			   batch_add(batch, origin, layout->type)))
		return true;
	batch->count--;
	return false;
}

static bool add_payload(struct decoder *decoder, const struct payload_layout *layout,
			struct payload payload, const struct event *origin, struct batch *batch)
{
	size_t length;

	if (layout->decode)
		return add_fields(decoder, layout, payload, origin, batch);
	if (payload.size < layout->least_size)
		return false;

	const char *text = payload_marker(&decoder->reader, layout, payload, &length);

	if (text)
		batch_add_marker(batch, decoder->request, &decoder->reader.names, origin, text,
				 length);
	else
		decoder->met_unresolved = true;
	return true;
}

ALWAYS_INLINE void add_record(const char *name, const struct event *origin, struct batch *batch)
{
	struct event *event = batch_add(batch, origin, EVENT_RECORD);

	event->record.name = name;
	event->record.period = -1;
}

/* ROUTE is NULL for a record that has no format. */
static void end_record(struct decoder *decoder, const struct route *route, struct payload payload,
		       const struct event *origin, struct batch *batch)
{
	struct payload_reader *reader = &decoder->reader;
	const char *frames = NULL;

	if (!request_wants(decoder->request, EVENT_RECORD_END))
		return;
	if (route && route->stack)
		frames = stack_of_record(
			&decoder->stack, reader, route->stack,
			(struct cursor){ payload.data, payload.size, reader->big_endian });
	batch_end_ring_record(batch, origin, route ? route->name : "unknown",
			      route ? route->stack_place : STACK_MAY_FOLLOW, decoder->instance,
			      frames);
}

static void add_unknown(struct decoder *decoder, unsigned int id, const struct event *origin,
			struct batch *batch)
{
	char name[32];

	decoder->met_unknown = true;
	if (batch_wants(batch, decoder->request, EVENT_RECORD))
		add_record(name_cache_intern(&decoder->reader.names, name,
					     snprintf(name, sizeof(name), "unknown_%u", id)),
			   origin, batch);
}

static __attribute__((noinline)) bool add_all(struct decoder *decoder, unsigned int id,
					      const struct route *route, struct payload payload,
					      const struct event *origin, struct batch *batch)
{
	size_t before = batch->count;

	if (!route || !route->name) {
		add_unknown(decoder, id, origin, batch);
		end_record(decoder, NULL, payload, origin, batch);
		return true;
	}

	if (route->driver_marker) {
		const struct text *text = &decoder->reader.scratch;

		if (!driver_marker_text(route->driver_marker, &decoder->reader, payload))
			return false;
		batch_add_marker(batch, decoder->request, &decoder->reader.names, origin, text->at,
				 text->count);
	}
	VECTOR_EACH(layout, &route->layouts) {
		if (!add_payload(decoder, layout, payload, origin, batch)) {
			batch->count = before;
			return false;
		}
	}
	type_set_unite(&batch->present, &route->types);
	if (request_wants(decoder->request, EVENT_RECORD))
		add_record(route->name, origin, batch);
	end_record(decoder, route, payload, origin, batch);
	return true;
}

static bool is_passed_over(struct decoder *decoder, const struct route *route,
			   struct payload payload, bool is_from_task_on_cpu)
{
	return payload.size >= route->only->least_size &&
	       (route->takes_only_last_switches
			? !payload_is_last_switch(&decoder->reader, route->only, payload)
			: route->takes_only_strangers && is_from_task_on_cpu);
}

/* PAYLOAD has at least the common fields. *ON_CPU is the task of the last switch, if known. */
ALWAYS_INLINE bool decode(struct decoder *decoder, struct payload payload, struct event *origin,
			  struct batch *batch, int64_t *on_cpu, bool big_endian)
{
	unsigned int id = load_u16(payload.data, big_endian);
	const struct route *route = id < decoder->routes.count ? &decoder->routes.at[id] : NULL;

	origin->pid = (int32_t)load_u32(payload.data + COMMON_PID_OFFSET, big_endian);
	if (!route || !route->is_simple)
		return add_all(decoder, id, route, payload, origin, batch);
	/* Asking first spares each record a wait for the store of the one before. */
	if (!type_set_has(&batch->present, route->type))
		type_set_add(&batch->present, route->type);
	if (route->only && !is_passed_over(decoder, route, payload, origin->pid == *on_cpu)) {
		if (!add_fields(decoder, route->only, payload, origin, batch))
			return false;
		if (route->names_next_task)
			*on_cpu = EVENT_FIELDS(task_switch, &batch->at[batch->count - 1])->next_pid;
	}
	if (decoder->wants_records)
		add_record(route->name, origin, batch);
	return true;
}

bool decoder_decode(struct decoder *decoder, const uint8_t *data, size_t size, struct event *origin,
		    struct batch *batch)
{
	return size >= COMMON_SIZE && decode(decoder, (struct payload){ data, size }, origin, batch,
					     &(int64_t){ NO_TASK }, decoder->reader.big_endian);
}

struct event *decoder_survey(struct decoder *decoder, const uint8_t *data, size_t size,
			     const struct event *origin, struct batch *batch)
{
	unsigned int id = load_u16(data, decoder->reader.big_endian);
	struct route *route = id < decoder->routes.count ? &decoder->routes.at[id] : NULL;
	struct event *event = batch_add(batch, origin, EVENT_RECORD);
	/* The flags between the ID and the pid may change from one copy to the next. */
	uint64_t digest = digest_add(id, data + COMMON_PID_OFFSET, COMMON_SIZE - COMMON_PID_OFFSET);

	event->surveyed.name = route ? route->name : NULL;
	event->surveyed.worth = 0;
	if (!event->surveyed.name) {
		event->surveyed.digest = digest_add(digest, data + COMMON_SIZE, size - COMMON_SIZE);
		return event;
	}
	if (!route->digested)
		route->digested = digest_layout_create(decoder->reader.schema, id);
	event->surveyed.digest = digest_add_fields(digest, route->digested, &decoder->reader,
						   (struct payload){ data, size });
	return event;
}

const struct request *decoder_request(const struct decoder *decoder)
{
	return decoder->request;
}

ALWAYS_INLINE size_t decode_listed(struct decoder *decoder, const struct listed_record *records,
				   size_t count, unsigned int cpu, struct batch *batch,
				   bool big_endian)
{
	const struct route *routes = decoder->routes.at;
	const struct listed_record *each = records, *end = records + count;
	size_t route_count = decoder->routes.count;
	int64_t on_cpu = NO_TASK;

	while (each < end) {
		VECTOR_RESERVE(batch, (size_t)(end - each));

		/* While each record gives one event at most, the batch need not be kept up. */
		struct event *event = batch->at + batch->count;

		for (unsigned int id;
		     each < end && (id = load_u16(each->data, big_endian)) < route_count &&
		     each->size >= routes[id].plain_size;
		     each++) {
			const struct route *route = &routes[id];
			struct payload payload = { each->data, each->size };
			int32_t pid =
				(int32_t)load_u32(payload.data + COMMON_PID_OFFSET, big_endian);

			if (!type_set_has(&batch->present, route->type))
				type_set_add(&batch->present, route->type);
			if (route->takes_few &&
			    is_passed_over(decoder, route, payload, pid == on_cpu))
				continue;
			fetch_to_write(event, 16 * sizeof(*event));
			event->time = each->time;
			event->comm = NULL;
			event->pid = pid;
			event->cpu = cpu;
			event->type = route->type;
			event->context = record_context(payload.data, COMMON_SIZE);
			if (!route->only->decode(&decoder->reader, route->only, payload, event))
				break;
			on_cpu = route->names_next_task ? EVENT_FIELDS(task_switch, event)->next_pid
							: on_cpu;
			event++;
		}
		batch->count = event - batch->at;
		if (each == end)
			break;

		struct event origin;

		origin.time = each->time;
		origin.comm = NULL;
		origin.cpu = cpu;
		origin.context = record_context(each->data, COMMON_SIZE);
		if (!decode(decoder, (struct payload){ each->data, each->size }, &origin, batch,
			    &on_cpu, big_endian))
			break;
		each++;
	}
	return each - records;
}

size_t decoder_decode_listed(struct decoder *decoder, const struct listed_record *records,
			     size_t count, unsigned int cpu, struct batch *batch)
{
	return decoder->reader.big_endian
		       ? decode_listed(decoder, records, count, cpu, batch, true)
		       : decode_listed(decoder, records, count, cpu, batch, false);
}

void decoder_report(const struct decoder *decoder, struct recording *recording)
{
	recording->found.has_unplaced_loss |= decoder->met_unknown;
	if (decoder->met_unknown)
		notes_add(
			&recording->warnings,
			"some records are of events whose format the recording lacks, so sums and counts "
			"may be too low; 'ftally counts' lists them as unknown_ID");
	if (decoder->met_unresolved && request_wants_markers(decoder->request))
		notes_add(
			&recording->warnings,
			"some trace_printk records cannot be read: the recording's printk_formats "
			"lacks their text");
}
