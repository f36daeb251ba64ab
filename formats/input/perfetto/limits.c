/* Adds lanes and their entries to the file, within the limits that keep its memory bounded. */
#include "formats/input/perfetto/packet.h"

struct error *scan_too_many_lanes(void)
{
	return error_new("its CPUs times its writers pass the limit of %d", LANES_MAX);
}

struct error *scan_add_lane(struct scan *scan, struct lane_index index)
{
	if (scan->file->lanes.count == LANES_MAX)
		return scan_too_many_lanes();
	*VECTOR_PUSH(&scan->file->lanes) = index;
	return NULL;
}

struct error *scan_add_entry(struct scan *scan, struct lane_index *index, struct entry entry)
{
	if (entry.size > index->largest) {
		scan->held += entry.size - index->largest;
		index->largest = entry.size;
	}
	if (scan->held >> 20 >= PACKETS_HELD_MAX_MIB)
		return error_new(
			"the largest bundles of its CPUs together pass the limit of %d MiB",
			PACKETS_HELD_MAX_MIB);
	return index_add(scan->file, index, entry);
}
