#include "formats/events/block.h"

#include <stdio.h>

/* clang-format off */
#define REQUEST_FIELDS                                         \
	FIELD(block_request, dev, FIELD_UNSIGNED),             \
	FIELD(block_request, sector, FIELD_UNSIGNED),          \
	FIELD(block_request, nr_sector, FIELD_UNSIGNED),       \
	FIELD(block_request, rwbs, FIELD_TEXT)

const struct tracepoint block_rq_issue = {
	"block", "block_rq_issue",
	FIELDS(REQUEST_FIELDS,
	       FIELD(block_request, bytes, FIELD_UNSIGNED, OPTIONAL(0)),
	       FIELD(block_request, comm, FIELD_COMM, OPTIONAL(0))),
};

const struct tracepoint
	block_rq_requeue = { "block", "block_rq_requeue", FIELDS(REQUEST_FIELDS), TRACEPOINT_SYSTEM_WIDE },
	block_rq_complete = { "block", "block_rq_complete", FIELDS(REQUEST_FIELDS), TRACEPOINT_SYSTEM_WIDE };
/* clang-format on */

enum block_op block_op_of(const struct block_request *request)
{
	const char *rwbs = request->rwbs ?: "N";

	/* An F before an operation is a flush ahead of it. Otherwise it is the operation. */
	if (rwbs[0] == 'F' && rwbs[1] && strchr("RWDFNZ", rwbs[1]))
		rwbs++;
	switch (rwbs[0]) {
	case 'R':
		return BLOCK_READ;
	case 'W':
		return rwbs[1] == 'Z' ? BLOCK_ZEROES : BLOCK_WRITE;
	case 'F':
		return BLOCK_FLUSH;
	case 'D':
		return BLOCK_DISCARD;
	case 'Z':
		return rwbs[1] == 'A' ? BLOCK_APPEND : BLOCK_ZONE;
	default:
		return BLOCK_OTHER;
	}
}

const char *block_device_name(struct names *names, uint32_t dev)
{
	char text[32];

	return names_intern(names, text,
			    snprintf(text, sizeof(text), "dev%u-%u", dev >> 20, dev & 0xfffff));
}
