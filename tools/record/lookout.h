/*
 * Looks for the --stop-on triggers. Each search is an ordinary pass over the newest records, and
 * reaches back far enough to hold a whole stall.
 */
#ifndef TOOLS_RECORD_LOOKOUT_H
#define TOOLS_RECORD_LOOKOUT_H

#include "formats/input/binary/symbols.h"
#include "tools/record/image.h"
#include "tools/record/trigger.h"

/* Set the first five, and zero the rest. */
struct lookout {
	const struct triggers *triggers;
	const struct tracing *tracing;
	struct past *past;
	const struct metadata *metadata;
	int64_t period; /* of the searches */

	int64_t searched_at;
	uint64_t searched_size; /* the drain's count then */
	struct text symbol_text;
	struct symbols symbols;
	struct chunk_packer packer;
	struct hit hit;
	struct error *failure; /* of the drain, in a search */
};

/* The time between searches, given the value LAST of --last. */
int64_t lookout_period(const struct triggers *triggers, int64_t last);
/* SYMBOLS is a set of enum symbol_kind. */
void lookout_load_symbols(struct lookout *lookout, unsigned int symbols);
/* At the start of each capture. */
void lookout_reset(struct lookout *lookout, int64_t now);
/*
 * Searches if it is time to, or if IS_LAST, and sets `hit`. All records up to NOW must be drained.
 */
struct error *lookout_search(struct lookout *lookout, int64_t now, bool is_last) MUST_CHECK;
void lookout_deinit(struct lookout *lookout);

#endif
