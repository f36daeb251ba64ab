/* In the child: the fields of each class of event that ftrace could have had, and their values. */
#ifndef FORMATS_INPUT_CTF_CLASSES_H
#define FORMATS_INPUT_CTF_CLASSES_H

#include <babeltrace2/babeltrace.h>

#include "formats/input/ctf/protocol.h"

struct member_field {
	const char *name;
	uint64_t index; /* in its structure */
	enum value_kind kind;
	bool is_context;
};

struct event_class {
	const bt_event_class *class;
	VECTOR(struct member_field) fields;
};

/* The child exits without freeing it. */
struct event_classes {
	VECTOR(struct event_class) all;
	struct map places; /* from a bt_event_class to its place in `all` */
};

void event_classes_init(struct event_classes *classes, const bt_trace_class *trace);
/* These append to MESSAGE as protocol.h says. */
void event_classes_describe(const struct event_classes *classes, struct message *message);
void event_class_add_values(const struct event_class *class, const bt_event *event,
			    struct message *message);
/* Whether all its numbers are 0, and all its texts empty. */
bool event_is_blank(const struct event_class *class, const bt_event *event);
/* The value of an integer, an enumeration or a boolean. Anything else gives 0. */
uint64_t field_number(const bt_field *field);

#endif
