/* An instance's table of CPUs. It has no checksum, so it is checked against the data. */
#ifndef FORMATS_INPUT_DAT_TABLE_H
#define FORMATS_INPUT_DAT_TABLE_H

#include "formats/input/dat/region.h"

/* Gives the ring an instance's buffers. If TABLE cannot be right, it infers them instead. */
struct error *dat_adopt_table(struct dat *dat, size_t instance, const struct dat_region *region,
			      struct dat_table *table) MUST_CHECK;

#endif
