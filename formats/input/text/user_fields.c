/*
 * Reads fields of the type FIELD_ANY, which a line prints as NAME=VALUE or "NAME: VALUE". Text
 * states no types, so a value is a number only if all of it is one. All else stays as it is
 * printed. Which fields are hex with no "0x" is found beforehand, by field_survey.c.
 */
#include "formats/events/field_value.h"
#include "formats/input/text/body.h"

#define POINTER_DIGITS 16
#define LISTING_SIZE_MAX 8192

_Static_assert(ANY_FIELDS_MAX <= 8, "a byte of hex_fields has a bit for each field");

struct printed_field {
	struct scan name, value;
	bool has_colon, is_quoted, is_hex;
};

static bool is_name_letter(char c)
{
	return c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* A probe prints a string in quotes, and does not escape those inside it. */
static bool take_quoted(struct scan *body, struct scan *ret)
{
	struct scan rest = *body;

	if (!scan_skip(&rest, "\""))
		return false;
	ret->at = rest.at;
	do {
		if (!scan_find(&rest, "\""))
			return false;
	} while (!scan_at_word_end(&rest));
	ret->end = rest.at - 1;
	*body = rest;
	return true;
}

/* A value runs up to the next word with an equals sign, or to the comma or bracket that ends it. */
static struct scan value_at(struct scan body, bool is_bracketed)
{
	struct scan value = scan_word(&body);

	while (!scan_back(&value, ",")) {
		if ((is_bracketed || !scan_holds(value, "(")) && scan_back(&value, ")"))
			break;
		if (is_bracketed && scan_back(&value, "]"))
			break;
		scan_blanks(&body);

		struct scan word = scan_word(&body);

		if (!scan_left(&word) || scan_holds(word, "="))
			break;
		value.end = word.end;
	}
	return value;
}

/* Moves BODY, which begins at START, to the value of its next field, or past a quoted one. */
static bool next_field(struct scan *body, const char *start, struct printed_field *ret)
{
	while (body->at < body->end) {
		char before = body->at > start ? body->at[-1] : ' ';

		ret->name.at = body->at;
		while (body->at < body->end && is_name_letter(*body->at))
			body->at++;
		ret->name.end = body->at;
		if (!scan_left(&ret->name)) {
			body->at++;
			continue;
		}
		ret->has_colon = scan_starts(body, ": ");
		if (is_digit(*ret->name.at) || !strchr(" \t([,", before) ||
		    !(scan_skip(body, "=") || scan_skip(body, ": ")))
			continue;
		ret->is_quoted = take_quoted(body, &ret->value);
		return true;
	}
	return false;
}

/* BODY is as next_field() has left it. */
static void complete_field(struct printed_field *field, struct scan body, const char *start)
{
	struct scan padded = body;

	if (field->is_quoted)
		return;
	/* A number may be padded on the left, but the next field is no part of an empty value. */
	if (scan_blanks(&padded) && (body = padded, scan_holds(scan_word(&padded), "=")))
		body.end = body.at;
	field->value = value_at(body, field->name.at > start && strchr("([", field->name.at[-1]));
}

static bool find_printed(struct scan body, const char *name, struct printed_field *ret)
{
	for (const char *start = body.at; next_field(&body, start, ret);) {
		if (scan_is(&ret->name, name)) {
			complete_field(ret, body, start);
			return true;
		}
	}
	return false;
}

/* Whether REST, which follows digits, only comments on them: a unit, or a name in brackets. */
static bool only_comments(struct scan rest)
{
	static const char *const units[] = { "", "B", "KB", "kB", "ns", "us", "ms", "Hz", "kHz" };
	bool is_apart = scan_blanks(&rest);

	if (scan_starts(&rest, "(") || (is_apart && scan_starts(&rest, "[")))
		return true;

	struct scan word = scan_word(&rest);

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (scan_is(&word, units[i]) && !scan_left(&rest))
			return true;
	}
	/* Fields of the form "NAME: VALUE" follow. */
	return is_apart && scan_back(&word, ":");
}

/* The kernel prints a pointer without "0x". A decimal number of its width has no leading zero. */
static bool is_pointer(struct scan value)
{
	bool is_decimal = scan_left(&value) && *value.at != '0';

	if (scan_left(&value) != POINTER_DIGITS)
		return false;
	for (const char *at = value.at; at < value.end; at++) {
		if (!is_digit(*at) && (*at < 'a' || *at > 'f'))
			return false;
		is_decimal &= is_digit(*at);
	}
	return !is_decimal;
}

static bool is_always_text(const struct printed_field *field)
{
	struct scan name = field->name;

	return field->is_quoted || scan_back(&name, "comm");
}

/* The kernel prints these in hex, with or without "0x". */
static bool is_syscall_argument(const char *event, const struct printed_field *field)
{
	return field->has_colon && text_after(event, "sys_enter_");
}

/* Leaves in REST what follows the digits. */
static bool read_number(const char *event, const struct printed_field *field, struct scan *rest,
			struct int128 *ret)
{
	*rest = field->value;
	*ret = (struct int128){ 0 };
	if (is_always_text(field))
		return false;
	if (is_pointer(*rest) || is_syscall_argument(event, field))
		return scan_hex(rest, &ret->low) && !scan_left(rest);
	if (field->is_hex)
		return scan_hex(rest, &ret->low) && only_comments(*rest);
	if (scan_symbol_number(rest, &ret->low))
		return true;
	return int128_scan(&rest->at, rest->end, ret) && only_comments(*rest);
}

/*
 * A name may follow a number, as in "root=2(EXTENT_TREE)" or "vec=1 [action=TIMER]". If so, moves
 * REST to it and returns the bracket that ends it.
 */
static const char *name_end(struct scan *rest)
{
	if (scan_skip(rest, "("))
		return ")";
	return scan_skip(rest, " [action=") ? "]" : NULL;
}

static const char *name_after(struct name_cache *names, struct scan rest)
{
	const char *close = name_end(&rest);
	struct scan name = rest;

	if (!close || !scan_find(&rest, close))
		return NULL;
	name.end = rest.at - 1;
	return scan_is(&name, "-") ? NULL : scan_intern(names, name);
}

static field_value printed_value(struct bodies *bodies, struct scan body,
				 const struct printed_field *field, enum field_form form)
{
	struct name_cache *names = bodies->names;
	struct int128 number;
	struct scan rest;

	if (form == AS_SYMBOL)
		return value_of_text(body_function(bodies, field->value));
	if (read_number(bodies->event_name, field, &rest, &number)) {
		const char *name = form == AS_NAME
					   ? name_after(names, (struct scan){ rest.at, body.end })
					   : NULL;

		return name ? value_of_text(name) : value_of_number(names, number);
	}
	/* A probe could not read the string, and the record holds an empty one. */
	if (!field->is_quoted && scan_is(&field->value, "(fault)"))
		return VALUE_UNKNOWN;
	return value_of_text(scan_intern(names, field->value));
}

static unsigned int looks_of_digits(struct scan value)
{
	struct scan rest = value, decimal = value;
	uint64_t number, as_decimal;

	/* Such as "(null)", which stands in for a pointer. */
	if (!scan_left(&value) || scan_starts(&value, "("))
		return 0;
	if (!number_scan(&rest.at, rest.end, 16, &number) || !only_comments(rest) ||
	    (scan_left(&rest) && is_name_letter(*rest.at)))
		return LOOKS_NOT_HEX;

	size_t width = rest.at - value.at;
	unsigned int looks = is_digit(*value.at) ? LOOKS_DIGIT_FIRST : 0;

	/* A capital may be a unit, as in "45C" or "10dB". */
	for (const char *at = value.at; at < rest.at; at++) {
		if (*at >= 'A' && *at <= 'F')
			looks = 0;
	}
	if (!scan_decimal(&decimal, &as_decimal) || !only_comments(decimal))
		looks |= LOOKS_LETTERED;
	else if (decimal.at != rest.at) /* "64B" may be a number of bytes. */
		return 0;
	else if (as_decimal != number)
		looks |= LOOKS_AMBIGUOUS;
	if (width > 1 && *value.at == '0')
		looks |= LOOKS_PADDED;
	if (looks & (LOOKS_LETTERED | LOOKS_PADDED) &&
	    (width == POINTER_DIGITS || width == POINTER_DIGITS / 2))
		looks |= LOOKS_ADDRESS;
	return looks;
}

static unsigned int printed_looks(struct bodies *bodies, struct scan body,
				  const struct printed_field *field)
{
	unsigned int looks = is_always_text(field) || is_syscall_argument(bodies->event_name, field)
				     ? LOOKS_NOT_HEX
				     : looks_of_digits(field->value);
	struct int128 number;
	struct scan rest;

	if (!read_number(bodies->event_name, field, &rest, &number) && !(looks & LOOKS_LETTERED))
		return looks | LOOKS_PRESENT | LOOKS_NAMED;
	rest = (struct scan){ field->value.at, body.end };
	scan_skip(&rest, "-");
	scan_hex(&rest, &number.low);
	return looks | LOOKS_PRESENT | (name_end(&rest) ? LOOKS_NAMED : 0);
}

/* The parsers of our own declarations leave these out or change them. */
static bool is_kept_as_stored(const struct field_declaration *field)
{
	return !field->is_optional && field->type != FIELD_TASK_STATE &&
	       field->type != FIELD_VARIABLE;
}

/*
 * One of our own declarations of the event may have the field NAME. Its parser then knows more:
 * where text prints the field with no name, and what may only look like it.
 */
static bool declared_value(struct bodies *bodies, struct scan body, const struct event *origin,
			   const char *name, field_value *ret)
{
	struct event event = *origin;

	event.type = bodies->declared_like[origin->type];

	const struct field_declaration *field =
		event.type ? tracepoint_field(body_tracepoint(bodies, &event), name) : NULL;

	if (!field || !is_kept_as_stored(field) || !body_parse(bodies, body, &event))
		return false;

	uint64_t stored = field_load(&event, field);

	if (field->type == FIELD_INT)
		*ret = value_of_signed(bodies->names, (int64_t)stored);
	else if (field->type < FIELD_TEXT)
		*ret = value_of_unsigned(bodies->names, stored);
	else
		*ret = value_of_text((const char *)(uintptr_t)stored);
	return true;
}

static void list_field(struct text *listing, struct scan name, bool is_number)
{
	SCOPED(free) char *line = xasprintf("\n%.*s\t", (int)scan_left(&name), name.at);

	if (!strstr(listing->at, line))
		text_printf(listing, "%s%s\n", line + 1, is_number ? "number" : "text");
}

static field_value list_fields(struct bodies *bodies, struct scan body, const struct event *event)
{
	const struct tracepoint *like = bodies->tracepoints->at[bodies->declared_like[event->type]];
	SCOPED(free) struct text listing = { 0 };
	struct scan rest = body, after;
	struct printed_field field = { 0 };
	struct int128 number;
	field_value value;

	text_add(&listing, "\n", 1);
	for (const struct field_declaration *own = like->fields; own && own->name; own++) {
		if (declared_value(bodies, body, event, own->name, &value))
			list_field(&listing, (struct scan){ own->name, strchr(own->name, '\0') },
				   value_number(value, &number));
	}
	while (listing.count < LISTING_SIZE_MAX && next_field(&rest, body.at, &field)) {
		complete_field(&field, rest, body.at);
		list_field(&listing, field.name,
			   read_number(bodies->event_name, &field, &after, &number));
	}
	return value_of_text(name_cache_intern(bodies->names, listing.at + 1, listing.count - 1));
}

static bool read_field(struct bodies *bodies, struct scan body, const struct event *event,
		       size_t index, field_value *ret)
{
	const struct field_declaration *declared = &body_tracepoint(bodies, event)->fields[index];
	struct printed_field field = { .is_hex = bodies->hex_fields[event->type] >> index & 1 };

	if (declared->form >= AS_EVENT_NAME) {
		*ret = declared->form == AS_LISTING ? list_fields(bodies, body, event)
						    : value_of_text(bodies->event_name);
		return true;
	}
	/* Our own parsers keep no names or symbols that are printed with a number. */
	if (declared->form == AS_STORED && declared_value(bodies, body, event, declared->name, ret))
		return true;
	if (find_printed(body, declared->name, &field)) {
		*ret = printed_value(bodies, body, &field, declared->form);
		return true;
	}
	*ret = VALUE_ABSENT;
	return declared_value(bodies, body, event, declared->name, ret) || declared->is_optional;
}

/* Looks where read_field() does. Our own parsers know the base of what they read. */
static unsigned int field_looks(struct bodies *bodies, struct scan body, const struct event *event,
				const struct field_declaration *declared)
{
	struct printed_field field = { 0 };
	field_value value;
	bool is_declared = declared_value(bodies, body, event, declared->name, &value);

	if ((!is_declared || declared->form != AS_STORED) &&
	    find_printed(body, declared->name, &field))
		return printed_looks(bodies, body, &field);
	if (!is_declared)
		return 0;
	return LOOKS_PRESENT | LOOKS_NOT_HEX | (value_text(value) ? LOOKS_NAMED : 0);
}

bool parse_user_fields(struct bodies *bodies, struct scan body, struct event *event)
{
	const struct field_declaration *fields = body_tracepoint(bodies, event)->fields;
	field_value *values = EVENT_FIELDS_TO_SET(any_fields, event)->values;

	for (size_t i = 0; fields[i].name; i++) {
		if (bodies->is_field_survey)
			values[i] = field_looks(bodies, body, event, &fields[i]);
		else if (!read_field(bodies, body, event, i, &values[i]))
			return false;
	}
	return true;
}
