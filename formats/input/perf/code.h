/*
 * Which code a sample's addresses lie in. That depends on what its process had mapped by then, so
 * the records have to come in time order.
 */
#ifndef FORMATS_INPUT_PERF_CODE_H
#define FORMATS_INPUT_PERF_CODE_H

#include "formats/events/stack.h"
#include "formats/input/perf/address_spaces.h"
#include "formats/input/perf/file.h"

struct perf_code {
	struct stack_trace latest; /* of the last sample, without the kernel's frames */

	const struct perf_file *file;
	struct address_spaces spaces;
	struct stack_builder builder;
	struct name_cache names;
};

void perf_code_init(struct perf_code *code, const struct perf_file *file);
void perf_code_deinit(struct perf_code *code);
/* Takes the sample, mapping, fork, exec or exit at the start of BYTES. TIME is 0 if it has none. */
struct error *perf_code_take(struct perf_code *code, const uint8_t *bytes, size_t size,
			     int64_t time) MUST_CHECK;

#endif
