/*
 * The description of a recording that trace.dat and perf.data share: the page layout, the event
 * formats, symbols and task names. Version 7 of trace.dat keeps each part in a section of its own.
 */
#ifndef FORMATS_INPUT_RING_TRACING_DATA_H
#define FORMATS_INPUT_RING_TRACING_DATA_H

#include "formats/input/io/header_reader.h"
#include "formats/input/ring/ring.h"

struct tracing_data {
	struct recording *recording; /* set this and zero the rest */
	char version[16];
	struct page_layout layout;
	struct schema *schema; /* the caller's to destroy, also after a failure */
};

/* Reads the magic number, the version and the byte order, and sets that order in INPUT too. */
struct error *tracing_data_start(struct tracing_data *data, struct header_reader *input) MUST_CHECK;
struct error *tracing_data_part(struct tracing_data *data, struct header_reader *input,
				enum tracing_part part) MUST_CHECK;
/* All parts in a row, after the start: as in version 6, and in perf's "0.5" and "0.6". */
struct error *tracing_data_parts(struct tracing_data *data, struct header_reader *input) MUST_CHECK;

#endif
