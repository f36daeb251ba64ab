/*
 * The kernel's ring buffer as it lies in files: pages of records, in one buffer for each CPU and
 * instance. A container format only says where the pages are; they are read and merged here.
 */
#ifndef FORMATS_INPUT_RING_RING_H
#define FORMATS_INPUT_RING_RING_H

#include "formats/events/dat_numbers.h"
#include "formats/events/request.h"
#include "formats/input/binary/earlier_boot.h"
#include "formats/input/binary/schema.h"
#include "formats/input/io/inflate.h"
#include "formats/input/io/source.h"

#define PAGE_MAX_SIZE (8 << 20)
#define CHUNK_MAX_SIZE (128 << 20)
#define BUFFERS_MAX 16384

/* Sets all but the byte order. */
struct error *page_layout_parse(const char *text, size_t size,
				struct page_layout *layout) MUST_CHECK;

/* From per_cpu/cpuN/stats. */
struct buffer_stats {
	uint64_t entries, read; /* records still in the buffer, and those already taken out */
	uint64_t overrun, commit_overrun, dropped;
};

void buffer_stats_parse(const char *text, size_t size, struct buffer_stats *stats);

struct ring_buffer {
	unsigned int cpu;
	unsigned int instance; /* any number that tells the instances apart */
	struct source source;
	/* Where the pages, or the first chunk's two sizes, are. It may pass the end of a cut file.
	 */
	uint64_t offset, size;
	size_t page_size;
	enum compression compression;
	uint32_t chunks; /* if compressed */
	bool big_endian; /* the same for all buffers; ring_read() sets it */
	struct buffer_stats stats;
	struct earlier_boot boot;
	bool cut; /* more pages followed, and are lost: a gap to the recording's end */
	uint64_t promised; /* with fewer records than this, it has been cut */
	const char *instance_name; /* interned; NULL for the top level */
};

static inline bool buffer_has_data(const struct ring_buffer *buffer)
{
	return buffer->size || buffer->chunks;
}

/* ns = (stamp * multiplier >> shift) + offset; a multiplier of 0 leaves the stamp as it is. */
struct time_correction {
	uint32_t multiplier, shift;
	int64_t offset;
};

struct pages;

struct ring {
	struct recording *recording;
	struct schema *schema; /* owned */
	struct page_layout layout;
	struct time_correction correction;
	/* May be NULL. Puts the times of decoded pages on another clock; any thread may call it. */
	void (*retime)(const void *context, unsigned int cpu, struct pages *pages);
	const void *retime_context;
	VECTOR(struct ring_buffer) buffers; /* in any order */
};

struct error *ring_read(struct ring *ring, const struct request *request) MUST_CHECK;
/* Whether one type of event has records in two instances. */
struct error *ring_may_hold_copies(struct ring *ring, unsigned int threads, bool *ret) MUST_CHECK;
/* Whether no other instance has records, or had any that were cut off. */
bool ring_instance_is_alone(const struct ring *ring, unsigned int instance);
/* Comes before any of the buffers is read. */
struct error *ring_check_buffers(struct ring *ring) MUST_CHECK;
void ring_deinit(struct ring *ring);

#endif
