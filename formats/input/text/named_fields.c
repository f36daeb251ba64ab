/* Reads the fields that a line prints as NAME=VALUE or as "NAME: VALUE", by their declarations. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/input/binary/symbols.h"
#include "formats/input/text/body.h"
#include "formats/input/text/body_values.h"
#include "util/uuid.h"

static bool starts_name(const char *at, const char *start)
{
	return at == start || is_blank(at[-1]) || at[-1] == '(' || at[-1] == '[' || at[-1] == ',';
}

/* If BODY starts with NAME and its sign, moves it to the value. */
static bool skip_name(struct scan *body, const char *name)
{
	struct scan rest = *body;

	if (!name || !scan_skip(&rest, name) || !(scan_skip(&rest, "=") || scan_skip(&rest, ": ")))
		return false;
	*body = rest;
	return true;
}

/* Moves BODY to the value of FIELD, and returns where its name starts; NULL if it is not there. */
static const char *find_field(struct scan *body, const struct field_declaration *field)
{
	for (const char *at = body->at; at < body->end; at++) {
		struct scan rest = { at, body->end };

		if (starts_name(at, body->at) &&
		    (skip_name(&rest, field->name) || skip_name(&rest, field->text_name))) {
			*body = rest;
			return at;
		}
	}
	return NULL;
}

/*
 * Whether SKIPPED, which lies before a field, can be fields that we do not use. If it cannot, the
 * line has lost its middle, or other output ran into it, and the field may be another line's.
 */
static bool is_other_fields(struct scan skipped)
{
	while (scan_blanks(&skipped) || scan_skip(&skipped, ",") || scan_skip(&skipped, ")") ||
	       scan_skip(&skipped, "]"))
		;

	struct scan word = scan_word(&skipped);

	return scan_left(&word) <= 1 || scan_holds(word, "=") || scan_back(&word, ":");
}

/* Text runs up to the next word that has an equals sign. */
static struct scan take_text(struct scan *body)
{
	struct scan value = scan_word(body);

	for (struct scan rest = *body; scan_blanks(&rest); *body = rest) {
		struct scan word = scan_word(&rest);

		if (scan_holds(word, "="))
			break;
		value.end = word.end;
	}
	return value;
}

static bool take_comm_before(struct scan *body, const char *next, struct scan *ret)
{
	char key[64];

	if (!next)
		return false;
	snprintf(key, sizeof(key), " %s=", next);
	return body_take_comm(body, key, ret);
}

/* Only the field that is declared after it shows for sure where a task's name ends. */
static struct scan take_comm(struct scan *body, const struct field_declaration *next)
{
	struct scan comm;

	if (take_comm_before(body, next->name, &comm) ||
	    take_comm_before(body, next->text_name, &comm))
		return comm;
	return take_text(body);
}

static bool ends_number(const struct scan *body)
{
	return scan_at_word_end(body) || *body->at == ',' || *body->at == ')' || *body->at == ']';
}

static bool take_number(struct scan *body, const struct field_declaration *field, uint64_t *ret)
{
	uint64_t most = field->size < 8 ? (1ULL << 8 * field->size) - 1 : UINT64_MAX;

	scan_blanks(body);
	/* Some tools print a field with a sign and some without, so either range will do. */
	return scan_number(body, ret) && (ends_number(body) || scan_skip(body, "Khz")) &&
	       (*ret <= most || -*ret <= most / 2 + 1) &&
	       (field->type != FIELD_CPU || *ret < CPUS_MAX);
}

static bool take_address(struct scan *body, uint64_t *ret)
{
	/* The kernel prints "(null)", or "(____ptrval____)" while it cannot hash pointers yet. */
	if (scan_starts(body, "(")) {
		scan_word(body);
		*ret = 0;
		return true;
	}
	return scan_address(body, ret) && ends_number(body);
}

static const char *function_at(struct bodies *bodies, uint64_t address)
{
	const struct symbol *symbol =
		bodies->given_symbols ? symbols_find(bodies->given_symbols, address) : NULL;
	char hex[sizeof("0x") + 16];

	snprintf(hex, sizeof(hex), "0x%" PRIx64, address);

	const char *name = symbol ? symbol->text : hex;

	return name_cache_intern(bodies->names, name, strlen(name));
}

const char *body_function(struct bodies *bodies, struct scan value)
{
	struct scan name = scan_word(&value);
	uint64_t address;

	/* The kernel prints "name+0x0/0x40 [module]", and trace-cmd's plugins "name/0x0". */
	name.end = memchr(name.at, '+', scan_left(&name)) ?: name.end;
	name.end = memchr(name.at, '/', scan_left(&name)) ?: name.end;

	struct scan number = name;

	/* A name can be spelled with hex digits alone, but none is as long as an address. */
	if (scan_left(&name) >= 8 && scan_hex(&number, &address) && !scan_left(&number))
		return function_at(bodies, address);
	return scan_intern(bodies->names, name);
}

/* BODY is at the value. OPENER is the character before the field's name. */
static bool take_value(struct bodies *bodies, struct scan *body, char opener,
		       const struct field_declaration *field, uint64_t *ret)
{
	struct name_cache *names = bodies->names;
	struct scan text;

	switch (field->type) {
	case FIELD_ADDRESS:
		return take_address(body, ret);
	case FIELD_VARIABLE:
		/* Text has no symbols to look an address up in. */
		*ret = 0;
		return true;
	case FIELD_COMM:
		*ret = (uintptr_t)body_comm(names, take_comm(body, field + 1));
		return true;
	case FIELD_FUNCTION:
		*ret = (uintptr_t)body_function(bodies, take_text(body));
		return true;
	case FIELD_TEXT:
	case FIELD_UUID:
		text = take_text(body);
		if (opener == '[' || opener == '(')
			scan_back(&text, opener == '[' ? "]" : ")");
		*ret = (uintptr_t)scan_intern(names, text);
		return true;
	default:
		return take_number(body, field, ret);
	}
}

/* A name may mimic an optional field, so it is looked for only before the next field. */
static struct scan optional_range(struct scan rest, const struct field_declaration *field)
{
	struct scan later = rest;
	const char *next = field[1].name ? find_field(&later, field + 1) : NULL;

	return (struct scan){ rest.at, next ?: rest.end };
}

/* btrfs starts each event with its file system's UUID, and gives that no name. */
static bool take_leading_uuid(struct name_cache *names, struct scan *body, uint64_t *ret)
{
	struct scan rest = *body;
	uint8_t bytes[ARRAY_BYTES];

	scan_blanks(&rest);

	struct scan raw = rest, word = scan_word(&rest);

	if (scan_skip(&raw, "fsid=") && body_array(raw, bytes) && scan_find(&raw, "]")) {
		*ret = (uintptr_t)uuid_intern(names, bytes);
		*body = raw;
		return true;
	}
	if (!scan_back(&word, ":") || scan_left(&word) != UUID_LENGTH)
		return false;
	*ret = (uintptr_t)scan_intern(names, word);
	*body = rest;
	return true;
}

bool parse_named_fields(struct bodies *bodies, struct scan body, struct event *event)
{
	struct scan rest = body;

	for (const struct field_declaration *field = body_tracepoint(bodies, event)->fields;
	     field->name; field++) {
		uint64_t number = field->if_absent;

		if (field->type == FIELD_UUID && take_leading_uuid(bodies->names, &rest, &number)) {
			field_store(event, field, number);
			continue;
		}

		struct scan value = field->is_optional ? optional_range(rest, field) : rest;
		const char *name = find_field(&value, field);

		if (name && !is_other_fields((struct scan){ rest.at, name }))
			return false;
		/* Raw output has the order of the record, which may not be that of the kernel's
		 * text. */
		if (!name && !field->is_optional) {
			value = body;
			name = find_field(&value, field);
			if (!name && !field->is_unnamed)
				return false;
		}
		if (!name && field->is_unnamed) {
			scan_blanks(&rest);
			value = scan_word(&rest);
			if (!scan_left(&value) || !take_value(bodies, &value, ' ', field, &number))
				return false;
		}
		if (name) {
			value.end = body.end;
			if (!take_value(bodies, &value, name > body.at ? name[-1] : ' ', field,
					&number))
				return false;
			rest = value;
		}
		field_store(event, field, number);
	}
	return true;
}
