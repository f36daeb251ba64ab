/*
 * Reads an event's fields from the body of its line. Most events print them as NAME=VALUE, which
 * named_fields.c reads by their declaration. The others have a parser for each way in which the
 * kernel and the tools print them.
 */
#ifndef FORMATS_INPUT_TEXT_BODY_H
#define FORMATS_INPUT_TEXT_BODY_H

#include "formats/events/tracepoint.h"
#include "formats/input/text/scan.h"

struct bodies;
struct symbols;

/* Fills in the fields of EVENT, whose type is set. False if BODY is broken, or lacks one. */
typedef bool body_parser(struct bodies *bodies, struct scan body, struct event *event);

/* One thread's working memory. */
struct bodies {
	struct name_cache *names;
	const struct tracepoints *tracepoints;
	body_parser *parsers[TYPES_MAX]; /* by type */
	/* For an untyped tracepoint: the type of one of our own for the same event, or 0. */
	uint8_t declared_like[TYPES_MAX];
	const char *event_name; /* of the line at hand */
	const char *fs; /* the last UUID met */
	const struct symbols *given_symbols; /* may be NULL */
	/* As in struct text_pass. */
	bool is_field_survey;
	const uint8_t *hex_fields;
};

/* What a printed value shows about its field. Bare digits are those with no sign, "0x" or unit. */
enum field_looks {
	LOOKS_PRESENT = 1 << 0,
	LOOKS_NAMED = 1 << 1, /* a name, or a number with its name */
	LOOKS_NOT_HEX = 1 << 2, /* anything but bare digits */
	LOOKS_LETTERED = 1 << 3, /* bare digits, some of them from a to f */
	LOOKS_DIGIT_FIRST = 1 << 4, /* bare digits, the first from 0 to 9 and none a capital */
	LOOKS_PADDED = 1 << 5, /* bare digits with a leading zero */
	LOOKS_ADDRESS = 1 << 6, /* 8 or 16 bare digits, lettered or padded */
	LOOKS_AMBIGUOUS = 1 << 7, /* bare decimal digits that would be another number in hex */
};

void bodies_init(struct bodies *bodies, struct name_cache *names,
		 const struct tracepoints *tracepoints);

static inline bool body_parse(struct bodies *bodies, struct scan body, struct event *event)
{
	scan_blanks(&body);
	/* The raw fields follow where trace-cmd or perf could not follow an event's own format. */
	scan_skip(&body, "[FAILED TO PARSE] ");
	return bodies->parsers[event->type](bodies, body, event);
}

/* The text of a record of the marker event NAME. False if BODY has only its text's address. */
bool body_marker(const char *name, struct scan *body);

/* The rest are parts of body_parse(). */

/*
 * A function's bare name, from the value of a field. An address is looked up in the given symbols,
 * and stays "0x..." if they lack it.
 */
const char *body_function(struct bodies *bodies, struct scan value);

static inline const struct tracepoint *body_tracepoint(const struct bodies *bodies,
						       const struct event *event)
{
	return bodies->tracepoints->at[event->type];
}

body_parser parse_named_fields, parse_user_fields, parse_switch, parse_wakeup, parse_function_call;
body_parser parse_system_call, parse_work_item, parse_suspend_step, parse_cokernel_switch;

/* Whether a glance at the BODY of a sched_switch shows that its task lives on. */
bool switch_is_plainly_not_last(struct scan body);

#endif
