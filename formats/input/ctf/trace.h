/* What opening a CTF trace finds. Each of its streams holds one channel's events of one CPU. */
#ifndef FORMATS_INPUT_CTF_TRACE_H
#define FORMATS_INPUT_CTF_TRACE_H

#include "formats/input/ctf/dialect.h"
#include "formats/input/ctf/scratch.h"

struct ctf_stream {
	size_t place; /* by which the child knows it */
	uint64_t stream_class; /* its channel */
	unsigned int cpu; /* CPU_UNKNOWN if it holds the events of all, and each names its own */
};

struct ctf_trace {
	struct recording *recording;
	char *directory; /* where the library finds it */
	struct scratch *scratch; /* NULL if it is read where it lies */
	bool is_salvaged; /* packets may be missing anywhere */
	bool lacks_streams;
	bool knows_tgids;
	struct dialect dialect;
	VECTOR(struct ctf_event) events; /* by the places of their classes */
	VECTOR(struct ctf_stream) streams; /* by CPU */
};

/* Has the library open the trace in DIRECTORY, and describe it as protocol.h says. */
struct error *ctf_describe(const char *directory, struct message *ret) MUST_CHECK;
/* Fills in the dialect, the events and the streams. */
struct error *ctf_adopt_description(struct ctf_trace *trace,
				    const struct message *description) MUST_CHECK;
struct error *ctf_read(struct ctf_trace *trace, const struct request *request) MUST_CHECK;

#endif
