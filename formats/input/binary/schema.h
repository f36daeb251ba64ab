/* What a binary recording says about its own records: event formats, symbols and printk formats. */
#ifndef FORMATS_INPUT_BINARY_SCHEMA_H
#define FORMATS_INPUT_BINARY_SCHEMA_H

#include "formats/events/recording.h"
#include "formats/input/binary/symbols.h"

#define FORMAT_MAX_SIZE (1 << 20)

struct schema;

/* LONG_SIZE is the kernel's, 4 or 8. */
struct schema *schema_create(bool big_endian, unsigned int long_size);
void schema_destroy(struct schema *schema);
DEFINE_SCOPED(schema)

/* Keeps a copy of an event's `format` file. SYSTEM may be NULL. False if it has no name or ID. */
bool schema_add_format(struct schema *schema, const char *system, const char *text, size_t size);
/* These take over TEXT, which is allocated and ends in a NUL: kallsyms, and printk_formats. */
void schema_set_symbols(struct schema *schema, char *text);
void schema_set_printk_formats(struct schema *schema, char *text);

/* The system and the name of the event with this ID, or NULL. */
const char *schema_event_system(const struct schema *schema, unsigned int id);
const char *schema_event_name(const struct schema *schema, unsigned int id);

/* The rest is for the decoder. */

struct field {
	uint32_t offset, size; /* a size of 0 reaches to the record's end */
	bool exists, is_text, is_signed;
	bool is_dynamic,
		is_relative; /* __data_loc; and __rel_loc, which counts from the field's end */
};

bool schema_is_big_endian(const struct schema *schema);
unsigned int schema_long_size(const struct schema *schema);
/* The `format` file of an ID that has a name. */
const char *schema_format_text(const struct schema *schema, unsigned int id);
/* One more than the highest ID. */
size_t schema_id_count(const struct schema *schema);
/* Parses the format when it is first asked for. One thread at a time. */
struct field schema_field(struct schema *schema, unsigned int id, const char *name);
/* The first letter of the name that the event's `print fmt` gives each flag, by bit; else 0. */
void schema_flag_letters(const struct schema *schema, unsigned int id, char letters[64]);
/* Parsed on first use, by any thread. */
const struct symbols *schema_symbols(struct schema *schema);
const struct symbols *schema_printk_formats(struct schema *schema);

#endif
