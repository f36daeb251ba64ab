/* An open trace.dat: what its two versions share. See trace-cmd.dat.v6(5) and .v7(5). */
#ifndef FORMATS_INPUT_DAT_FILE_H
#define FORMATS_INPUT_DAT_FILE_H

#include "formats/events/dat_numbers.h"
#include "formats/input/dat/guest.h"
#include "formats/input/ring/page_probe.h"
#include "formats/input/ring/tracing_data.h"
#include "util/bytes.h"

struct dat_instance {
	char *name; /* "" for the top one */
	char *clock; /* as recording_set_clock() takes it; may be NULL */
	VECTOR(struct buffer_stats) stats; /* by CPU */
	struct earlier_boot boot;
	bool located; /* the ring has its buffers, if it has any */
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
	bool lists_clocks, has_date;
	int64_t date; /* the part of the offset that makes its times dates */
	bool is_ours; /* ftally-record wrote it */
	struct guest *guest; /* NULL unless there is a TIME_SHIFT */
};

static inline struct header_reader dat_header_reader(const struct dat *dat, uint64_t offset)
{
	return (struct header_reader){ &dat->source, .at = offset, .end = dat->source.size,
				       .big_endian = dat->data.layout.big_endian };
}

/* The number of the instance with this name, which is added if it is new. */
struct error *dat_instance(struct dat *dat, const char *name, size_t *ret) MUST_CHECK;
/* Adds an instance for data at OFFSET, whose name has been lost. */
struct error *dat_nameless_instance(struct dat *dat, uint64_t offset, size_t *ret) MUST_CHECK;

/*
 * If ERROR is set, this reports it as damage, destroys it and returns true. COST tells the user
 * what the damage means for the results, and may be NULL.
 */
bool dat_survive(struct dat *dat, struct error *error, const char *cost);
/* Infers the page layout when the error CAUSE hid header_page. Returns CAUSE if that fails. */
struct error *dat_guess_layout(struct dat *dat, struct error *cause) MUST_CHECK;

static inline bool is_page_size(uint64_t size)
{
	return size >= 128 && !(size & (size - 1));
}

struct error *dat_add_buffer(struct dat *dat, struct ring_buffer buffer) MUST_CHECK;

/* How many records the statistics count for CPU; 0 if there are none. */
uint64_t dat_counted_records(const struct dat_instance *instance, size_t cpu);
/* Whether they count any for INSTANCE. */
bool dat_counts_records(const struct dat_instance *instance);

#define LATENCY_REFUSAL \
	"it holds a latency tracer's text and no records; save 'trace-cmd report' to a file and read that"

#endif
