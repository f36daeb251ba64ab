/* How LTTng and perf name and store the kernel's events, and what ftrace calls them. */
#ifndef FORMATS_INPUT_CTF_DIALECT_H
#define FORMATS_INPUT_CTF_DIALECT_H

#include "formats/input/binary/task_state.h"
#include "formats/input/ctf/protocol.h"

#define LTTNG_VERSION(major, minor, patch) (((major)*1000 + (minor)) * 1000 + (patch))

struct dialect {
	bool is_perf;
	uint64_t lttng_version;
	struct state_bits state_bits;
};

enum conversion {
	AS_IT_IS,
	FROM_LTTNG_PRIORITY,
	FROM_TASK_STATE,
	FROM_RWBS_BITS,
};

/* What a field may tell the reader itself, whether or not it is one of ftrace's. */
enum field_role {
	OWN_PID, /* of the task that logged the event */
	OWN_TGID,
	OWN_COMM,
	OWN_CPU, /* where a stream does not tell it */
	SAMPLE_PERIOD,
	TASK_PID, /* of a task that the event describes */
	TASK_TGID,
	TASK_COMM,
	PREV_PID, /* of a switch */
	PREV_COMM,
	NEXT_PID,
	NEXT_COMM,
	FIELD_ROLES
};

#define NO_FIELD (-1)

/* Its text is interned. */
struct ctf_field {
	const char *name; /* the trace's; then ftrace's, or NULL if that has no such field */
	enum value_kind kind; /* as the child sends it */
	bool is_context;
	enum conversion conversion;
};

struct ctf_event {
	uint64_t stream_class;
	const char *system, *name; /* the trace's name; then ftrace's */
	VECTOR(struct ctf_field) fields;
	bool is_compat; /* a system call of a 32-bit program on a 64-bit kernel */
	bool is_side_band; /* perf's own note, and no record of the kernel's */
	int roles[FIELD_ROLES]; /* each a place in `fields`, or NO_FIELD */
};

/* RELEASE is the kernel's, or NULL. */
struct dialect dialect_of(bool is_perf, uint64_t lttng_version, const char *release);
/* Gives EVENT and its fields ftrace's names, their conversions and their roles. */
void dialect_translate(const struct dialect *dialect, struct ctf_event *event, struct names *names);
/* What FIELD's values are once they are converted. */
enum value_kind converted_kind(const struct ctf_field *field);

/* Room for the text that a conversion makes. */
struct converted_text {
	char at[16];
};

struct field_value dialect_convert(const struct dialect *dialect, const struct ctf_field *field,
				   struct field_value value, struct converted_text *text);

#endif
