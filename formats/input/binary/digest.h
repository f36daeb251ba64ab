/* Sums up a binary record in a number that is the same for its copies in other instances. */
#ifndef FORMATS_INPUT_BINARY_DIGEST_H
#define FORMATS_INPUT_BINARY_DIGEST_H

#include "formats/input/binary/payload.h"

/* The fields that count. Other bytes are padding, which holds whatever the buffer held before. */
struct digest_layout {
	size_t count;
	struct digested_field {
		struct field field;
		bool ends_at_nul;
	} fields[];
};

/* Any thread may call it, while the schema is put to no other use. For the caller to free. */
struct digest_layout *digest_layout_create(struct schema *schema, unsigned int id);
/* Adds the fields in PAYLOAD to DIGEST. */
uint64_t digest_add_fields(uint64_t digest, const struct digest_layout *layout,
			   struct payload_reader *reader, struct payload payload);

#endif
