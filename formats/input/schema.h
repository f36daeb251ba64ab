/* What a binary recording says about its own records: event formats, symbols and printk formats. */
#ifndef FORMATS_INPUT_SCHEMA_H
#define FORMATS_INPUT_SCHEMA_H

#include "formats/input/recording.h"

#define FORMAT_MAX_SIZE (1 << 20)

struct schema;

/* LONG_SIZE is the kernel's, 4 or 8. */
struct schema *schema_create(bool big_endian, unsigned int long_size);
void schema_destroy(struct schema *schema);
DEFINE_SCOPED(schema)

/* Keeps a copy of one event's `format` file. False if it has no name or ID. */
bool schema_add_format(struct schema *schema, const char *text, size_t size);
/* These take over TEXT, which is allocated and ends in a NUL: kallsyms, and printk_formats. */
void schema_set_symbols(struct schema *schema, char *text);
void schema_set_printk_formats(struct schema *schema, char *text);

/* The name of the event with this ID, or NULL. */
const char *schema_event_name(const struct schema *schema, unsigned int id);

#endif
