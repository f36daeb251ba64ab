/* The events of block requests. */
#ifndef FORMATS_EVENTS_BLOCK_H
#define FORMATS_EVENTS_BLOCK_H

#include "formats/events/tracepoint.h"
#include "util/names.h"

struct block_request {
	const char *rwbs; /* the operation and its flags, as letters */
	const char *comm; /* on issue */
	uint64_t sector;
	uint32_t dev; /* major << 20 | minor */
	uint32_t nr_sector;
	uint32_t bytes; /* on issue, as logged */
};

/* All have a struct block_request. */
extern const struct tracepoint block_rq_issue, block_rq_requeue, block_rq_complete;

enum block_op {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_FLUSH,
	BLOCK_DISCARD,
	BLOCK_ZEROES,
	BLOCK_ZONE,
	BLOCK_OTHER,
	/* A write to wherever its zone is filled to. Before Linux 6.19 it shows as BLOCK_OTHER. */
	BLOCK_APPEND,
};

enum block_op block_op_of(const struct block_request *request);
/* "dev254-0", interned in NAMES. */
const char *block_device_name(struct names *names, uint32_t dev);

#endif
