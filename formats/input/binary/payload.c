#include "formats/input/binary/payload.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "formats/events/locking.h"
#include "formats/events/sched.h"
#include "formats/input/binary/printk.h"
#include "util/uuid.h"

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

ALWAYS_INLINE const char *bytes(const struct record *record, int index, size_t *length)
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

const char *payload_bytes(struct payload_reader *reader, const struct field *field,
			  struct payload payload, size_t *length)
{
	return bytes(&(struct record){ reader, field, payload }, 0, length);
}

/* Empties SLOT unless it is for the 16 bytes at AT. */
ALWAYS_INLINE void cache_check(struct cached_bytes *slot, const uint8_t *at)
{
	uint64_t first = load_u64(at, HOST_IS_BIG_ENDIAN),
		 second = load_u64(at + 8, HOST_IS_BIG_ENDIAN);

	if ((slot->bytes[0] ^ first) | (slot->bytes[1] ^ second))
		*slot = (struct cached_bytes){ { first, second } };
}

/* The one of COUNT slots, a power of two, that is for the 16 bytes at AT. */
ALWAYS_INLINE struct cached_bytes *cache_slot(struct cached_bytes *slots, size_t count,
					      const uint8_t *at)
{
	uint64_t hash = load_u64(at, HOST_IS_BIG_ENDIAN) * 0x9e3779b97f4a7c15 +
			load_u64(at + 8, HOST_IS_BIG_ENDIAN) * 0x6a09e667f3bcc909;
	struct cached_bytes *slot = &slots[hash / (UINT64_MAX / count + 1)];

	cache_check(slot, at);
	return slot;
}

/* A short text is recognised by the 16 bytes that it ends, whatever comes before it there. */
static const char *any_name(struct payload_reader *reader, const struct field *field,
			    struct payload payload)
{
	size_t length;
	const char *text = payload_bytes(reader, field, payload, &length);
	const uint8_t *end = (const uint8_t *)text + length;

	if (length > 16 || end - payload.data < 16)
		return name_cache_intern(&reader->names, text, length);

	struct cached_bytes *slot =
		cache_slot(reader->short_texts, COUNT_OF(reader->short_texts), end - 16);

	if (slot->length != length) {
		slot->name = name_cache_intern(&reader->names, text, length);
		slot->length = length;
	}
	return slot->name;
}

/* The name in the 16 bytes at AT. */
ALWAYS_INLINE const char *comm_at(struct payload_reader *reader, const uint8_t *at)
{
	struct cached_bytes *slot = cache_slot(reader->comms, COUNT_OF(reader->comms), at);

	if (!slot->name)
		slot->name = name_cache_intern(&reader->names, (const char *)at, 16);
	return slot->name;
}

static bool is_comm_sized(const struct field *field)
{
	return field->size == 16 && !field->is_dynamic;
}

ALWAYS_INLINE const char *name(const struct record *record, int index)
{
	const struct field *field = &record->fields[index];

	return is_comm_sized(field) ? comm_at(record->reader, record->payload.data + field->offset)
				    : any_name(record->reader, field, record->payload);
}

ALWAYS_INLINE const char *filesystem(const struct record *record, int index)
{
	struct cached_bytes *slot = &record->reader->last_filesystem;
	const uint8_t *uuid = record->payload.data + record->fields[index].offset;

	if (record->fields[index].size != 16)
		return NULL;
	cache_check(slot, uuid);
	if (!slot->name)
		slot->name = uuid_intern(&record->reader->names, uuid);
	return slot->name;
}

void payload_set_boot(struct payload_reader *reader, const struct earlier_boot *boot)
{
	if (!boot->is_earlier)
		boot = NULL;
	if (boot != reader->boot)
		memset(reader->addresses, 0, sizeof(reader->addresses));
	reader->boot = boot;
}

const struct symbol *payload_symbol(const struct payload_reader *reader, bool is_data,
				    uint64_t *address)
{
	const struct symbols *lists[] = { schema_symbols(reader->schema), reader->given_symbols };

	for (size_t i = 0; i < COUNT_OF(lists) && lists[i]; i++) {
		uint64_t moved = *address;
		const struct symbol *symbol =
			earlier_boot_symbol(reader->boot, lists[i], is_data, &moved);

		if (symbol) {
			*address = moved;
			return symbol;
		}
	}
	return NULL;
}

static const char *intern_address(struct payload_reader *reader, uint64_t address, bool is_lock)
{
	const struct symbol *symbol = payload_symbol(reader, is_lock, &address);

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

/* The text that printk_formats has for ADDRESS, or NULL. */
static const char *constant_text(const struct payload_reader *reader, uint64_t address)
{
	if (reader->boot &&
	    !earlier_boot_move(reader->boot, schema_symbols(reader->schema), true, &address))
		return NULL;

	const struct symbol *text = symbols_find(schema_printk_formats(reader->schema), address);

	return text && text->address == address ? text->text : NULL;
}

static const char *intern_constant_text(struct payload_reader *reader, uint64_t address)
{
	const char *text = constant_text(reader, address);

	return text ? name_cache_intern(&reader->names, text, strlen(text)) : NULL;
}

static inline const char *address_name(struct payload_reader *reader, uint64_t address,
				       enum address_kind kind)
{
	struct cached_address *slot =
		&reader->addresses[kind][(address * 0x9e3779b97f4a7c15 >> 48) %
					 COUNT_OF(*reader->addresses)];

	if (slot->address != address) {
		slot->address = address;
		slot->name = kind == ADDRESS_OF_TEXT
				     ? intern_constant_text(reader, address)
				     : intern_address(reader, address, kind == ADDRESS_OF_VARIABLE);
	}
	return slot->name;
}

const char *payload_function_name(struct payload_reader *reader, uint64_t address)
{
	return address_name(reader, address, ADDRESS_OF_FUNCTION);
}

const char *payload_constant_text(struct payload_reader *reader, uint64_t address)
{
	return address_name(reader, address, ADDRESS_OF_TEXT);
}

/* What the bits of prev_state mean has changed often, so the format's own letters decide. */
static enum switch_state spelled_state(const struct payload_layout *layout, uint64_t bits)
{
	char letters[64];
	size_t length = 0;

	for (uint64_t rest = bits; rest; rest &= rest - 1)
		letters[length++] = layout->state_letters[__builtin_ctzll(rest)];
	return length && letters[0] ? switch_state_of_letters(letters, length)
				    : switch_state_of_bits(bits);
}

ALWAYS_INLINE enum switch_state task_state(const struct payload_layout *layout, uint64_t bits)
{
	bits &= layout->asleep_bits;
	/* Runnable, S and D are nearly all, and are 0, 1 and 2 in every kernel as in our enum. */
	return bits <= SWITCH_BLOCKED ? (enum switch_state)bits : spelled_state(layout, bits);
}

static uint64_t signed_number(const struct record *record, int index)
{
	return sign_extend(number(record, index), record->fields[index].size);
}

ALWAYS_INLINE uint64_t field_value(const struct record *record, const struct payload_layout *layout,
				   int index)
{
	const struct field *field = &record->fields[index];

	switch (layout->declared[index].type) {
	case FIELD_INT:
		return signed_number(record, index);
	case FIELD_TEXT:
		return (uintptr_t)(field->is_text ? name(record, index)
						  : payload_constant_text(record->reader,
									  number(record, index)));
	case FIELD_COMM:
		return (uintptr_t)name(record, index);
	case FIELD_FUNCTION:
		/* Perfetto gives the name, and keeps the address secret. */
		if (field->is_text)
			return (uintptr_t)any_name(record->reader, field, record->payload);

		return (uintptr_t)payload_function_name(record->reader, number(record, index));
	case FIELD_VARIABLE:
		return (uintptr_t)address_name(record->reader, number(record, index),
					       ADDRESS_OF_VARIABLE);
	case FIELD_UUID:
		return (uintptr_t)filesystem(record, index);
	case FIELD_TASK_STATE:
		return task_state(layout, number(record, index));
	default:
		return number(record, index);
	}
}

ALWAYS_INLINE void copy_words(const struct payload_layout *layout, struct payload payload,
			      struct event *event, size_t count)
{
#pragma GCC unroll 6
	for (size_t i = 0; i < count; i++)
		memcpy(event->fields + layout->copied[i].to, payload.data + layout->copied[i].from,
		       4);
}

static __attribute__((noinline)) bool convert_fields(struct payload_reader *reader,
						     const struct payload_layout *layout,
						     struct payload payload, struct event *event)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	for (size_t step = 0; step < layout->converted_count; step++) {
		int i = layout->converted[step];
		const struct field_declaration *declared = &layout->declared[i];
		uint64_t value = layout->fields[i].exists ? field_value(record, layout, i)
							  : (uint64_t)declared->if_absent;

		if (declared->type == FIELD_CPU && value >= CPUS_MAX)
			return false;
		field_store(event, declared, value);
		if (declared->type == FIELD_TASK_STATE)
			EVENT_FIELDS_TO_SET(task_switch, event)->logged_state =
				logged_state_of_bits(number(record, i));
	}
	return true;
}

/* Serves every tracepoint. */
static bool decode_declared(struct payload_reader *reader, const struct payload_layout *layout,
			    struct payload payload, struct event *event)
{
	copy_words(layout, payload, event, COPIED_WORDS);
	return !layout->converted_count || convert_fields(reader, layout, payload, event);
}

/*
 * Switches, wakeups and tree locks are most of a large trace, so they have decoders with no loop.
 * These take the fields in the order of their declarations, and serve only the usual layouts.
 */
#define FIELD_AT(index) (payload.data + layout->fields[index].offset)
#define COPY_FIELD(member, index) memcpy(&(member), FIELD_AT(index), sizeof(member))

static bool decode_switch(struct payload_reader *reader, const struct payload_layout *layout,
			  struct payload payload, struct event *event)
{
	struct task_switch *to = EVENT_FIELDS_TO_SET(task_switch, event);
	uint64_t state = load_unsigned(FIELD_AT(3), layout->fields[3].size, HOST_IS_BIG_ENDIAN);

	COPY_FIELD(to->prev_pid, 1);
	COPY_FIELD(to->prev_prio, 2);
	COPY_FIELD(to->next_pid, 5);
	COPY_FIELD(to->next_prio, 6);
	to->prev_state = task_state(layout, state);
	to->logged_state = logged_state_of_bits(state);
	to->prev_comm = comm_at(reader, FIELD_AT(0));
	to->next_comm = comm_at(reader, FIELD_AT(4));
	return true;
}

bool payload_is_last_switch(struct payload_reader *reader, const struct payload_layout *layout,
			    struct payload payload)
{
	const struct record *record = &(struct record){ reader, layout->fields, payload };

	return task_state(layout, number(record, 3)) == SWITCH_DEAD;
}

static bool decode_wakeup(struct payload_reader *reader, const struct payload_layout *layout,
			  struct payload payload, struct event *event)
{
	struct wakeup *to = EVENT_FIELDS_TO_SET(wakeup, event);

	COPY_FIELD(to->pid, 1);
	COPY_FIELD(to->prio, 2);
	COPY_FIELD(to->target_cpu, 3);
	to->comm = comm_at(reader, FIELD_AT(0));
	return true;
}

static bool decode_tree_unlock(struct payload_reader *reader, const struct payload_layout *layout,
			       struct payload payload, struct event *event)
{
	struct tree_lock *to = EVENT_FIELDS_TO_SET(tree_lock, event);

	COPY_FIELD(to->block, 1);
	COPY_FIELD(to->owner, 2);
	to->fsid = filesystem(&(struct record){ reader, layout->fields, payload }, 0);
	return true;
}

static bool decode_tree_lock(struct payload_reader *reader, const struct payload_layout *layout,
			     struct payload payload, struct event *event)
{
	struct tree_lock *to = EVENT_FIELDS_TO_SET(tree_lock, event);

	COPY_FIELD(to->start_ns, 3);
	COPY_FIELD(to->end_ns, 4);
	return decode_tree_unlock(reader, layout, payload, event);
}

/* Whether the bytes of the field INDEX are those of its member. */
static bool can_be_copied(const struct payload_layout *layout, size_t index)
{
	const struct field_declaration *declared = &layout->declared[index];
	const struct field *field = &layout->fields[index];

	return (declared->type == FIELD_INT || declared->type == FIELD_UNSIGNED ||
		declared->type == FIELD_ADDRESS) &&
	       field->exists && field->size == declared->size && field->size % 4 == 0;
}

static bool is_usual(const struct payload_layout *layout)
{
	for (size_t i = 0; layout->declared[i].name; i++) {
		enum field_type type = layout->declared[i].type;

		if (type == FIELD_COMM ? !is_comm_sized(&layout->fields[i])
				       : type != FIELD_UUID && type != FIELD_TASK_STATE &&
						 !can_be_copied(layout, i))
			return false;
	}
	return true;
}

static void plan_copies(struct payload_layout *layout, bool is_host_order)
{
	size_t words = 0;

	for (size_t i = 0; layout->declared[i].name; i++) {
		const struct field_declaration *declared = &layout->declared[i];

		if (!is_host_order || !can_be_copied(layout, i) ||
		    words + declared->size / 4 > COPIED_WORDS) {
			layout->converted[layout->converted_count++] = i;
			continue;
		}
		for (uint32_t at = 0; at < declared->size; at += 4)
			layout->copied[words++] =
				(struct copied_word){ layout->fields[i].offset + at,
						      declared->offset + at };
	}
	/* The spare steps repeat the first. With no first, conversions write over what they copy.
	 */
	while (words < COPIED_WORDS)
		layout->copied[words++] = layout->copied[0];
}

static payload_decode *decoder_for(const struct payload_layout *layout, bool is_host_order)
{
	const struct field_declaration *declared = layout->declared;

	if (!is_host_order || !is_usual(layout))
		return decode_declared;
	if (declared == sched_switch.fields)
		return decode_switch;
	if (declared == sched_waking.fields)
		return decode_wakeup;
	if (declared == btrfs_tree_lock.fields)
		return decode_tree_lock;
	return declared == btrfs_tree_unlock.fields ? decode_tree_unlock : decode_declared;
}

static void bind_fields(struct payload_layout *layout, struct schema *schema, unsigned int id)
{
	for (size_t i = 0; layout->declared[i].name; i++) {
		const struct field_declaration *declared = &layout->declared[i];
		struct field field = schema_field(schema, id, declared->name);

		assert(i < DECLARED_FIELDS_MAX);
		layout->fields[i] = field;
		if (!field.exists && !declared->is_optional) {
			layout->least_size = SIZE_MAX;
			return;
		}
		layout->least_size = MAX(layout->least_size, (size_t)field.offset + field.size);
	}
}

void payload_layout_init(struct payload_layout *layout, struct schema *schema, unsigned int id,
			 const struct tracepoint *tracepoint)
{
	bool is_host_order = schema_is_big_endian(schema) == HOST_IS_BIG_ENDIAN;

	*layout = (struct payload_layout){ .declared = tracepoint->fields,
					   /* These eight have been states in every kernel. */
					   .asleep_bits = 0xff };
	schema_flag_letters(schema, id, layout->state_letters);
	for (unsigned int bit = 0; bit < 64; bit++)
		layout->asleep_bits |= (uint64_t)(layout->state_letters[bit] != 0) << bit;
	bind_fields(layout, schema, id);
	plan_copies(layout, is_host_order);
	layout->decode = decoder_for(layout, is_host_order);
}

void payload_layout_init_marker(struct payload_layout *layout, struct schema *schema,
				unsigned int id)
{
	static const struct field_declaration fields[] = {
		{ "buf", OPTIONAL(0) },
		{ "fmt", OPTIONAL(0) },
		{ "str", OPTIONAL(0) },
		{ NULL },
	};

	*layout = (struct payload_layout){ .declared = fields };
	bind_fields(layout, schema, id);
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
	const char *format = constant_text(reader, number(record, has_arguments ? 1 : 2));

	if (!format)
		return NULL;
	if (!has_arguments) {
		*length = strlen(format);
		return format;
	}
	reader->scratch.count = 0;
	printk_format(&reader->scratch, format,
		      (struct cursor){ (const uint8_t *)buffer, *length, reader->big_endian },
		      schema_long_size(reader->schema));
	*length = reader->scratch.count;
	return reader->scratch.at;
}
