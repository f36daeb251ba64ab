/* What the caller wants from one pass over a recording, and where the events go. */
#ifndef FORMATS_EVENTS_REQUEST_H
#define FORMATS_EVENTS_REQUEST_H

#include "formats/events/event.h"
#include "util/error.h"

#define PROBES_MAX 32

/* Any event, by name. A FIELD that the event lacks is an error. */
struct probe {
	const char *event; /* without its system */
	const char *field; /* or NULL */
};

struct request {
	event_mask wanted; /* gaps always come */
	const struct probe *probes;
	size_t probe_count;
	const char *needles[2]; /* for EVENT_MARKER; either may be NULL */
	unsigned int threads; /* at least 1, the caller's included */

	void *context;
	/* Takes the next events, in time order, on the caller's thread. An error ends the pass. */
	struct error *(*consume)(void *context, const struct event *events, size_t count);
	/* May be NULL. Called now and then on the caller's thread, with the bytes read so far. */
	void (*progress)(uint64_t done, uint64_t total);
};

#endif
