/*
 * Recorders other than Perfetto's own, such as those built on BPF, write its format with habits of
 * their own. The file does not state them, so they are found from a part of the bundles.
 */
#include "formats/input/perfetto/bundle.h"
#include "formats/input/perfetto/catalog.h"
#include "formats/input/perfetto/packet.h"
#include "formats/input/perfetto/states.h"

#define BYTES_ALWAYS_LOOKED_AT (1 << 20)
#define BUNDLES_AT_AN_END 8
#define PREV_STATE_FIELD 4

/*
 * A recorder keeps its habits throughout. So of a long lane it is enough to look at both ends, and
 * at a pair of bundles now and then. A pass warns of any overlap that this misses.
 */
static bool is_worth_a_look(uint64_t number, uint64_t count, uint64_t bytes_before)
{
	return bytes_before < BYTES_ALWAYS_LOOKED_AT || number < BUNDLES_AT_AN_END ||
	       count - number <= BUNDLES_AT_AN_END || number % BLOCK_ENTRIES < 2;
}

static bool has_own_state(const struct bundle *bundle)
{
	struct wire compact = bundle->arrays[SWITCH_PREV_STATE];
	bool found = false;

	for (uint64_t state; !found && wire_varint(&compact, &state);)
		found = is_plainly_own_state(state);
	for (const struct plain_event *plain = bundle->plain; !found && plain->time != NEVER;
	     plain++)
		found = plain->number == FTRACE_SCHED_SWITCH &&
			is_plainly_own_state(wire_number(plain->fields, PREV_STATE_FIELD));
	return found;
}

static struct error *survey_lane(struct perfetto_file *file, const struct lane_index *index,
				 bool *overlaps)
{
	SCOPED(free) struct entry_bytes bytes = { 0 };
	SCOPED(bundle) struct bundle bundle = { 0 };
	uint64_t bytes_before = 0;
	int64_t latest = 0;

	for (struct index_cursor cursor = { index }; index_has_next(&cursor);) {
		bool is_looked_at = is_worth_a_look(cursor.next, index_count(index), bytes_before);
		struct entry entry;
		struct wire wire;

		TRY(index_next(file, &cursor, &entry));
		bytes_before += entry.size;
		if (!is_looked_at)
			continue;
		TRY(entry_load(file, &entry, &bytes, &wire));
		bundle_open(&bundle, wire, entry.is_cut);
		if (bundle.first == NEVER)
			continue;
		file->has_own_states = file->has_own_states || has_own_state(&bundle);
		*overlaps |= bundle.first < latest;
		latest = bundle.last;
	}
	return NULL;
}

struct error *scan_survey(struct scan *scan)
{
	struct perfetto_file *file = scan->file;

	/* Only Perfetto's own recorder has settings for linux.ftrace. */
	if (scan->ftrace_buffers)
		return NULL;
	for (size_t place = 0, count = file->lanes.count; place < count; place++) {
		bool overlaps = false;

		if (file->lanes.at[place].cpu != CPU_UNKNOWN)
			TRY(survey_lane(file, &file->lanes.at[place], &overlaps));
		if (overlaps)
			TRY(scan_split_lane(scan, place));
	}
	return NULL;
}
