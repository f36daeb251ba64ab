/* The events decoded from one piece of a file. */
#ifndef FORMATS_EVENTS_BATCH_H
#define FORMATS_EVENTS_BATCH_H

#include "formats/events/request.h"
#include "util/cache.h"
#include "util/names.h"

/* Starts zeroed; free `at`. */
struct batch {
	struct event *at;
	size_t count, capacity;
	struct type_set present; /* the types met, wanted or not */
};

/* Appends an event of TYPE with the time, task and CPU of ORIGIN; the caller fills in the rest. */
static inline struct event *batch_add(struct batch *batch, const struct event *origin,
				      unsigned int type)
{
	struct event *event = VECTOR_PUSH(batch);

	/* The merging thread had this memory last. */
	fetch_to_write(event, 16 * sizeof(*event));
	event->time = origin->time;
	event->comm = origin->comm;
	event->pid = origin->pid;
	event->cpu = origin->cpu;
	event->type = type;
	event->context = origin->context;
	return event;
}

/* Notes that the recording holds TYPE, and says whether the request wants it. */
static inline bool batch_wants(struct batch *batch, const struct request *request,
			       unsigned int type)
{
	type_set_add(&batch->present, type);
	return request_wants(request, type);
}

/* Adds the wanted events that a marker's text stands for: a span, a frequency, a needle found. */
void batch_add_marker(struct batch *batch, const struct request *request, struct name_cache *names,
		      const struct event *origin, const char *text, size_t length);

#endif
