/* Our use of tracefs, and the instance of our own that the events are recorded in. */
#ifndef TOOLS_RECORD_TRACING_H
#define TOOLS_RECORD_TRACING_H

#include <tracefs.h>

#include "formats/input/ring/ring.h"

/* The options that change what gets into a buffer. An instance inherits them from the top level. */
#define NEEDED_OPTIONS 4
extern const struct needed_option {
	const char *file, *value;
} needed_options[NEEDED_OPTIONS];

/* Starts zeroed. */
struct tracing {
	char *folder;
	bool mounted_by_us;
	struct tracefs_instance *own, *top;
	bool has_swept; /* it has removed the instance of a recorder that was killed */
	bool keeps_markers; /* the top-level buffer is being recorded too */
	bool skips_markers; /* they were wanted, but that buffer is in use */
	bool markers_are_taken; /* by another recorder */
	VECTOR(unsigned int) cpus; /* those that may ever be online, in order */
	struct page_layout layout;
	char *clock;
	unsigned int buffer_kb;
};

/* The steps of getting an instance that is empty and switched off, in order. */
struct error *tracing_open(struct tracing *tracing, unsigned int buffer_kb) MUST_CHECK;
struct error *tracing_create_instance(struct tracing *tracing) MUST_CHECK;
struct error *tracing_set_up_instance(struct tracing *tracing) MUST_CHECK;
/* Call these two after a failure too. No file of the instance may be open. */
void tracing_remove_instance(struct tracing *tracing);
/* Unmounts tracefs, if it was mounted for us. */
void tracing_close(struct tracing *tracing);

struct error *tracing_set(struct tracefs_instance *instance, const char *file,
			  const char *value) MUST_CHECK;
struct error *tracing_switch(struct tracefs_instance *instance, bool on) MUST_CHECK;

/* A file's content, or "", for the caller to free. */
char *tracing_read(struct tracefs_instance *instance, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * The same, as it has to be written back: the choice in "local [mono] boot", and from
 * "7 (expanded: 1408)" the size that the kernel gives a buffer at its first use.
 */
char *tracing_read_setting(struct tracefs_instance *instance, const char *file);
/* The number in the line "NAME: number" of a CPU's statistics; 0 if there is none. */
uint64_t tracing_statistic(struct tracefs_instance *instance, unsigned int cpu, const char *name);
/* The time on the buffers' clock, to a microsecond; 0 if the kernel does not state it. */
int64_t tracing_now(const struct tracing *tracing);

#endif
