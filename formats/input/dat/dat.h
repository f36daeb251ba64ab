/* trace-cmd's trace.dat: what its two versions share. See trace-cmd.dat.v6(5) and .v7(5). */
#ifndef FORMATS_INPUT_DAT_DAT_H
#define FORMATS_INPUT_DAT_DAT_H

#include "formats/input/dat/guest.h"
#include "formats/input/dat/numbers.h"
#include "formats/input/ring/page_probe.h"
#include "formats/input/ring/tracing_data.h"
#include "util/bytes.h"

struct dat_instance {
	char *name; /* "" for the top one */
	char *clock; /* as recording_set_clock() takes it; may be NULL */
	VECTOR(struct buffer_stats) stats; /* by CPU */
	bool located; /* the ring has its buffers, if it has any */
};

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

struct dat {
	struct source source;
	struct tracing_data data;
	struct ring ring;
	enum compression compression;
	VECTOR(struct dat_instance) instances; /* the top one first */
	size_t stats_instance; /* the one that CPUSTAT options are about by now */
	uint32_t cpus; /* 0 if the file does not say */
	size_t options; /* taken so far */
	bool lists_clocks;
	struct guest *guest; /* NULL unless there is a TIME_SHIFT */
};

static inline struct header_reader dat_intake(const struct dat *dat, uint64_t offset)
{
	return (struct header_reader){ &dat->source, .at = offset, .end = dat->source.size,
				       .big_endian = dat->data.layout.big_endian };
}

/* The number of the instance with this name, which is added if it is new. */
struct error *dat_instance(struct dat *dat, const char *name, size_t *ret) MUST_CHECK;
/* A new one, for data at OFFSET that the file no longer has a name for. */
struct error *dat_nameless_instance(struct dat *dat, uint64_t offset, size_t *ret) MUST_CHECK;
/* Takes an option that both versions have, and passes over any other. DATA is followed by a NUL. */
struct error *dat_take_option(struct dat *dat, unsigned int id, struct cursor data) MUST_CHECK;

/* Reports ERROR, if it is one, as damage, and says whether it was. COST may be NULL. */
bool dat_survive(struct dat *dat, struct error *error, const char *cost);
/* For a file that has lost header_page to CAUSE. Returns CAUSE if it cannot do without. */
struct error *dat_guess_layout(struct dat *dat, struct error *cause) MUST_CHECK;

static inline bool is_page_size(uint64_t size)
{
	return size >= 128 && !(size & (size - 1));
}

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
struct error *dat_add_buffer(struct dat *dat, struct ring_buffer buffer) MUST_CHECK;
/* Gives the ring an instance's buffers. If TABLE cannot be right, it infers them instead. */
struct error *dat_adopt_table(struct dat *dat, size_t instance, const struct dat_region *region,
			      struct dat_table *table) MUST_CHECK;
/* Tells the CPUs in REGION apart without a table. Those that are not there become gaps. */
struct error *dat_infer_buffers(struct dat *dat, size_t instance,
				const struct dat_region *region) MUST_CHECK;
/* The same for an instance of which nothing is left. */
struct error *dat_lose_instance(struct dat *dat, size_t instance) MUST_CHECK;
/* How many records the statistics count for CPU; 0 if there are none. */
uint64_t dat_counted_records(const struct dat_instance *instance, size_t cpu);
/* Whether they count any for INSTANCE. */
bool dat_counts_records(const struct dat_instance *instance);

/* These read on from the start of the file, and fill in the ring. */
struct error *dat_read_v6(struct dat *dat, struct header_reader *input) MUST_CHECK;
struct error *dat_read_v7(struct dat *dat, struct header_reader *input) MUST_CHECK;

#define OPTIONS_COST "a time offset, or a count of dropped events, may be missing"
#define LATENCY_REFUSAL \
	"it holds a latency tracer's text and no records; save 'trace-cmd report' to a file and read that"

#endif
