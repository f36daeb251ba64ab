#include "formats/input/dat/table.h"

#include <inttypes.h>

#include "formats/input/dat/infer.h"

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
