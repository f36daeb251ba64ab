/* Writes a recording anew, whole or for a window. */
#ifndef FORMATS_EXPORT_EXPORT_H
#define FORMATS_EXPORT_EXPORT_H

#include "formats/input/reader.h"
#include "util/output.h"

struct export
{
	struct reader *reader;
	struct recording *recording; /* For a cutting, a pass has filled in its `found`. */
	struct cutting cutting; /* all zero for the whole */
	int64_t lead_out; /* All is kept up to here, if that is after the window. */
	unsigned int threads;
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
};

/* Refuses a recording that does not have the kernel's own records, for the two below. */
struct error *export_check_records(const struct export *export) MUST_CHECK;
struct error *export_dat(const struct export *export, struct output *output) MUST_CHECK;
/* That trace.dat, as libtracecmd and libtraceevent print it. */
struct error *export_text(const struct export *export, struct output *output) MUST_CHECK;

struct tracks;

/* Any recording. The caller may then add tracks of its own. */
struct error *export_perfetto(const struct export *export, struct tracks *tracks) MUST_CHECK;

struct edges;

/* The pass that both kinds of export make. It hands EDGES its own types, and those in MORE. */
struct error *export_read(const struct export *export, struct edges *edges,
			  struct type_set more) MUST_CHECK;

#endif
