/*
 * A sample names its call stack by a number, and the stack its frames. What the numbers stand for
 * comes in earlier packets of the same writer, so the scan follows that and stores each stack
 * whole.
 */
#ifndef FORMATS_INPUT_PERFETTO_CALLSTACKS_H
#define FORMATS_INPUT_PERFETTO_CALLSTACKS_H

#include "formats/events/recording.h"
#include "formats/events/stack.h"
#include "formats/input/perfetto/store.h"
#include "formats/input/perfetto/wire.h"

/* Where a stack's frames lie in the store. It has none if it is not known. */
struct stored_stack {
	uint64_t offset, count;
};

/* TABLE holds what one writer has interned. Empty it with map_clear(). */
void callstacks_init(struct map *table);
/* Takes in a packet's InternedData. */
struct error *callstacks_add(struct map *table, struct wire interned, struct names *names,
			     struct store *store) MUST_CHECK;
struct stored_stack callstacks_find(const struct map *table, uint64_t number);

/* Names its frames, and those in user space only if WANTS_SYMBOLS. */
struct error *stored_stack_load(struct stored_stack stack, const struct store *store,
				const struct recording *recording, bool wants_symbols,
				struct stack_trace *ret) MUST_CHECK;

#endif
