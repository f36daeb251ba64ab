/* The fields' numbers are those of Perfetto's ftrace/ and interned_data.proto, and of the catalog.
 */
#include "formats/export/perfetto_events.h"

#include <sys/sysmacros.h>

#include "formats/events/function_graph.h"
#include "formats/events/sched.h"
#include "formats/input/perfetto/catalog.h"

#define BUNDLE_SIZE (32 << 10)
#define FIELDS_MAX 12
#define KERNEL_MINOR_BITS 20

enum {
	PACKET_FTRACE_EVENTS = 1,
	PACKET_INTERNED_DATA = 12,
	INTERNED_KERNEL_SYMBOL = 26,
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST_EVENTS = 3,
	FTRACE_TIMESTAMP = 1,
	FTRACE_PID = 2,
	FTRACE_PRINT = 3,
	FTRACE_COMMON_FLAGS = 5,
	PRINT_TEXT = 2,
};

struct bundles {
	struct tracks *tracks;
	struct message_layout {
		uint32_t number; /* 0 if Perfetto has none for the type */
		size_t field_count; /* of those that we read */
		struct message_field {
			const struct field_declaration *declared;
			enum proto_type type;
			uint32_t number;
		} fields[FIELDS_MAX];
	} layouts[TYPES_MAX];
	VECTOR(struct cpu_bundle {
		struct text events;
		bool follows_loss;
	})
	cpus;
	struct map symbols; /* from a name to its number */
	struct text new_symbols;
};

/* The message has to have every field that the tracepoint cannot do without. */
static void bind_message(struct message_layout *layout, const struct tracepoint *tracepoint)
{
	uint32_t number =
		tracepoint->fields && !tracepoint_is_untyped(tracepoint)
			? catalog_number(tracepoint == &fgraph_retaddr_entry ? funcgraph_entry.name
									     : tracepoint->name)
			: 0;
	SCOPED(free) char *line = number ? catalog_describe(number) : NULL;
	size_t needed = 0;
	char *rest = line;

	if (!line)
		return;
	strsep(&rest, " ");
	for (const struct field_declaration *field = tracepoint->fields; field->name; field++)
		needed += !field->is_optional;
	for (size_t i = 0; rest && i < FIELDS_MAX; i++) {
		char *type = strsep(&rest, " ");
		const char *name = strsep(&type, ":");
		const struct field_declaration *field =
			type ? tracepoint_field(tracepoint, name) : NULL;

		if (!field)
			continue;
		layout->fields[layout->field_count++] =
			(struct message_field){ field, (enum proto_type)type[0], i + 1 };
		needed -= !field->is_optional;
	}
	layout->number = needed ? 0 : number;
}

struct bundles *bundles_create(const struct recording *recording, struct tracks *tracks)
{
	struct bundles *bundles = NEW(struct bundles);

	bundles->tracks = tracks;
	map_init(&bundles->symbols, 1, sizeof(uint64_t));
	for (unsigned int type = READER_EVENTS; type < recording->tracepoints.count; type++) {
		bind_message(&bundles->layouts[type], recording->tracepoints.at[type]);
		/* One record gives an event for each declaration of it. */
		for (unsigned int earlier = READER_EVENTS; earlier < type; earlier++) {
			if (bundles->layouts[earlier].number &&
			    text_equal(recording->tracepoints.at[earlier]->name,
				       recording->tracepoints.at[type]->name))
				bundles->layouts[type].number = 0;
		}
	}
	return bundles;
}

void bundles_destroy(struct bundles *bundles)
{
	VECTOR_EACH(cpu, &bundles->cpus)
		free(cpu->events.at);
	free(bundles->cpus.at);
	map_deinit(&bundles->symbols);
	free(bundles->new_symbols.at);
	free(bundles);
}

struct type_set bundles_types(const struct bundles *bundles)
{
	struct type_set types = { 0 };

	for (unsigned int type = 0; type < TYPES_MAX; type++) {
		if (bundles->layouts[type].number)
			type_set_add(&types, type);
	}
	return types;
}

static void flush(struct bundles *bundles, struct cpu_bundle *cpu)
{
	struct tracks *tracks = bundles->tracks;

	if (!cpu->events.count && !cpu->follows_loss)
		return;
	proto_number(&tracks->message, BUNDLE_CPU, cpu - bundles->cpus.at);
	if (cpu->follows_loss)
		proto_number(&tracks->message, BUNDLE_LOST_EVENTS, true);
	text_add(&tracks->message, cpu->events.at ?: "", cpu->events.count);
	proto_message(&tracks->packet, PACKET_FTRACE_EVENTS, &tracks->message);
	if (bundles->new_symbols.count)
		proto_message(&tracks->packet, PACKET_INTERNED_DATA, &bundles->new_symbols);
	tracks_end_packet(tracks, SEQUENCE_OF_EVENTS);
	cpu->events.count = 0;
	cpu->follows_loss = false;
}

/* An event whose own fields are being added to `cpu->events`. */
struct open_event {
	struct cpu_bundle *cpu;
	size_t start, fields_start;
};

/* NUMBER tells its kind. */
static inline struct open_event open_event(struct bundles *bundles, const struct event *origin,
					   uint32_t number)
{
	static const uint8_t flags[] = { [CONTEXT_SOFTIRQ] = 0x10, [CONTEXT_HARDIRQ] = 0x08 };
	struct cpu_bundle *cpu = VECTOR_REACH(&bundles->cpus, origin->cpu);
	size_t start = proto_open(&cpu->events, BUNDLE_EVENT);

	proto_number(&cpu->events, FTRACE_TIMESTAMP, origin->time);
	proto_number(&cpu->events, FTRACE_PID, MAX(origin->pid, 0));
	if (flags[origin->context])
		proto_number(&cpu->events, FTRACE_COMMON_FLAGS, flags[origin->context]);
	return (struct open_event){ cpu, start, proto_open(&cpu->events, number) };
}

static inline void close_event(struct bundles *bundles, struct open_event event)
{
	proto_close(&event.cpu->events, event.fields_start);
	proto_close(&event.cpu->events, event.start);
	if (event.cpu->events.count >= BUNDLE_SIZE)
		flush(bundles, event.cpu);
}

static uint64_t symbol_number(struct bundles *bundles, const char *name)
{
	uint64_t *number = map_insert(&bundles->symbols, MAP_KEY((uintptr_t)name));
	SCOPED(free) struct text symbol = { 0 };

	if (*number)
		return *number;
	*number = bundles->symbols.count;
	proto_number(&symbol, 1, *number);
	proto_string(&symbol, 2, name);
	proto_message(&bundles->new_symbols, INTERNED_KERNEL_SYMBOL, &symbol);
	return *number;
}

/* Every kernel means the same by these. */
static const uint8_t state_bits[] = {
	[SWITCH_SLEEPING] = 1, [SWITCH_BLOCKED] = 2, [SWITCH_STOPPED] = 4, [SWITCH_DEAD] = 0x10
};

static void add_field(struct bundles *bundles, struct text *to, const struct message_field *field,
		      uint64_t value)
{
	const char *text = (const char *)(uintptr_t)value;

	if (field->type == PROTO_TEXT || field->type == PROTO_COMM) {
		proto_string(to, field->number, text);
		return;
	}
	if (field->type == PROTO_FUNCTION)
		value = text ? symbol_number(bundles, text) : 0;
	else if (field->type == PROTO_TASK_STATE)
		value = state_bits[value];
	else if (field->type == PROTO_DEVICE)
		value = makedev(value >> KERNEL_MINOR_BITS,
				value & ((1U << KERNEL_MINOR_BITS) - 1));
	else if (field->type == PROTO_UINT32)
		value = (uint32_t)value;
	proto_number(to, field->number, value);
}

void bundles_add(struct bundles *bundles, const struct event *event)
{
	const struct message_layout *layout = &bundles->layouts[event->type];

	if (!layout->number)
		return;

	struct open_event open = open_event(bundles, event, layout->number);

	for (size_t i = 0; i < layout->field_count; i++) {
		const struct field_declaration *declared = layout->fields[i].declared;
		uint64_t value = field_load(event, declared);

		/* An optional field that holds 0 may have been logged so. */
		if (!(declared->is_optional && declared->if_absent &&
		      value == (uint64_t)declared->if_absent))
			add_field(bundles, &open.cpu->events, &layout->fields[i], value);
	}
	close_event(bundles, open);
}

void bundles_add_marker(struct bundles *bundles, const struct event *origin, const char *text)
{
	struct open_event open = open_event(bundles, origin, FTRACE_PRINT);

	proto_string(&open.cpu->events, PRINT_TEXT, text);
	close_event(bundles, open);
}

void bundles_lose(struct bundles *bundles, unsigned int cpu)
{
	struct cpu_bundle *bundle = VECTOR_REACH(&bundles->cpus, cpu);

	if (bundle->events.count)
		flush(bundles, bundle);
	bundle->follows_loss = true;
}

void bundles_finish(struct bundles *bundles)
{
	VECTOR_EACH(cpu, &bundles->cpus)
		flush(bundles, cpu);
}
