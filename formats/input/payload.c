#include "formats/input/payload.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/input/printk.h"

/* In the order in which the functions below take them. A ? marks one that some layouts lack. */
static const char *const field_names[EVENT_TYPES][FIELDS_MAX] = {
	[EVENT_MARKER] = { "?buf", "?fmt", "?str" },
	[EVENT_SWITCH] = { "prev_comm", "next_comm", "prev_pid", "next_pid", "prev_prio",
			   "next_prio", "prev_state" },
	[EVENT_SETPRIO] = { "pid", "oldprio", "newprio" },
	[EVENT_WAKING] = { "comm", "pid" },
	[EVENT_WAKEUP] = { "comm", "pid" },
	[EVENT_RENAME] = { "newcomm", "?pid" },
	[EVENT_FORK] = { "child_comm", "parent_pid", "child_pid" },
	[EVENT_FREQUENCY] = { "cpu_id", "state" },
	[EVENT_IDLE] = { "cpu_id", "state" },
	[EVENT_HOTPLUG_ENTER] = { "cpu", "idx", "target" },
	[EVENT_HOTPLUG_EXIT] = { "cpu", "idx", "state" },
	[EVENT_TREE_LOCK] = { "fsid", "block", "owner", "?start_ns", "?end_ns" },
	[EVENT_TREE_UNLOCK] = { "fsid", "block", "owner" },
	[EVENT_BLOCK_ISSUE] = { "dev", "sector", "nr_sector", "rwbs", "?bytes", "?comm" },
	[EVENT_BLOCK_REQUEUE] = { "dev", "sector", "nr_sector", "rwbs" },
	[EVENT_BLOCK_COMPLETE] = { "dev", "sector", "nr_sector", "rwbs" },
	[EVENT_CONTENTION_BEGIN] = { "lock_addr", "flags" },
	[EVENT_CONTENTION_END] = { "lock_addr" },
	[EVENT_FUNCTION_ENTRY] = { "func", "depth" },
	[EVENT_FUNCTION_EXIT] = { "func", "depth", "?calltime", "?rettime" },
};

void payload_layout_init(struct payload_layout *layout, struct schema *schema, unsigned int id,
			 const struct event_kind *kind)
{
	*layout = (struct payload_layout){ .kind = kind };
	for (size_t i = 0; i < FIELDS_MAX && field_names[kind->type][i]; i++) {
		const char *name = field_names[kind->type][i];
		bool optional = *name == '?';
		struct field field = layout->fields[i] = schema_field(schema, id, name + optional);
		size_t end =
			field.exists || optional ? (size_t)field.offset + field.size : SIZE_MAX;

		layout->least_size = MAX(layout->least_size, end);
	}
	/* What the bits of prev_state mean has changed often, but these eight always were states.
	 */
	if (kind->type == EVENT_SWITCH)
		layout->asleep_bits = schema_flag_bits(schema, id) | 0xff;
}

/* The arguments of every accessor below. */
struct record {
	struct payload_reader *reader;
	const struct field *fields;
	struct payload payload;
};

static inline uint64_t number(const struct record *record, int index)
{
	const struct field *field = &record->fields[index];

	return load_unsigned(record->payload.data + field->offset, field->size,
			     record->reader->big_endian);
}

static const char *bytes(const struct record *record, int index, size_t *length)
{
	const struct field *field = &record->fields[index];
	size_t offset = field->offset, size = record->payload.size;

	*length = field->size || !field->exists ? field->size : size - offset;
	if (field->is_dynamic) {
		uint32_t place = number(record, index);

		offset = (place & 0xffff) + (field->is_relative ? offset + field->size : 0);
		offset = MIN(offset, size);
		*length = MIN(place >> 16, size - offset);
	}
	return (const char *)record->payload.data + offset;
}

/* The slot for 16 bytes of the record, emptied if it held others. */
static inline struct cached_bytes *cache_slot(struct cached_bytes *slots, size_t count,
					      const void *at)
{
	uint64_t words[2];

	memcpy(words, at, sizeof(words));

	struct cached_bytes *slot =
		&slots[((words[0] ^ words[1] * 31) * 0x9e3779b97f4a7c15 >> 48) % count];

	if (slot->bytes[0] != words[0] || slot->bytes[1] != words[1])
		*slot = (struct cached_bytes){ { words[0], words[1] } };
	return slot;
}

static const char *any_name(const struct record *record, int index)
{
	size_t length;
	const char *text = bytes(record, index, &length);

	return name_cache_intern(&record->reader->names, text, length);
}

static inline const char *name(const struct record *record, int index)
{
	struct payload_reader *reader = record->reader;
	const struct field *field = &record->fields[index];

	if (field->size != 16)
		return any_name(record, index);

	struct cached_bytes *slot = cache_slot(reader->comms, COUNT_OF(reader->comms),
					       record->payload.data + field->offset);

	if (!slot->name)
		slot->name = any_name(record, index);
	return slot->name;
}

static const char *intern_uuid(struct payload_reader *reader, const uint8_t *uuid)
{
	reader->scratch.count = 0;
	for (int i = 0; i < 16; i++)
		text_printf(&reader->scratch, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
			    uuid[i]);
	return name_cache_intern(&reader->names, reader->scratch.at, reader->scratch.count);
}

static inline const char *filesystem(const struct record *record, int index)
{
	struct payload_reader *reader = record->reader;
	const uint8_t *uuid = record->payload.data + record->fields[index].offset;

	if (record->fields[index].size != 16)
		return NULL;

	struct cached_bytes *slot =
		cache_slot(reader->filesystems, COUNT_OF(reader->filesystems), uuid);

	if (!slot->name)
		slot->name = intern_uuid(reader, uuid);
	return slot->name;
}

static const char *intern_address(struct payload_reader *reader, uint64_t address, bool is_lock)
{
	const struct symbol *symbol = symbols_find(schema_symbols(reader->schema), address);

	if (is_lock && !(symbol && symbol->is_data))
		return NULL;
	reader->scratch.count = 0;
	if (!symbol)
		text_printf(&reader->scratch, "0x%" PRIx64, address);
	else if (is_lock && symbol->address != address)
		text_printf(&reader->scratch, "%s+0x%" PRIx64, symbol->text,
			    address - symbol->address);
	else
		text_printf(&reader->scratch, "%s", symbol->text);
	return name_cache_intern(&reader->names, reader->scratch.at, reader->scratch.count);
}

static const char *address_name(struct payload_reader *reader, uint64_t address, bool is_lock)
{
	struct cached_address *slots = is_lock ? reader->locks : reader->functions;
	struct cached_address *slot =
		&slots[(address * 0x9e3779b97f4a7c15 >> 48) % COUNT_OF(reader->locks)];

	if (slot->address != address)
		*slot = (struct cached_address){ address,
						 intern_address(reader, address, is_lock) };
	return slot->name;
}

static void decode_switch(const struct record *record, uint64_t asleep_bits, struct event *event)
{
	event->sched_switch.prev_comm = name(record, 0);
	event->sched_switch.next_comm = name(record, 1);
	event->sched_switch.prev_pid = (int32_t)number(record, 2);
	event->sched_switch.next_pid = (int32_t)number(record, 3);
	event->sched_switch.prev_prio = (int32_t)number(record, 4);
	event->sched_switch.next_prio = (int32_t)number(record, 5);
	event->sched_switch.prev_runnable = !(number(record, 6) & asleep_bits);
}

static void decode_tree_lock(const struct record *record, unsigned int traits, struct event *event)
{
	event->tree_lock.fs = filesystem(record, 0);
	event->tree_lock.block = number(record, 1);
	event->tree_lock.owner = number(record, 2);
	event->tree_lock.write = traits & TRAIT_WRITE;
	event->tree_lock.wait = traits & TRAIT_TIMED
					? tree_lock_wait(number(record, 3), number(record, 4))
					: WAIT_NONE;
}

static void decode_block(const struct record *record, struct event *event)
{
	size_t length;
	const char *rwbs = bytes(record, 3, &length);

	event->block.dev = number(record, 0);
	event->block.sector = number(record, 1);
	event->block.sectors = number(record, 2);
	event->block.op = block_op_parse(rwbs, length);
	event->block.bytes = number(record, 4);
	event->block.comm = record->fields[5].exists ? name(record, 5) : NULL;
}

static void decode_function(const struct record *record, struct event *event)
{
	uint64_t duration = number(record, 3) - number(record, 2);

	event->function.name = address_name(record->reader, number(record, 0), false);
	event->function.depth = (int32_t)number(record, 1);
	event->function.duration =
		record->fields[3].exists && duration <= TIME_MAX ? (int64_t)duration : -1;
}

bool payload_decode(struct payload_reader *reader, const struct payload_layout *layout,
		    struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	switch (event->type) {
	case EVENT_SWITCH:
		decode_switch(record, layout->asleep_bits, event);
		return true;
	case EVENT_SETPRIO:
		event->setprio.pid = (int32_t)number(record, 0);
		event->setprio.old_prio = (int32_t)number(record, 1);
		event->setprio.new_prio = (int32_t)number(record, 2);
		return true;
	case EVENT_WAKING:
	case EVENT_WAKEUP:
	case EVENT_RENAME:
		event->task.comm = name(record, 0);
		event->task.pid =
			record->fields[1].exists ? (int32_t)number(record, 1) : event->pid;
		return true;
	case EVENT_FORK:
		event->fork.child_comm = name(record, 0);
		event->fork.parent_pid = (int32_t)number(record, 1);
		event->fork.child_pid = (int32_t)number(record, 2);
		return true;
	case EVENT_FREQUENCY:
	case EVENT_IDLE:
		event->power.cpu = number(record, 0);
		event->power.state = number(record, 1);
		return event->power.cpu < CPUS_MAX;
	case EVENT_HOTPLUG_ENTER:
	case EVENT_HOTPLUG_EXIT:
		event->hotplug.cpu = number(record, 0);
		event->hotplug.step = (int32_t)number(record, 1);
		event->hotplug.target = (int32_t)number(record, 2);
		return event->hotplug.cpu < CPUS_MAX;
	case EVENT_TREE_LOCK:
	case EVENT_TREE_UNLOCK:
		decode_tree_lock(record, layout->kind->traits, event);
		return true;
	case EVENT_BLOCK_ISSUE:
	case EVENT_BLOCK_REQUEUE:
	case EVENT_BLOCK_COMPLETE:
		decode_block(record, event);
		return true;
	case EVENT_CONTENTION_BEGIN:
	case EVENT_CONTENTION_END:
		event->contention.address = number(record, 0);
		event->contention.flags = number(record, 1);
		event->contention.symbol = address_name(reader, event->contention.address, true);
		return true;
	default:
		decode_function(record, event);
		return true;
	}
}

const char *payload_marker(struct payload_reader *reader, const struct payload_layout *layout,
			   struct payload payload, size_t *length)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };
	const char *buffer = bytes(record, 0, length);
	bool has_arguments = layout->fields[1].exists;

	if (!has_arguments && !layout->fields[2].exists)
		return buffer;

	/* trace_printk logs the address of its text, which printk_formats resolves. */
	uint64_t address = number(record, has_arguments ? 1 : 2);
	const struct symbol *format = symbols_find(schema_printk_formats(reader->schema), address);

	if (!format || format->address != address)
		return NULL;
	if (!has_arguments) {
		*length = strlen(format->text);
		return format->text;
	}
	reader->scratch.count = 0;
	printk_format(&reader->scratch, format->text,
		      (struct cursor){ (const uint8_t *)buffer, *length, reader->big_endian },
		      schema_long_size(reader->schema));
	*length = reader->scratch.count;
	return reader->scratch.at;
}

uint64_t payload_value(struct payload_reader *reader, const struct field *field,
		       struct payload payload)
{
	const struct record *record = &(struct record){ reader, field, payload };

	if (field->is_text)
		return (uintptr_t)any_name(record, 0);

	/* The two events of a pair may keep the same signed number in fields of different sizes. */
	uint64_t sign_bit =
		field->is_signed && field->size - 1 < 7 ? 1ULL << (field->size * 8 - 1) : 0;

	return (number(record, 0) ^ sign_bit) - sign_bit;
}
