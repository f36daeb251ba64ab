/* Turns items that come in time order into the caller's events, with task names and gaps. */
#ifndef FORMATS_INPUT_PERF_DELIVER_H
#define FORMATS_INPUT_PERF_DELIVER_H

#include "formats/input/perf/code.h"
#include "formats/input/perf/decode.h"

struct delivery {
	struct perf_file *file;
	const struct request *request;
	struct batch out;
	size_t next_gap;
	struct map comms; /* tid to const char * */
	struct map totals; /* a counter's ID and thread to its last total */
	struct perf_code code;
	bool gives_forks; /* not where a tracepoint does */
	bool has_switches; /* of all tasks */
};

void delivery_init(struct delivery *delivery, struct perf_file *file,
		   const struct request *request);
void delivery_deinit(struct delivery *delivery);
/* ITEM is one of PIECE's. */
struct error *delivery_add(struct delivery *delivery, const struct item *item,
			   const struct decoded_piece *piece) MUST_CHECK;
struct error *delivery_finish(struct delivery *delivery) MUST_CHECK;

#endif
