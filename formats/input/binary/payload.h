/* For the decoder: binds a tracepoint's declared fields to a record's format, and copies them. */
#ifndef FORMATS_INPUT_BINARY_PAYLOAD_H
#define FORMATS_INPUT_BINARY_PAYLOAD_H

#include "formats/events/batch.h"

#include "formats/input/binary/earlier_boot.h"
#include "formats/input/binary/schema.h"
#include "util/bytes.h"
#include "util/text.h"

struct payload {
	const uint8_t *data;
	size_t size;
};

struct payload_reader;
struct payload_layout;

/* Fills in the fields of EVENT. The payload has at least `least_size` bytes. */
typedef bool payload_decode(struct payload_reader *reader, const struct payload_layout *layout,
			    struct payload payload, struct event *event);

#define COPIED_WORDS 6

/* Where the records of one format keep the fields of one tracepoint. */
struct payload_layout {
	payload_decode *decode; /* NULL for a marker */
	size_t least_size; /* a shorter record is damaged; SIZE_MAX if the format lacks a field */
	unsigned int type;
	const struct field_declaration *declared;
	struct field fields[DECLARED_FIELDS_MAX]; /* in the order of their declarations */
	/*
	 * Most numbers lie in a record just as they do in the event. Those are copied four bytes at
	 * a time, always as many, so that no branch depends on the type. The other fields are
	 * listed.
	 */
	struct copied_word {
		uint32_t from, to;
	} copied[COPIED_WORDS];
	uint8_t converted[DECLARED_FIELDS_MAX], converted_count;
	struct user_layout *user; /* NULL unless user_fields.h has bound it */
	uint64_t asleep_bits; /* those of a task's state that say that it is not runnable */
	char state_letters[64]; /* by bit */
};

/* What an address in the kernel may stand for. */
enum address_kind {
	ADDRESS_OF_FUNCTION,
	ADDRESS_OF_VARIABLE,
	ADDRESS_OF_TEXT,
	ADDRESS_KINDS
};

/* One thread's means to turn bytes into interned names. Set the first four, and zero the rest. */
struct payload_reader {
	struct schema *schema;
	bool big_endian;
	struct name_cache names;
	const struct symbols *given_symbols; /* may be NULL: for addresses that the schema lacks */
	const struct earlier_boot *boot; /* of the records at hand; NULL for the present one */
	struct cached_bytes {
		uint64_t bytes[2];
		const char *name;
		size_t length;
	} comms[512], short_texts[128], last_filesystem;
	struct cached_address {
		uint64_t address;
		const char *name;
	} addresses[ADDRESS_KINDS][1024];
	struct text scratch;
};

/* Binds TRACEPOINT to the format ID. */
void payload_layout_init(struct payload_layout *layout, struct schema *schema, unsigned int id,
			 const struct tracepoint *tracepoint);
/* The same for an event that carries a marker's text. */
void payload_layout_init_marker(struct payload_layout *layout, struct schema *schema,
				unsigned int id);
/* Where the bytes of FIELD, a string or an array, are. PAYLOAD must reach the field's end. */
const char *payload_bytes(struct payload_reader *reader, const struct field *field,
			  struct payload payload, size_t *length);
/* Says which boot the next records are from. BOOT must outlive READER. */
void payload_set_boot(struct payload_reader *reader, const struct earlier_boot *boot);
/* The symbol that *ADDRESS lies in, or NULL. If there is one, *ADDRESS is moved to its boot. */
const struct symbol *payload_symbol(const struct payload_reader *reader, bool is_data,
				    uint64_t *address);
/* The function that ADDRESS lies in, or else the address in hex. */
const char *payload_function_name(struct payload_reader *reader, uint64_t address);
/* A `const char *` field points into the kernel. This is the text there, or NULL if it is unknown.
 */
const char *payload_constant_text(struct payload_reader *reader, uint64_t address);
/* The text of a marker; NULL if the record does not hold it. */
const char *payload_marker(struct payload_reader *reader, const struct payload_layout *layout,
			   struct payload payload, size_t *length);

/* Whether a sched_switch, of at least the layout's least size, takes a dead task off its CPU. */
bool payload_is_last_switch(struct payload_reader *reader, const struct payload_layout *layout,
			    struct payload payload);

#endif
