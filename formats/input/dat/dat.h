/* trace-cmd's trace.dat: what its two versions share. See trace-cmd.dat.v6(5) and .v7(5). */
#ifndef FORMATS_INPUT_DAT_DAT_H
#define FORMATS_INPUT_DAT_DAT_H

#include "formats/input/tracing_data.h"
#include "util/bytes.h"

enum dat_option {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPUCOUNT = 8,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC2NSEC = 14,
	OPTION_FIRST_PART = 16, /* one for each enum tracing_part */
	OPTION_BUFFER_TEXT = 22,
};

struct dat_instance {
	char *name; /* "" for the top one */
	char *clock; /* as recording_set_clock() takes it; may be NULL */
	VECTOR(struct buffer_stats) stats; /* by CPU */
};

struct dat {
	struct source source;
	struct tracing_data data;
	struct ring ring;
	enum compression compression;
	VECTOR(struct dat_instance) instances; /* the top one first */
	size_t stats_instance; /* the one that CPUSTAT options are about by now */
	bool lists_clocks, is_guest;
};

/* The number of the instance with this name, which is added if it is new. */
struct error *dat_instance(struct dat *dat, const char *name, size_t *ret) MUST_CHECK;
/* Takes an option that both versions have, and passes over any other. DATA is followed by a NUL. */
struct error *dat_take_option(struct dat *dat, unsigned int id, struct cursor data) MUST_CHECK;

/* These read on from the start of the file, and fill in the ring. */
struct error *dat_read_v6(struct dat *dat, struct intake *intake) MUST_CHECK;
struct error *dat_read_v7(struct dat *dat, struct intake *intake) MUST_CHECK;

#define LATENCY_REFUSAL \
	"it holds a latency tracer's text and no records; save 'trace-cmd report' to a file and read that"

#endif
