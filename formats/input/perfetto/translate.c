#include "formats/input/perfetto/translate.h"

#include <inttypes.h>

#include "formats/input/perfetto/catalog.h"
#include "formats/input/perfetto/event_kind.h"
#include "formats/input/perfetto/pointers.h"
#include "formats/input/perfetto/states.h"
#include "util/text.h"

#define SYSTEM_CALL_ARGUMENTS 6
#define KPROBE_END 2

/* What the keys of `kinds` start with. */
enum {
	BY_NUMBER,
	BY_DESCRIPTION,
	BY_NAME, /* of a generic event: any one of its kinds */
	BY_NAME_AND_FIELDS,
	BY_PROBE,
};

struct translator {
	const struct perfetto_file *file;
	const struct request *request;
	struct transcoder *transcoder;
	struct error *error;
	struct state_reading states;
	const struct transcoded_format *compact_switch, *compact_wakings[2]; /* and with flags */
	struct event_kind *numbered[FTRACE_NUMBERS];
	struct cached_kind {
		const char *description;
		struct event_kind *kind;
	} described[64]; /* by number */
	struct map kinds; /* to struct event_kind * */
	VECTOR(struct event_kind *) owned;
	struct name_cache names;
	struct cached_symbol {
		uint64_t table, index;
		const char *name;
	} symbols[256];
	bool met_unknown_number, met_nameless_timer, met_hidden_lock;
};

/* Keeps the first error, and says whether there was none. */
static bool succeeds(struct translator *translator, struct error *error)
{
	if (translator->error)
		error_destroy(error);
	else
		translator->error = error;
	return !error;
}

struct error *translator_create(const struct perfetto_file *file, const struct request *request,
				struct translator **ret)
{
	struct translator *translator = *ret = NEW(struct translator);

	translator->file = file;
	translator->request = request;
	translator->states = state_reading_of(file);
	translator->names.names = file->recording->names;
	map_init(&translator->kinds, 3, sizeof(struct event_kind *));
	return transcoder_create(request, file->recording, &translator->transcoder);
}

void translator_destroy(struct translator *translator)
{
	VECTOR_EACH(kind, &translator->owned)
		event_kind_destroy(*kind);
	free(translator->owned.at);
	map_deinit(&translator->kinds);
	transcoder_destroy(translator->transcoder);
	error_destroy(translator->error);
	free(translator);
}

struct error *translator_take_error(struct translator *translator)
{
	return TAKE(translator->error);
}

void translator_report(const struct translator *translator, struct recording *recording)
{
	if (translator->met_unknown_number)
		notes_add(
			&recording->warnings,
			"some events have numbers that this release does not know; 'ftally counts' "
			"lists them as unknown_NUMBER");
	if (translator->met_hidden_lock)
		notes_add(&recording->warnings,
			  "Perfetto hides the addresses of locks, so they cannot be told apart");
	if (translator->met_nameless_timer)
		notes_add(
			&recording->warnings,
			"timers have no function, and Perfetto hides their addresses, so they cannot be "
			"told apart and are left out; record with "
			"'symbolize_ksyms: true'");
}

static struct event_kind *find_kind(const struct translator *translator, uint64_t by,
				    uint64_t first, uint64_t second)
{
	struct event_kind **kind = map_find(&translator->kinds, MAP_KEY(by, first, second));

	return kind ? *kind : NULL;
}

static void index_kind(struct translator *translator, struct event_kind *kind, uint64_t by,
		       uint64_t first, uint64_t second)
{
	*(struct event_kind **)map_insert(&translator->kinds, MAP_KEY(by, first, second)) = kind;
}

static struct event_kind *add_kind(struct translator *translator, const char *line)
{
	struct event_kind *kind = *VECTOR_PUSH(&translator->owned) = event_kind_create(line);

	mark_pointers(kind);
	return kind;
}

static struct event_kind *kind_of_number(struct translator *translator, uint32_t number)
{
	struct event_kind *kind = find_kind(translator, BY_NUMBER, number, 0);

	if (kind)
		return kind;

	SCOPED(free) char *line = catalog_describe(number);

	if (!line) {
		line = xasprintf(":unknown_%" PRIu32, number);
		translator->met_unknown_number = true;
	}
	kind = add_kind(translator, line);
	index_kind(translator, kind, BY_NUMBER, number, 0);
	if (number < FTRACE_NUMBERS)
		translator->numbered[number] = kind;
	return kind;
}

static struct event_kind *kind_of_description(struct translator *translator, const char *line)
{
	struct event_kind *kind = find_kind(translator, BY_DESCRIPTION, (uintptr_t)line, 0);

	if (!kind) {
		kind = add_kind(translator, line);
		event_kind_refine(kind);
		index_kind(translator, kind, BY_DESCRIPTION, (uintptr_t)line, 0);
	}
	return kind;
}

static const char *symbol_name(struct translator *translator, uint64_t table, uint64_t index)
{
	struct cached_symbol *slot =
		&translator->symbols[(table * 31 + index) % COUNT_OF(translator->symbols)];

	if (slot->table != table || slot->index != index) {
		*slot = (struct cached_symbol){ table, index };
		succeeds(translator,
			 symbol_table_find(translator->file, table, index, &slot->name));
	}
	return slot->name;
}

static uint32_t kernel_device(uint64_t device)
{
	return (device >> 8 & 0xfff) << 20 | (device & 0xff) | (device >> 12 & 0xfff00);
}

/* One record's fields, by their numbers less one. */
struct record {
	field_set fields, with_bytes;
	size_t symbol_table;
	struct field_value values[TRANSCODED_FIELDS_MAX];
	uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
	size_t argument_count;
};

/* For a pointer of which the file has only Perfetto's index. */
static void check_pointer_use(struct translator *translator, struct event_kind *kind,
			      unsigned int index)
{
	if (!(kind->unused_pointers >> index & 1) &&
	    succeeds(translator, refuse_pointer_use(translator->request,
						    translator->file->recording, kind, index)))
		kind->unused_pointers |= 1U << index;
}

static void convert(struct translator *translator, struct event_kind *kind, struct record *record,
		    unsigned int index)
{
	struct field_value *value = &record->values[index];

	if (kind->types[index] == PROTO_TASK_STATE) {
		value->number = read_state(&translator->states, value->number);
	} else if (kind->types[index] == PROTO_DEVICE) {
		value->number = kernel_device(value->number);
	} else if (kind->types[index] == PROTO_FUNCTION) {
		value->bytes = symbol_name(translator, record->symbol_table, value->number);
		value->number = value->bytes ? strlen(value->bytes) : 0;
		if (value->bytes || kind->latest.format->unwanted_type)
			return;
		translator->met_nameless_timer |= text_equal(kind->name, "hrtimer_start");
		check_pointer_use(translator, kind, index);
	} else if (kind->types[index] == PROTO_POINTER) {
		if (!is_pointer_index(value->number))
			return;
		check_pointer_use(translator, kind, index);
		/* The begin and the end of one wait may have different indexes. 0 is no address. */
		if (text_after(kind->name, "contention_")) {
			value->number = 0;
			translator->met_hidden_lock |= !kind->latest.format->unwanted_type;
		}
	} else {
		*value = (struct field_value){ record->argument_count * sizeof(uint64_t),
					       record->arguments };
	}
}

ALWAYS_INLINE bool deliver(struct translator *translator, struct event_kind *kind,
			   struct record *record, struct event *origin, struct batch *batch)
{
	const struct shape *shape = &kind->latest;
	field_set fields = record->fields | kind->always;
	field_set with_bytes = (record->with_bytes | kind->with_bytes) & fields;

	if ((!shape->format || shape->fields != fields || shape->with_bytes != with_bytes) &&
	    !succeeds(translator,
		      event_kind_use_shape(kind, translator->transcoder, fields, with_bytes)))
		return false;
	if ((record->with_bytes ^ kind->with_bytes) & record->fields & kind->known)
		return false;
	/* In protobuf, a field that is left out is zero or empty. */
	for (field_set rest = fields & ~record->fields; rest; rest &= rest - 1)
		record->values[__builtin_ctz(rest)] = (struct field_value){ 0 };
	for (field_set rest = shape->converted; rest; rest &= rest - 1)
		convert(translator, kind, record, __builtin_ctz(rest));
	if (fields & (fields + 1)) {
		struct field_value *to = record->values;

		for (field_set rest = fields; rest; rest &= rest - 1)
			*to++ = record->values[__builtin_ctz(rest)];
	}
	return transcoder_decode(translator->transcoder, shape->format, record->values, origin,
				 batch);
}

ALWAYS_INLINE bool passes_over(const struct event_kind *kind, struct batch *batch)
{
	return kind && kind->latest.format && transcoder_passes_over(kind->latest.format, batch);
}

ALWAYS_INLINE void set_field(struct record *record, uint32_t index, const struct wire_field *field)
{
	record->values[index] = (struct field_value){ field->value, field->bytes.at };
	record->fields |= 1U << index;
	record->with_bytes &= ~(1U << index);
	record->with_bytes |= (field_set)((field->tag & 7) == WIRE_BYTES) << index;
}

ALWAYS_INLINE void start_record(struct record *record, size_t symbol_table)
{
	record->fields = record->with_bytes = 0;
	record->symbol_table = symbol_table;
	record->argument_count = 0;
}

ALWAYS_INLINE bool read_fields(const struct event_kind *kind, struct wire fields,
			       struct record *record)
{
	struct wire_field field;

	while (wire_next(&fields, &field)) {
		uint32_t index = (field.tag >> 3) - 1;

		if (index >= TRANSCODED_FIELDS_MAX)
			continue;
		set_field(record, index, &field);
		if (kind->types[index] == PROTO_ARGUMENTS &&
		    record->argument_count < SYSTEM_CALL_ARGUMENTS)
			record->arguments[record->argument_count++] = field.value;
	}
	return !wire_size(fields);
}

static const char *intern(struct translator *translator, struct wire text)
{
	return name_cache_intern(&translator->names, (const char *)text.at, wire_size(text));
}

/* A name must not hold what separates the parts of a line. */
static void add_name(struct text *line, const char *name)
{
	for (; name && *name; name++)
		text_add(line, strchr(" :", *name) ? "_" : name, 1);
}

/* Each field of a generic event is a message with its name and, unless it is empty, its value. */
static bool translate_generic(struct translator *translator, struct wire generic,
			      struct record *record, struct event *origin, struct batch *batch)
{
	const char *name = intern(translator, wire_bytes(generic, 1));
	const char *names[TRANSCODED_FIELDS_MAX];
	char types[TRANSCODED_FIELDS_MAX];
	uint64_t hash = translator->kinds.seed;
	uint32_t count = 0;
	struct wire_field field;

	if (passes_over(find_kind(translator, BY_NAME, (uintptr_t)name, 0), batch))
		return true;
	while (wire_next(&generic, &field)) {
		struct wire_field value = { BYTES_TAG(3) };

		if (field.tag != BYTES_TAG(2) || count == TRANSCODED_FIELDS_MAX)
			continue;
		names[count] = intern(translator, wire_bytes(field.bytes, 1));
		WIRE_EACH(part, field.bytes) {
			if (part.tag == BYTES_TAG(3) || part.tag == NUMBER_TAG(4) ||
			    part.tag == NUMBER_TAG(5))
				value = part;
		}
		types[count] = value.tag == BYTES_TAG(3)    ? PROTO_TEXT
			       : value.tag == NUMBER_TAG(4) ? PROTO_INT64
							    : PROTO_UINT64;
		hash = map_hash(hash >> 29 ^ hash,
				MAP_KEY(hash, (uintptr_t)names[count], value.tag));
		set_field(record, count++, &value);
	}
	if (!name)
		return false;

	struct event_kind *kind = find_kind(translator, BY_NAME_AND_FIELDS, (uintptr_t)name, hash);

	if (!kind) {
		SCOPED(free) struct text line = { 0 };

		text_printf(&line, ":");
		add_name(&line, name);
		for (size_t i = 0; i < count; i++) {
			text_printf(&line, " ");
			add_name(&line, names[i]);
			text_printf(&line, ":%c", types[i]);
		}
		kind = add_kind(translator, line.at);
		event_kind_refine(kind);
		index_kind(translator, kind, BY_NAME_AND_FIELDS, (uintptr_t)name, hash);
		index_kind(translator, kind, BY_NAME, (uintptr_t)name, 0);
	}
	return (deliver(translator, kind, record, origin, batch) && !wire_size(generic)) ||
	       passes_over(kind, batch);
}

/* Perfetto's own probes have no fields. They go by the names that it gave them in the kernel. */
static struct event_kind *kind_of_probe(struct translator *translator, struct wire probe)
{
	const char *name = intern(translator, wire_bytes(probe, 1));
	bool is_return = wire_number(probe, 2) == KPROBE_END;
	struct event_kind *kind = find_kind(translator, BY_PROBE, (uintptr_t)name, is_return);
	SCOPED(free) struct text line = { 0 };

	if (kind)
		return kind;
	text_printf(&line, "%s:", is_return ? "perfetto_kretprobes" : "perfetto_kprobes");
	add_name(&line, name);
	kind = add_kind(translator, line.at);
	index_kind(translator, kind, BY_PROBE, (uintptr_t)name, is_return);
	return kind;
}

bool translate_plain(struct translator *translator, const struct plain_event *plain,
		     const char *description, size_t symbol_table, struct event *origin,
		     struct batch *batch)
{
	struct event_kind *kind =
		plain->number < FTRACE_NUMBERS ? translator->numbered[plain->number] : NULL;
	struct record record;

	if (description) {
		struct cached_kind *slot =
			&translator->described[plain->number % COUNT_OF(translator->described)];

		if (slot->description != description)
			*slot = (struct cached_kind){
				description, kind_of_description(translator, description)
			};
		kind = slot->kind;
	}
	origin->pid = plain->pid;
	start_record(&record, symbol_table);
	if (!kind) {
		if (!plain->number || translator->error)
			return false;
		if (plain->number == FTRACE_GENERIC)
			return translate_generic(translator, plain->fields, &record, origin, batch);
		if (plain->number == FTRACE_KPROBE)
			return deliver(translator, kind_of_probe(translator, plain->fields),
				       &record, origin, batch);
		kind = kind_of_number(translator, plain->number);
	}
	if (passes_over(kind, batch))
		return true;

	bool is_whole = read_fields(kind, plain->fields, &record);

	/* Only its first record shows that a kind is unwanted. Damage counts no more in that one.
	 */
	return (deliver(translator, kind, &record, origin, batch) && is_whole) ||
	       passes_over(kind, batch);
}

uint8_t translator_unwanted_type(const struct translator *translator, uint32_t number,
				 const char *description)
{
	const struct event_kind *kind = NULL;

	if (description)
		kind = translator->described[number % COUNT_OF(translator->described)].kind;
	else if (number < FTRACE_NUMBERS)
		kind = translator->numbered[number];
	return kind && kind->latest.format ? kind->latest.format->unwanted_type : 0;
}

uint8_t translator_unwanted_waking_type(const struct translator *translator,
					const struct bundle *bundle)
{
	const struct transcoded_format *format =
		translator->compact_wakings[bundle->has_waking_flags];

	return format ? format->unwanted_type : 0;
}

bool translate_switch(struct translator *translator, struct bundle *bundle,
		      struct running_task *task, struct event *origin, struct batch *batch)
{
	static const struct named_field fields[] = {
		{ "prev_comm", VALUE_COMM },  { "prev_pid", VALUE_INT32 },
		{ "prev_prio", VALUE_INT32 }, { "prev_state", VALUE_INT64 },
		{ "next_comm", VALUE_COMM },  { "next_pid", VALUE_INT32 },
		{ "next_prio", VALUE_INT32 },
	};
	const struct transcoded_format **format = &translator->compact_switch;
	struct running_task previous = *task;
	uint64_t state = bundle_take(bundle, SWITCH_PREV_STATE);
	uint64_t comm = bundle_take(bundle, SWITCH_NEXT_COMM);

	task->pid = (int32_t)bundle_take(bundle, SWITCH_NEXT_PID);
	task->prio = (int32_t)bundle_take(bundle, SWITCH_NEXT_PRIO);
	if (comm >= bundle->comms.count)
		return false;
	task->comm = bundle->comms.at[comm];
	if (!*format &&
	    !succeeds(translator, transcoder_define(translator->transcoder, "sched", "sched_switch",
						    fields, COUNT_OF(fields), format)))
		return false;
	if (transcoder_passes_over(*format, batch))
		return true;

	struct field_value values[] = {
		{ COMM_SIZE, &previous.comm },
		{ previous.pid },
		{ previous.prio },
		{ read_state(&translator->states, state) },
		{ COMM_SIZE, &task->comm },
		{ task->pid },
		{ task->prio },
	};

	origin->pid = previous.pid;
	return transcoder_decode(translator->transcoder, *format, values, origin, batch);
}

bool translate_waking(struct translator *translator, struct bundle *bundle,
		      const struct running_task *task, struct event *origin, struct batch *batch)
{
	static const struct named_field fields[] = {
		{ "comm", VALUE_COMM },		  { "pid", VALUE_INT32 },
		{ "prio", VALUE_INT32 },	  { "target_cpu", VALUE_INT32 },
		{ "common_flags", VALUE_UINT32 },
	};
	const struct transcoded_format **format =
		&translator->compact_wakings[bundle->has_waking_flags];

	if (!*format &&
	    !succeeds(translator,
		      transcoder_define(translator->transcoder, "sched", "sched_waking", fields,
					COUNT_OF(fields) - !bundle->has_waking_flags, format)))
		return false;
	/* The other arrays are then never read, so they need not keep up. */
	if (transcoder_passes_over(*format, batch))
		return true;

	uint64_t comm = bundle_take(bundle, WAKING_COMM);
	struct field_value values[] = {
		{ COMM_SIZE },
		{ bundle_take(bundle, WAKING_PID) },
		{ bundle_take(bundle, WAKING_PRIO) },
		{ bundle_take(bundle, WAKING_TARGET_CPU) },
		{ bundle_take(bundle, WAKING_FLAGS) },
	};

	if (comm >= bundle->comms.count)
		return false;
	values[0].bytes = &bundle->comms.at[comm];
	origin->pid = task->pid;
	return transcoder_decode(translator->transcoder, *format, values, origin, batch);
}
