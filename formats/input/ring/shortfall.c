#include "formats/input/ring/shortfall.h"

/* trace-cmd reads up to this many markers of its own out of a buffer, to find the date. */
#define READ_BY_RECORDER_MAX 5

uint64_t counted_records(const struct ring_buffer *buffer)
{
	return buffer->stats.entries + buffer->stats.read;
}

uint64_t missing_records(const struct ring *ring, const struct ring_buffer *buffer,
			 uint64_t records)
{
	if (ring->recording->damaged || buffer->cut || records < buffer->promised ||
	    records + READ_BY_RECORDER_MAX >= counted_records(buffer))
		return 0;
	return counted_records(buffer) - records;
}

uint64_t unread_records(const struct ring *ring, const struct ring_buffer *buffer, uint64_t records)
{
	const struct buffer_stats *stats = &buffer->stats;

	/* A copy of tracefs may have its statistics from before its pages, or from after them. */
	if (buffer->promised)
		return records && records == stats->read && records != stats->entries
			       ? stats->entries
			       : 0;
	/* With a date, trace-cmd has read markers of its own, so the counts may agree by chance. */
	if (records == stats->read && !ring->correction.offset && !buffer->cut &&
	    !ring->recording->damaged)
		return stats->entries;
	if (records + READ_BY_RECORDER_MAX < stats->read ||
	    (records == stats->entries && records > stats->read))
		return 0;
	return missing_records(ring, buffer, records);
}

uint64_t discarded_records(const struct ring *ring, const struct ring_buffer *buffer,
			   uint64_t records)
{
	uint64_t missing = missing_records(ring, buffer, records);
	/*
	 * trace-cmd reads on after it has saved the statistics. If it did, and as much is missing
	 * as -m would discard, either end may be lost.
	 */
	bool may_be_capped = records > buffer->stats.read && missing >= counted_records(buffer) / 4;

	return !unread_records(ring, buffer, records) || may_be_capped ? missing : 0;
}
