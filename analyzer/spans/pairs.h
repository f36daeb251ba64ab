/* --pair: two events that the user names as the begin and the end of a span. */
#ifndef ANALYZER_SPANS_PAIRS_H
#define ANALYZER_SPANS_PAIRS_H

#include "analyzer/fields/field_keys.h"
#include "analyzer/spans/open_begins.h"

#define PAIRS_MAX 16

/* The end comes first, so that an event that is both ends one span and then begins the next. */
enum pair_side {
	PAIR_END,
	PAIR_BEGIN,
	PAIR_SIDES
};

struct pair {
	struct user_event *events[PAIR_SIDES];
	char *fields; /* as typed; NULL if it nests on a task instead */
	size_t field_count;
	unsigned int places[PAIR_SIDES][MATCHED_FIELDS_MAX];
};

struct pairs {
	struct pair *at;
	size_t count, capacity;
};

extern const struct option_set pair_options;

static inline const struct pairs *settings_pairs(const struct settings *settings)
{
	return settings_options(settings, &pair_options);
}

/* For an analysis's `use_field`. */
struct error *pairs_use_field(struct settings *settings, const struct field_use *use) MUST_CHECK;

/* The state of the handler of one event of a pair. */
struct pair_event {
	void *owner;
	const struct pair *pair;
	uint8_t index; /* of the pair */
	enum pair_side side;
	const char *name; /* of its spans */
	key_mask fields_met; /* the keys whose fields it has had */
	struct field_source source;
};

struct pair_events {
	struct pair_event at[PAIRS_MAX * PAIR_SIDES];
};

/* Each handler gets a member of the struct pair_events that lies at OFFSET in the state. */
void pairs_subscribe(const struct settings *settings, event_handler *on_event, size_t offset,
		     struct subscribed_events *events);
void pair_events_init(struct pair_events *events, const struct context *context, void *owner);
/* Warns of events that the recording lacks, and refuses a field that no pair has. */
void pair_events_finish(const struct pair_events *events, const struct context *context);

/* Takes in EVENT, and returns true once its record is complete. */
bool pair_event_take(struct pair_event *side, const struct event *event);
struct span_id pair_event_id(const struct pair_event *side);
/* The thread whose id is among the matched fields, or PID_UNKNOWN. */
int32_t pair_event_thread(const struct pair_event *side, const struct event *event);

bool pairs_are_recorded(const struct settings *settings, const struct recording *recording);
/* Whether a pair begins or ends with the event NAME. */
bool pairs_name_event(const struct settings *settings, const char *name);

#endif
