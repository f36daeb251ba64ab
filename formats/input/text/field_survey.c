#include "formats/input/text/field_survey.h"

#include "formats/input/text/blocks.h"
#include "formats/input/text/body.h"

struct surveyed_field {
	const struct field_declaration *declared;
	unsigned int type, index;
	unsigned int looks; /* of all its values together */
};

struct survey {
	struct surveyed_field *at;
	size_t count, capacity;
};

static void list_fields(struct survey *survey, const struct text_pass *pass, struct type_set *types)
{
	TYPE_SET_EACH(type, &pass->request->wanted) {
		if (type >= pass->tracepoints->count ||
		    !(pass->tracepoints->at[type]->traits & TRACEPOINT_FROM_USER))
			continue;

		const struct field_declaration *fields = pass->tracepoints->at[type]->fields;

		for (unsigned int i = 0; fields[i].name; i++) {
			if (fields[i].form != AS_STORED && fields[i].form != AS_NAME)
				continue;
			*VECTOR_PUSH(survey) = (struct surveyed_field){ &fields[i], type, i };
			type_set_add(types, type);
		}
	}
}

/* Whether no further value can change how the fields are read. */
static bool is_settled(const struct survey *survey)
{
	VECTOR_EACH(field, survey) {
		if (!(field->looks & LOOKS_NOT_HEX) ||
		    (field->declared->form == AS_NAME && !(field->looks & LOOKS_NAMED)))
			return false;
	}
	return true;
}

static struct error *see_all(struct survey *survey, const struct text_pass *original,
			     struct type_set types)
{
	struct request request = *original->request;
	struct text_pass pass = *original;

	request.wanted = types;
	pass.request = &request;
	pass.is_field_survey = true;

	SCOPED(blocks) struct blocks *blocks = blocks_create(&pass);

	for (struct text_piece *piece; !is_settled(survey);) {
		TRY(blocks_next(blocks, &piece));
		if (!piece)
			break;
		VECTOR_EACH(event, &piece->batch) {
			const uint64_t *looks = EVENT_FIELDS(any_fields, event)->values;

			VECTOR_EACH(field, survey)
				field->looks |=
					field->type == event->type ? looks[field->index] : 0;
		}
	}
	return NULL;
}

/* Letters alone do not show it, since a device may be called "ad9361". */
static bool shows_hex(unsigned int looks)
{
	return looks & LOOKS_ADDRESS || (looks & LOOKS_LETTERED && looks & LOOKS_DIGIT_FIRST);
}

static bool is_hex(unsigned int looks)
{
	return shows_hex(looks) && !(looks & LOOKS_NOT_HEX);
}

/* The two sides of a pair would not match if only one of them were read as hex. */
static unsigned int looks_of_partners(const struct survey *survey,
				      const struct surveyed_field *field)
{
	unsigned int looks = 0;

	VECTOR_EACH(other, survey) {
		if (other->declared == field->declared->matched_with ||
		    other->declared->matched_with == field->declared)
			looks |= other->looks;
	}
	return looks;
}

static struct error *conclude(const struct survey *survey, const struct surveyed_field *field,
			      struct text_pass *pass, struct notes *warnings)
{
	const char *event = pass->tracepoints->at[field->type]->name, *name = field->declared->name;
	unsigned int looks = field->looks;
	bool reads_hex = is_hex(looks) || is_hex(looks | looks_of_partners(survey, field));
	bool has_names = looks & LOOKS_NAMED || (looks & LOOKS_LETTERED && !reads_hex);

	if (field->declared->form == AS_NAME && looks && !has_names)
		return error_new("%s.name: the text of %s has no names for that field", name,
				 event);
	if (reads_hex)
		pass->hex_fields[field->type] |= 1U << field->index;
	else if (looks & LOOKS_AMBIGUOUS && (shows_hex(looks) || looks & LOOKS_PADDED))
		notes_add(warnings,
			  "the field %s of %s is read as decimal, but may be hex or octal: %s; a "
			  "binary format such as trace.dat leaves no doubt",
			  name, event,
			  shows_hex(looks) ? "only some of its values look like hex"
					   : "it is printed with leading zeros");
	return NULL;
}

struct error *field_survey_run(struct text_pass *pass, struct notes *warnings)
{
	SCOPED(free) struct survey survey = { 0 };
	struct type_set types = { 0 };

	list_fields(&survey, pass, &types);
	if (survey.count)
		TRY(see_all(&survey, pass, types));
	VECTOR_EACH(field, &survey)
		TRY(conclude(&survey, field, pass, warnings));
	return NULL;
}
