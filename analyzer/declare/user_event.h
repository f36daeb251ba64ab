/*
 * An event that the user names, with the fields that options and queries ask of it. One struct
 * event has room for only a few, so a record gives an event for each part of them, one after
 * another.
 */
#ifndef ANALYZER_DECLARE_USER_EVENT_H
#define ANALYZER_DECLARE_USER_EVENT_H

#include "analyzer/declare/field_use.h"
#include "analyzer/declare/subscription.h"
#include "formats/events/recording.h"

#define USER_PARTS_MAX 8
#define USER_FIELDS_MAX (USER_PARTS_MAX * ANY_FIELDS_MAX)

struct user_event {
	char *system, *name; /* the system may be NULL */
	size_t field_count;
	struct user_event_part {
		struct tracepoint tracepoint;
		struct field_declaration fields[ANY_FIELDS_MAX + 1];
	} parts[USER_PARTS_MAX];
};

/* TYPED is "NAME", "SYSTEM:NAME" or "SYSTEM/NAME". */
struct error *user_event_create(const char *typed, struct user_event **ret) MUST_CHECK;
/* Takes NULL too. */
void user_event_destroy(struct user_event *event);
DEFINE_SCOPED(user_event)

static inline const struct tracepoint *user_event_tracepoint(const struct user_event *event)
{
	return &event->parts[0].tracepoint;
}

/* Has EVENT deliver the field NAME. If it is optional and the event lacks it, it is VALUE_ABSENT.
 */
struct error *user_event_add_field(struct user_event *event, const char *name, enum field_form form,
				   bool is_optional) MUST_CHECK;
/* The form in which readers are to give the field that USE names. */
enum field_form field_use_form(const struct field_use *use);
/* Where among the `values` of a struct user_record a field is that has been added. */
unsigned int user_event_place(const struct user_event *event, const char *name,
			      enum field_form form);

/* Tells readers that the field at PLACE is compared with that of OTHER at OTHER_PLACE. */
void user_event_match(struct user_event *event, unsigned int place, const struct user_event *other,
		      unsigned int other_place);

/* Appends EVENT's parts. Their handler gets the part of the analysis's state at OFFSET. */
void user_event_subscribe(const struct user_event *event, event_handler *on_event, size_t offset,
			  struct subscribed_events *events);

/* Every event has these, and no reader is asked for them. */
enum {
	PLACE_OF_CPU = USER_FIELDS_MAX, /* common_cpu */
	PLACE_OF_PID, /* common_pid */
	USER_PLACES
};

/* The fields of the latest record of a user's event. */
struct user_record {
	unsigned int first_type, last_type;
	field_value values[USER_PLACES];
};

void user_record_init(struct user_record *record, const struct user_event *event,
		      const struct recording *recording);

/* Takes in one part. Returns true if that was the last, so that RECORD is complete. */
ALWAYS_INLINE bool user_record_take(struct user_record *record, const struct event *event)
{
	memcpy(&record->values[(size_t)(event->type - record->first_type) * ANY_FIELDS_MAX],
	       event->fields, sizeof(struct any_fields));
	record->values[PLACE_OF_CPU] = event->cpu == CPU_UNKNOWN ? VALUE_UNKNOWN : event->cpu;
	record->values[PLACE_OF_PID] = key_pid(event->pid);
	return event->type == record->last_type;
}

#endif
