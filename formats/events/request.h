/* What the caller wants from one pass over a recording, and where the events go. */
#ifndef FORMATS_EVENTS_REQUEST_H
#define FORMATS_EVENTS_REQUEST_H

#include "formats/events/event.h"
#include "util/error.h"

/* A pass that formats/input makes for itself, to learn how the recording has to be read. */
enum survey_kind {
	SURVEY_NONE,
	SURVEY_OF_STATES, /* It needs no gaps. */
	SURVEY_OF_IDS, /* Which formats do a ring buffer's records have? */
	SURVEY_OF_COPIES, /* See formats/input/io/copies.h. */
};

struct copies;

struct request {
	struct type_set wanted; /* of the recording's tracepoints; gaps always come */
	const char *needles[2]; /* for EVENT_MARKER; either may be NULL */
	bool wants_tgids; /* The recording's `tgids` must be complete before the first event. */
	bool wants_symbols; /* Stacks must have their user frames and sampled addresses too. */
	/* A reader may then pass over each sched_switch whose task is not SWITCH_DEAD. */
	bool needs_only_last_switches;
	/* It may then pass over each sched_waking whose logger the CPU's last switch has put there.
	 */
	bool needs_only_strangers;
	enum survey_kind survey;
	bool is_for_examples; /* The user's fields are only shown, so any value will do. */
	const struct copies *copies; /* may be NULL: the records to leave out */
	unsigned int threads; /* at least 1, the caller's included */

	void *context;
	/* Takes the next events, in time order, on the caller's thread. An error ends the pass. */
	struct error *(*consume)(void *context, const struct event *events, size_t count);
	/* May be NULL. Once consume() has set this, the pass ends, with its findings incomplete. */
	const bool *is_done;
	/*
	 * May be NULL. The reader may then take a recording to be sound, and set this if it is not.
	 * The caller has to drop all that it got, and make the same request again.
	 */
	bool *starts_over;
	/* May be NULL. Called now and then on the caller's thread, with the bytes read so far. */
	void (*progress)(uint64_t done, uint64_t total);
};

static inline bool request_wants(const struct request *request, unsigned int type)
{
	return type_set_has(&request->wanted, type);
}

/* For a look at all records that a reader takes in the middle of REQUEST's pass. */
static inline struct request request_for_nothing(const struct request *request)
{
	return (struct request){ .threads = request->threads, .progress = request->progress };
}

/* Whether a marker whose text cannot be read would have mattered. */
static inline bool request_wants_markers(const struct request *request)
{
	return request_wants(request, EVENT_SPAN_MARKER) ||
	       request_wants(request, EVENT_COUNTER_MARKER) || request_wants(request, EVENT_MARKER);
}

#endif
