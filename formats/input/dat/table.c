/* A table of CPUs has no checksum, so it is held against the data that it describes. */
#include "formats/input/dat/dat.h"

#include <inttypes.h>

#include "formats/input/ring/chunks.h"

static int by_cpu(const void *left, const void *right)
{
	return ORDER(((const struct dat_place *)left)->cpu, ((const struct dat_place *)right)->cpu);
}

static int by_offset(const void *left, const void *right)
{
	return ORDER(((const struct dat_place *)left)->offset,
		     ((const struct dat_place *)right)->offset);
}

static bool numbers_are_sound(const struct dat *dat, struct dat_table *table)
{
	VECTOR_SORT(table, by_cpu);
	VECTOR_EACH(place, table) {
		if ((dat->cpus && place->cpu >= dat->cpus) ||
		    (place > table->at && place->cpu == place[-1].cpu))
			return false;
	}
	return true;
}

/* Whether there is data between FROM and TO, where the table lists none. */
static bool is_unclaimed(const struct dat *dat, const struct dat_region *region, uint64_t from,
			 uint64_t to)
{
	return dat_data_starts(dat, region, region_align(region, from)) &&
	       region_align(region, from) < to;
}

static bool places_are_sound(const struct dat *dat, const struct dat_region *region,
			     struct dat_table *table)
{
	uint64_t reached = region->start;

	VECTOR_SORT(table, by_offset);
	VECTOR_EACH(place, table) {
		if (place->offset < reached || place->offset > region->end ||
		    place->size > region->end - place->offset ||
		    is_unclaimed(dat, region, reached, place->offset))
			return false;
		reached = place->offset + place->size;
	}
	return !is_unclaimed(dat, region, reached, region->end);
}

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
		struct header_reader input = dat_intake(dat, place.offset);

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

struct error *dat_add_buffer(struct dat *dat, struct ring_buffer buffer)
{
	if (dat->ring.buffers.count == BUFFERS_MAX)
		return error_new("its buffers pass the limit of %d", BUFFERS_MAX);
	*VECTOR_PUSH(&dat->ring.buffers) = buffer;
	return NULL;
}

struct error *dat_adopt_table(struct dat *dat, size_t instance, const struct dat_region *region,
			      struct dat_table *table)
{
	if (!numbers_are_sound(dat, table) || !places_are_sound(dat, region, table)) {
		recording_damage(dat->ring.recording,
				 "the table of CPUs does not fit the data at offset %#" PRIx64,
				 region->start);
		return dat_infer_buffers(dat, instance, region);
	}
	dat->instances.at[instance].located = true;
	VECTOR_EACH(place, table)
		TRY(dat_add_buffer(dat, dat_buffer(dat, instance, region, *place)));
	return NULL;
}
