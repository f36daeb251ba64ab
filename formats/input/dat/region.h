/* Where the pages of an instance, and of each of its CPUs, lie in a trace.dat. */
#ifndef FORMATS_INPUT_DAT_REGION_H
#define FORMATS_INPUT_DAT_REGION_H

#include "formats/input/dat/file.h"

/* The part of the file that holds one instance's pages. */
struct dat_region {
	uint64_t start, end; /* the end may lie past that of a cut file */
	bool compressed;
	size_t page_size;
};

/* What a file's table says about one CPU. */
struct dat_place {
	uint32_t cpu;
	uint64_t offset, size;
};

struct dat_table {
	struct dat_place *at;
	size_t count, capacity;
};

/* Each CPU's data starts on a page of the recorder's, which may be smaller than the instance's. */
static inline uint64_t region_align(const struct dat_region *region, uint64_t offset)
{
	uint64_t unit = MIN(region->page_size, 4096);

	return offset + (unit - offset % unit) % unit;
}

/* Whether a CPU's data, or for plain pages any part of it, seems to start at OFFSET. */
bool dat_data_starts(const struct dat *dat, const struct dat_region *region, uint64_t offset);
struct ring_buffer dat_buffer(const struct dat *dat, size_t instance,
			      const struct dat_region *region, struct dat_place place);

#endif
