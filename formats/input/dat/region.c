#include "formats/input/dat/region.h"

#include "formats/input/ring/chunks.h"

bool dat_data_starts(const struct dat *dat, const struct dat_region *region, uint64_t offset)
{
	struct ring_buffer buffer = dat_buffer(dat, 0, region, (struct dat_place){ 0, offset });
	struct page_layout layout = dat->data.layout;
	struct chunk chunk;
	uint64_t stamp;

	layout.page_size = region->page_size;
	return region->compressed ? chunk_peek(&buffer, buffer.offset, &chunk)
				  : page_peek(&dat->source, offset, &layout, &stamp);
}

struct ring_buffer dat_buffer(const struct dat *dat, size_t instance,
			      const struct dat_region *region, struct dat_place place)
{
	struct ring_buffer buffer = { place.cpu,
				      instance,
				      dat->source,
				      place.offset,
				      place.size,
				      region->page_size,
				      .big_endian = dat->data.layout.big_endian };

	if (region->compressed) {
		struct header_reader input = dat_header_reader(dat, place.offset);

		buffer.compression = dat->compression;
		buffer.chunks = header_number(&input, CHUNK_COUNT_SIZE);
		buffer.offset += CHUNK_COUNT_SIZE;
		/*
		 * If the count cannot be read, neither can a chunk, and reading that reports the
		 * damage.
		 */
		error_destroy(header_check(&input));
	}
	return buffer;
}
