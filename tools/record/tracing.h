/*
 * Our use of tracefs: an instance of our own and, for the workload's markers, the top-level buffer.
 * Whatever is changed here is undone by tracing_restore() and tracing_close().
 */
#ifndef TOOLS_RECORD_TRACING_H
#define TOOLS_RECORD_TRACING_H

#include <tracefs.h>

#include "formats/input/ring/ring.h"

struct borrowed_setting {
	char *file;
	char *value; /* to put back */
};

/* Starts zeroed. */
struct tracing {
	char *folder;
	bool mounted_by_us;
	struct tracefs_instance *own, *top;
	bool has_swept; /* it has removed the instance of a recorder that was killed */
	bool keeps_markers; /* the top-level buffer is being recorded too */
	VECTOR(struct borrowed_setting) borrowed;
	VECTOR(unsigned int) cpus; /* those that may ever be online, in order */
	struct page_layout layout;
	const char *clock;
	unsigned int buffer_kb;
};

enum marker_wish {
	MARKERS_UNWANTED,
	MARKERS_OPTIONAL, /* like the next, but for tables that can do without them */
	MARKERS_IF_FREE, /* not at the price of anything that the top-level buffer holds */
	MARKERS_ASKED_FOR,
};

/* Leaves the buffers empty and switched off. Call the two below after a failure too. */
struct error *tracing_open(struct tracing *tracing, unsigned int buffer_kb,
			   enum marker_wish wish) MUST_CHECK;
/* Puts the settings back and removes the instance, of which no file may be open. */
void tracing_restore(struct tracing *tracing);
/* Unmounts tracefs, if it was mounted for us. */
void tracing_close(struct tracing *tracing);
struct error *tracing_switch(struct tracefs_instance *instance, bool on) MUST_CHECK;

/* A file's content, or "", for the caller to free. */
char *tracing_read(struct tracefs_instance *instance, const char *format, ...) PRINTF_LIKE(2, 3);
/* The number in the line "NAME: number" of a CPU's statistics; 0 if there is none. */
uint64_t tracing_statistic(struct tracefs_instance *instance, unsigned int cpu, const char *name);

#endif
