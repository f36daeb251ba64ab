/* The addresses in a sample's call chain, innermost first. */
#ifndef FORMATS_INPUT_PERF_CALL_CHAIN_H
#define FORMATS_INPUT_PERF_CALL_CHAIN_H

#include "util/bytes.h"

/* In a call chain, values from PERF_CONTEXT_MAX up say whose addresses follow. */
#define PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define PERF_CONTEXT_USER ((uint64_t)-512)
#define PERF_CONTEXT_MAX ((uint64_t)-4095)

/* Set the first two, and zero the rest. */
struct call_chain {
	struct cursor entries;
	uint64_t wanted_context;
	uint64_t context, previous;
	size_t depth;
};

static inline bool call_chain_next(struct call_chain *chain, uint64_t *ret)
{
	while (chain->entries.left >= 8) {
		*ret = cursor_number(&chain->entries, 8);
		if (*ret >= PERF_CONTEXT_MAX) {
			chain->context = *ret;
		} else if (chain->context == chain->wanted_context && *ret) {
			/* Some architectures store the sample's address and then unwind from it. */
			bool is_repeat = chain->depth++ == 1 && *ret == chain->previous;

			chain->previous = *ret;
			if (!is_repeat)
				return true;
		}
	}
	return false;
}

#endif
