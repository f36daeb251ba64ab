#include "formats/input/binary/payload.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/input/binary/printk.h"

/* The arguments of every accessor below. */
struct record {
	struct payload_reader *reader;
	const struct field *fields;
	struct payload payload;
};

ALWAYS_INLINE uint64_t number(const struct record *record, int index)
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

/* Empties SLOT unless it is for the 16 bytes at AT. */
ALWAYS_INLINE void cache_check(struct cached_bytes *slot, const uint8_t *at)
{
	uint64_t first = load_u64(at, HOST_IS_BIG_ENDIAN),
		 second = load_u64(at + 8, HOST_IS_BIG_ENDIAN);

	if ((slot->bytes[0] ^ first) | (slot->bytes[1] ^ second))
		*slot = (struct cached_bytes){ { first, second } };
}

static const char *any_name(struct record record, int index)
{
	size_t length;
	const char *text = bytes(&record, index, &length);

	return name_cache_intern(&record.reader->names, text, length);
}

ALWAYS_INLINE const char *name(const struct record *record, int index)
{
	struct payload_reader *reader = record->reader;
	const uint8_t *at = record->payload.data + record->fields[index].offset;

	if (record->fields[index].size != 16)
		return any_name(*record, index);

	uint64_t hash = load_u64(at, HOST_IS_BIG_ENDIAN) * 0x9e3779b97f4a7c15 +
			load_u64(at + 8, HOST_IS_BIG_ENDIAN) * 0x6a09e667f3bcc909;
	struct cached_bytes *slot =
		&reader->comms[hash / (UINT64_MAX / COUNT_OF(reader->comms) + 1)];

	cache_check(slot, at);
	if (!slot->name)
		slot->name = any_name(*record, index);
	return slot->name;
}

static const char *intern_uuid(struct payload_reader *reader, const uint8_t *uuid)
{
	static const char hex[] = "0123456789abcdef";
	char text[36], *to = text;

	for (int i = 0; i < 16; i++) {
		if (i >= 4 && i <= 10 && i % 2 == 0)
			*to++ = '-';
		*to++ = hex[uuid[i] >> 4];
		*to++ = hex[uuid[i] & 15];
	}
	return name_cache_intern(&reader->names, text, sizeof(text));
}

ALWAYS_INLINE const char *filesystem(const struct record *record, int index)
{
	struct cached_bytes *slot = &record->reader->last_filesystem;
	const uint8_t *uuid = record->payload.data + record->fields[index].offset;

	if (record->fields[index].size != 16)
		return NULL;
	cache_check(slot, uuid);
	if (!slot->name)
		slot->name = intern_uuid(record->reader, uuid);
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

static bool decode_switch(struct payload_reader *reader, const struct payload_layout *layout,
			  struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->sched_switch.prev_comm = name(record, 0);
	event->sched_switch.next_comm = name(record, 1);
	event->sched_switch.prev_pid = (int32_t)number(record, 2);
	event->sched_switch.next_pid = (int32_t)number(record, 3);
	event->sched_switch.prev_prio = (int32_t)number(record, 4);
	event->sched_switch.next_prio = (int32_t)number(record, 5);
	event->sched_switch.prev_runnable = !(number(record, 6) & layout->asleep_bits);
	return true;
}

static bool decode_setprio(struct payload_reader *reader, const struct payload_layout *layout,
			   struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->setprio.pid = (int32_t)number(record, 0);
	event->setprio.old_prio = (int32_t)number(record, 1);
	event->setprio.new_prio = (int32_t)number(record, 2);
	return true;
}

static bool decode_task(struct payload_reader *reader, const struct payload_layout *layout,
			struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->task.comm = name(record, 0);
	event->task.pid = record->fields[1].exists ? (int32_t)number(record, 1) : event->pid;
	return true;
}

static bool decode_fork(struct payload_reader *reader, const struct payload_layout *layout,
			struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->fork.child_comm = name(record, 0);
	event->fork.parent_pid = (int32_t)number(record, 1);
	event->fork.child_pid = (int32_t)number(record, 2);
	return true;
}

static bool decode_power(struct payload_reader *reader, const struct payload_layout *layout,
			 struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->power.cpu = number(record, 0);
	event->power.state = number(record, 1);
	return event->power.cpu < CPUS_MAX;
}

static bool decode_hotplug(struct payload_reader *reader, const struct payload_layout *layout,
			   struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->hotplug.cpu = number(record, 0);
	event->hotplug.step = (int32_t)number(record, 1);
	event->hotplug.target = (int32_t)number(record, 2);
	return event->hotplug.cpu < CPUS_MAX;
}

static bool decode_tree_lock(struct payload_reader *reader, const struct payload_layout *layout,
			     struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->tree_lock.fs = filesystem(record, 0);
	event->tree_lock.block = number(record, 1);
	event->tree_lock.owner = number(record, 2);
	event->tree_lock.write = layout->traits & TRAIT_WRITE;
	event->tree_lock.wait = layout->traits & TRAIT_TIMED
					? tree_lock_wait(number(record, 3), number(record, 4))
					: WAIT_NONE;
	return true;
}

static bool decode_block(struct payload_reader *reader, const struct payload_layout *layout,
			 struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };
	size_t length;
	const char *rwbs = bytes(record, 3, &length);

	event->block.dev = number(record, 0);
	event->block.sector = number(record, 1);
	event->block.sectors = number(record, 2);
	event->block.op = block_op_parse(rwbs, length);
	event->block.bytes = number(record, 4);
	event->block.comm = record->fields[5].exists ? name(record, 5) : NULL;
	return true;
}

static bool decode_contention(struct payload_reader *reader, const struct payload_layout *layout,
			      struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	event->contention.address = number(record, 0);
	event->contention.flags = number(record, 1);
	event->contention.symbol = address_name(reader, event->contention.address, true);
	return true;
}

static bool decode_function(struct payload_reader *reader, const struct payload_layout *layout,
			    struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };
	uint64_t duration = number(record, 3) - number(record, 2);

	event->function.name = address_name(reader, number(record, 0), false);
	event->function.depth = (int32_t)number(record, 1);
	event->function.duration =
		record->fields[3].exists && duration <= TIME_MAX ? (int64_t)duration : -1;
	return true;
}

/* The fields are in the order in which the function takes them; a ? marks one that may be missing.
 */
static const struct {
	payload_decode *decode;
	const char *fields[FIELDS_MAX];
} payloads[EVENT_TYPES] = {
	[EVENT_MARKER] = { NULL, { "?buf", "?fmt", "?str" } },
	[EVENT_SWITCH] = { decode_switch,
			   { "prev_comm", "next_comm", "prev_pid", "next_pid", "prev_prio",
			     "next_prio", "prev_state" } },
	[EVENT_SETPRIO] = { decode_setprio, { "pid", "oldprio", "newprio" } },
	[EVENT_WAKING] = { decode_task, { "comm", "pid" } },
	[EVENT_WAKEUP] = { decode_task, { "comm", "pid" } },
	[EVENT_RENAME] = { decode_task, { "newcomm", "?pid" } },
	[EVENT_FORK] = { decode_fork, { "child_comm", "parent_pid", "child_pid" } },
	[EVENT_FREQUENCY] = { decode_power, { "cpu_id", "state" } },
	[EVENT_IDLE] = { decode_power, { "cpu_id", "state" } },
	[EVENT_HOTPLUG_ENTER] = { decode_hotplug, { "cpu", "idx", "target" } },
	[EVENT_HOTPLUG_EXIT] = { decode_hotplug, { "cpu", "idx", "state" } },
	[EVENT_TREE_LOCK] = { decode_tree_lock,
			      { "fsid", "block", "owner", "?start_ns", "?end_ns" } },
	[EVENT_TREE_UNLOCK] = { decode_tree_lock, { "fsid", "block", "owner" } },
	[EVENT_BLOCK_ISSUE] = { decode_block,
				{ "dev", "sector", "nr_sector", "rwbs", "?bytes", "?comm" } },
	[EVENT_BLOCK_REQUEUE] = { decode_block, { "dev", "sector", "nr_sector", "rwbs" } },
	[EVENT_BLOCK_COMPLETE] = { decode_block, { "dev", "sector", "nr_sector", "rwbs" } },
	[EVENT_CONTENTION_BEGIN] = { decode_contention, { "lock_addr", "flags" } },
	[EVENT_CONTENTION_END] = { decode_contention, { "lock_addr" } },
	[EVENT_FUNCTION_ENTRY] = { decode_function, { "func", "depth" } },
	[EVENT_FUNCTION_EXIT] = { decode_function, { "func", "depth", "?calltime", "?rettime" } },
};

void payload_layout_init(struct payload_layout *layout, struct schema *schema, unsigned int id,
			 const struct event_kind *kind)
{
	const char *const *names = payloads[kind->type].fields;

	*layout = (struct payload_layout){ kind->type, kind->traits, payloads[kind->type].decode };
	for (size_t i = 0; i < FIELDS_MAX && names[i]; i++) {
		bool optional = *names[i] == '?';
		struct field field = layout->fields[i] =
			schema_field(schema, id, names[i] + optional);
		size_t end =
			field.exists || optional ? (size_t)field.offset + field.size : SIZE_MAX;

		layout->least_size = MAX(layout->least_size, end);
	}
	/* What the bits of prev_state mean has changed often, but these eight always were states.
	 */
	if (kind->type == EVENT_SWITCH)
		layout->asleep_bits = schema_flag_bits(schema, id) | 0xff;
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
		return (uintptr_t)any_name(*record, 0);

	/* The two events of a pair may keep the same signed number in fields of different sizes. */
	uint64_t sign_bit =
		field->is_signed && field->size - 1 < 7 ? 1ULL << (field->size * 8 - 1) : 0;

	return (number(record, 0) ^ sign_bit) - sign_bit;
}
