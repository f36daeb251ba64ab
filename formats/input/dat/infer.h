/*
 * Finds an instance's buffers without its table. They lie in the order of their CPUs, but a CPU
 * with no data leaves no mark: only the statistics, if they survive, tell which those are.
 */
#ifndef FORMATS_INPUT_DAT_INFER_H
#define FORMATS_INPUT_DAT_INFER_H

#include "formats/input/dat/region.h"

/* Tells the CPUs in REGION apart without a table. Those that are not there become gaps. */
struct error *dat_infer_buffers(struct dat *dat, size_t instance,
				const struct dat_region *region) MUST_CHECK;
/* For an instance that has no data left: each CPU that it should have becomes a gap. */
struct error *dat_lose_instance(struct dat *dat, size_t instance) MUST_CHECK;

#endif
