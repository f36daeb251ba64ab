/*
 * A kernel event is declared once, by its system, its name and the fields that we use. Each reader
 * binds those names to its own format, and fills in a struct of the declarer's choosing:
 *
 *	struct irq_entry { int32_t irq; const char *name; };
 *
 *	static const struct tracepoint irq_entry = {
 *		"irq", "irq_handler_entry",
 *		FIELDS(FIELD(irq_entry, irq, FIELD_INT), FIELD(irq_entry, name, FIELD_TEXT)),
 *	};
 */
#ifndef FORMATS_EVENTS_TRACEPOINT_H
#define FORMATS_EVENTS_TRACEPOINT_H

#include "formats/events/event.h"
#include "util/bytes.h"
#include "util/error.h"

/* A number goes into an integer of any size, and all text into a `const char *`. */
enum field_type {
	FIELD_INT,
	FIELD_UNSIGNED,
	FIELD_CPU, /* a record with CPUS_MAX or more here is damaged */
	FIELD_ADDRESS, /* a number that text prints in hex, with or without "0x" */
	FIELD_TEXT,
	/* A task's name. It may hold anything, so also declare the field that text prints next. */
	FIELD_COMM,
	FIELD_FUNCTION, /* an address, given as its function's name, or else as "0x..." */
	FIELD_VARIABLE, /* an address, given as "symbol+0x8" if it is in kernel data, else NULL */
	FIELD_UUID, /* 16 bytes, given as the kernel prints them; NULL if garbled */
	FIELD_TASK_STATE, /* sched_switch's prev_state, given as an enum switch_state */
	FIELD_ANY, /* a field_value. If one field is of this type, all are; see struct any_fields.
		    */
};

/* What a FIELD_ANY gives. */
enum field_form {
	AS_STORED,
	AS_SYMBOL, /* the function that an address lies in */
	AS_NAME, /* the constant or the flags that a number stands for, and else the number */
	/* These two are about the record, and go by no field's name. */
	AS_EVENT_NAME,
	AS_LISTING, /* a line "NAME\tTYPE" for each field that it has */
};

#define ANY_FIELDS_MAX (EVENT_FIELDS_SIZE / sizeof(uint64_t))

/* They lie in the order of their declarations. */
struct any_fields {
	uint64_t values[ANY_FIELDS_MAX];
};

struct field_declaration {
	const char *name; /* as in the event's format; NULL ends a list */
	enum field_type type;
	uint8_t offset, size; /* of its member */
	const char *text_name; /* may be NULL: what text calls it, if that differs */
	bool is_optional; /* only some kernels have it */
	bool is_unnamed; /* text prints only its value, as the next word */
	enum field_form form;
	/* May be NULL: a field of another event, whose values are compared with this one's. */
	const struct field_declaration *matched_with;
	int64_t if_absent; /* the value of an optional field that is missing */
};

/* The field NAME, kept in MEMBER of `struct TAG`. Designated initializers may follow. */
#define FIELD_IN(tag, member, name, type, ...)                                                  \
	{                                                                                       \
		(name), (type),                                                                 \
			offsetof(struct tag, member) +                                          \
				0 * sizeof(char[sizeof(struct tag) <= EVENT_FIELDS_SIZE ? 1     \
											: -1]), \
			sizeof(((struct tag *)0)->member), __VA_ARGS__                          \
	}
/* A field that is kept in the member of its own name. */
#define FIELD(tag, member, type, ...) FIELD_IN(tag, member, #member, type, __VA_ARGS__)
#define OPTIONAL(value) .is_optional = true, .if_absent = (value)
/* List them in the order in which text prints them. */
#define FIELDS(...) ((const struct field_declaration[]){ __VA_ARGS__, { NULL } })
#define NO_FIELDS ((const struct field_declaration[]){ { NULL } })
#define DECLARED_FIELDS_MAX 10

enum tracepoint_trait {
	/* Only some kernels have it, so its absence is not worth a word. */
	TRACEPOINT_RARE = 1,
	/*
	 * It makes sense only if it was recorded whichever task was running. A perf recording of a
	 * few tasks sees them leave a CPU but not get one, and their requests start but not end.
	 */
	TRACEPOINT_SYSTEM_WIDE = 2,
	/* The user named it, so a field that it lacks is a mistake to report, and no damage. */
	TRACEPOINT_FROM_USER = 4,
	/* It stands for probes that a recorder has set up, and its name is a pattern for theirs. */
	TRACEPOINT_PROBES = 8,
};

struct tracepoint {
	const char *system; /* NULL matches any */
	const char *name;
	const struct field_declaration *fields; /* NULL if no record of the kernel's gives it */
	unsigned int traits;
};

/* The events that readers make themselves, by type. Their names are for messages. */
extern const struct tracepoint reader_events[READER_EVENTS];
#define GAPS (&reader_events[EVENT_GAP])
#define ALL_RECORDS (&reader_events[EVENT_RECORD])
#define SPAN_MARKERS (&reader_events[EVENT_SPAN_MARKER])
#define STACKS (&reader_events[EVENT_STACK])
#define CPU_SAMPLES (&reader_events[EVENT_CPU_SAMPLE])
#define COUNTER_MARKERS (&reader_events[EVENT_COUNTER_MARKER])
#define FREQUENCY_MARKERS (&reader_events[EVENT_FREQUENCY_MARKER])

/* The system of the probes that our recorders set up. */
#define PROBE_SYSTEM "ftally"

/* Whether its fields are of the type FIELD_ANY. */
static inline bool tracepoint_is_untyped(const struct tracepoint *tracepoint)
{
	return tracepoint->traits & (TRACEPOINT_FROM_USER | TRACEPOINT_PROBES);
}

/* "SYSTEM:NAME", or only its name if it has no system. The caller frees it. */
char *tracepoint_full_name(const struct tracepoint *tracepoint);
/* Whether a recorder can switch it on. Tracers write the events of the system "ftrace". */
bool tracepoint_can_be_enabled(const struct tracepoint *tracepoint);
/* NULL if it declares none of that name. */
const struct field_declaration *tracepoint_field(const struct tracepoint *tracepoint,
						 const char *name);
/* Whether the event NAME carries a marker's text. SYSTEM is NULL where the file does not say. */
bool event_is_marker(const char *system, const char *name);

/* The tracepoints to look for in a recording. An event's type is its place here. */
struct tracepoints {
	const struct tracepoint *at[TYPES_MAX - 1];
	unsigned int count;
};

/* The type of a tracepoint that is not listed. No event has it. */
#define TYPE_UNLISTED (TYPES_MAX - 1)

/* Starts the list with the readers' own events. */
void tracepoints_init(struct tracepoints *list);
/* Adds TRACEPOINT, which must outlive the list, unless it is there. */
struct error *tracepoints_add(struct tracepoints *list,
			      const struct tracepoint *tracepoint) MUST_CHECK;
unsigned int tracepoints_type(const struct tracepoints *list, const struct tracepoint *tracepoint);
/* The types that a record of the event NAME gives. SYSTEM is NULL where the file does not say. */
struct type_set tracepoints_named(const struct tracepoints *list, const char *system,
				  const char *name);
struct type_set tracepoints_with_trait(const struct tracepoints *list, unsigned int trait);

/* Stores VALUE, a number or the address of a name, in the member for FIELD. */
static inline void field_store(struct event *event, const struct field_declaration *field,
			       uint64_t value)
{
	unsigned char *member = event->fields + field->offset;

	if (field->size == 8)
		memcpy(member, &value, 8);
	else if (field->size == 4)
		memcpy(member, &(uint32_t){ value }, 4);
	else if (field->size == 2)
		memcpy(member, &(uint16_t){ value }, 2);
	else
		*member = value;
}

/* The inverse of field_store(). */
static inline uint64_t field_load(const struct event *event, const struct field_declaration *field)
{
	uint64_t value =
		load_unsigned(event->fields + field->offset, field->size, HOST_IS_BIG_ENDIAN);

	return field->type == FIELD_INT ? sign_extend(value, field->size) : value;
}

#endif
