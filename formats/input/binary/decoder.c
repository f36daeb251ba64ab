#include "formats/input/binary/decoder.h"

#include <stdio.h>

#include "formats/input/binary/payload.h"

#define COMMON_PID_OFFSET 4

/* What to do with the records of one ID. */
struct route {
	const char *name; /* NULL if there is no format */
	struct payload_layout *layout; /* NULL unless the payload is to be read */
	struct field *probe_fields; /* by probe; NULL unless a probe names this event */
	bool is_plain; /* it gives the one event of its payload */
	uint32_t probes;
	event_mask types; /* what such a record shows the recording to hold */
};

struct decoder {
	const struct request *request;
	VECTOR(struct route) routes;
	event_mask *unwanted;
	bool met_unknown, met_unresolved;
	struct payload_reader reader;
};

static struct error *route_probes(struct route *route, struct schema *schema, unsigned int id,
				  const struct request *request)
{
	for (size_t i = 0; i < request->probe_count; i++) {
		const struct probe *probe = &request->probes[i];

		if (!text_equal(probe->event, route->name))
			continue;
		if (!route->probe_fields)
			route->probe_fields = xcalloc(request->probe_count, sizeof(struct field));
		route->probes |= 1U << i;
		route->types |= EVENT_BIT(PROBE);
		if (!probe->field)
			continue;
		route->probe_fields[i] = schema_field(schema, id, probe->field);
		if (!route->probe_fields[i].exists)
			return error_new("the event %s has no field '%s'", probe->event,
					 probe->field);
	}
	return NULL;
}

struct error *decoder_create(struct schema *schema, const struct request *request,
			     struct names *names, struct decoder **ret)
{
	SCOPED(decoder) struct decoder *decoder = NEW(struct decoder);

	decoder->request = request;
	decoder->unwanted = xcalloc(UINT16_MAX + 1, sizeof(event_mask));
	decoder->reader.schema = schema;
	decoder->reader.big_endian = schema_is_big_endian(schema);
	decoder->reader.names.names = names;
	for (unsigned int id = 0; id < schema_id_count(schema); id++) {
		struct route *route = VECTOR_REACH(&decoder->routes, id);
		const char *name = schema_event_name(schema, id);

		route->name = name ? names_intern(names, name, strlen(name)) : NULL;
		if (!route->name)
			continue;

		const struct event_kind *kind = catalog_find(name, strlen(name));

		route->types = EVENT_BIT(RECORD) | (kind ? (event_mask)1 << kind->type : 0);
		/* Only its text tells what a marker is, so markers are always read. */
		if (kind && (request->wanted >> kind->type & 1 || kind->type == EVENT_MARKER)) {
			route->layout = NEW(struct payload_layout);
			payload_layout_init(route->layout, schema, id, kind);
		}
		TRY(route_probes(route, schema, id, request));
		if (!route->layout && !(route->types & request->wanted))
			decoder->unwanted[id] = route->types;
		route->is_plain =
			kind && route->layout && kind->type != EVENT_MARKER &&
			!(route->types & request->wanted & (EVENT_BIT(PROBE) | EVENT_BIT(RECORD)));
	}
	*ret = TAKE(decoder);
	return NULL;
}

void decoder_destroy(struct decoder *decoder)
{
	VECTOR_EACH(route, &decoder->routes) {
		free(route->layout);
		free(route->probe_fields);
	}
	free(decoder->routes.at);
	free(decoder->unwanted);
	free(decoder->reader.scratch.at);
	free(decoder);
}

const event_mask *decoder_unwanted(const struct decoder *decoder)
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

	if (layout->type != EVENT_MARKER)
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

static bool add_probes(struct decoder *decoder, const struct route *route, struct payload payload,
		       const struct event *origin, struct batch *batch)
{
	for (unsigned int i = 0; i < decoder->request->probe_count; i++) {
		const struct field *field = &route->probe_fields[i];

		if (!(route->probes >> i & 1))
			continue;
		if ((size_t)field->offset + field->size > payload.size)
			return false;

		struct event *event = batch_add(batch, origin, EVENT_PROBE);

		event->probe.index = i;
		event->probe.value = payload_value(&decoder->reader, field, payload);
	}
	return true;
}

static void add_record(const char *name, const struct event *origin, struct batch *batch)
{
	struct event *event = batch_add(batch, origin, EVENT_RECORD);

	event->record.name = name;
	event->record.period = -1;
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
	event_mask wanted = decoder->request->wanted;
	size_t before = batch->count;

	if (!route || !route->name) {
		add_unknown(decoder, id, origin, batch);
		return true;
	}

	if ((route->layout && !add_payload(decoder, route->layout, payload, origin, batch)) ||
	    (route->types & wanted & EVENT_BIT(PROBE) &&
	     !add_probes(decoder, route, payload, origin, batch))) {
		batch->count = before;
		return false;
	}
	batch->present |= route->types;
	if (wanted & EVENT_BIT(RECORD))
		add_record(route->name, origin, batch);
	return true;
}

bool decoder_decode(struct decoder *decoder, const uint8_t *data, size_t size, struct event *origin,
		    struct batch *batch)
{
	if (size < COMMON_SIZE)
		return false;

	unsigned int id = load_u16(data, decoder->reader.big_endian);
	const struct route *route = id < decoder->routes.count ? &decoder->routes.at[id] : NULL;
	struct payload payload = { data, size };

	origin->pid = (int32_t)load_u32(data + COMMON_PID_OFFSET, decoder->reader.big_endian);
	if (!route || !route->is_plain)
		return add_all(decoder, id, route, payload, origin, batch);
	batch->present |= route->types;
	return add_fields(decoder, route->layout, payload, origin, batch);
}

void decoder_report(const struct decoder *decoder, struct recording *recording)
{
	recording->found.has_unplaced_loss |= decoder->met_unknown;
	if (decoder->met_unknown)
		notes_add(
			&recording->warnings,
			"some records are of events whose format the recording lacks, so sums and counts "
			"may be too low; 'ftally counts' lists them as unknown_ID");
	if (decoder->met_unresolved &&
	    decoder->request->wanted & (EVENT_BIT(SPAN_MARKER) | EVENT_BIT(MARKER)))
		notes_add(
			&recording->warnings,
			"some trace_printk records cannot be read: the recording's printk_formats "
			"lacks their text");
}
