/*
 * Keeps the records that the top-level buffer held before we came. Reading a buffer empties it, so
 * they have to get out of the way. A write to `snapshot` swaps the buffer with a spare one, and a
 * second write swaps it back. Where that cannot be done, they are saved as text.
 */
#ifndef TOOLS_RECORD_OLDER_RECORDS_H
#define TOOLS_RECORD_OLDER_RECORDS_H

#include "tools/record/tracing.h"

enum snapshot_state {
	SNAPSHOT_UNAVAILABLE, /* the kernel has none, or somebody has allocated it */
	SNAPSHOT_FREE,
	SNAPSHOT_HOLDS_RECORDS,
};

enum snapshot_state snapshot_state(const struct tracing *tracing);
uint64_t older_records_count(const struct tracing *tracing);
/*
 * For these two the buffer is switched off. Between them, do not empty `trace`: the kernel would
 * note the time, and from then on hide all records that are older.
 */
bool older_records_swap_out(const struct tracing *tracing);
void older_records_swap_in(const struct tracing *tracing, uint64_t count);
/* Copies FILE, which is "trace" or "snapshot", into the temporary folder, and says where. */
struct error *older_records_save(const struct tracing *tracing, const char *file) MUST_CHECK;

#endif
