#include "analyzer/tally/field_columns.h"

struct field_columns *field_columns_create(const struct analysis *analysis,
					   struct settings *settings)
{
	struct analysis adapted = *analysis;

	if (!settings || !analysis->adapt || !analysis->adapt(&adapted, settings))
		return NULL;

	struct field_columns *columns = NEW(struct field_columns);

	for (size_t i = 0; adapted.keys[i].name; i++)
		columns->keys[i] = adapted.keys[i];
	for (size_t i = 0; adapted.measures[i].name; i++)
		columns->measures[i] = adapted.measures[i];
	adapted.keys = columns->keys;
	adapted.measures = columns->measures;
	adapted.field_uses = columns->uses;
	columns->analysis = adapted;
	columns->settings = settings;
	return columns;
}

void field_columns_destroy(struct field_columns *columns)
{
	for (size_t i = 0; i < columns->analysis.field_use_count; i++)
		field_use_deinit(&columns->uses[i]);
	free(columns);
}

static struct error *add_use(struct field_columns *columns, const char *typed, bool is_measure,
			     unsigned int index)
{
	struct field_use *use = &columns->uses[columns->analysis.field_use_count++];

	TRY(field_use_parse(typed, use));
	use->index = index;
	use->is_measure = is_measure;
	use->needs_number |= is_measure;
	if (is_measure && use->modifier)
		return error_new("'%s' has a modifier, and only keys take those", typed);
	return columns->analysis.use_field(columns->settings, use);
}

static const char *last_name(const struct field_columns *columns)
{
	return columns->uses[columns->analysis.field_use_count - 1].typed;
}

struct error *field_columns_add_key(struct field_columns *columns, const char *typed)
{
	unsigned int index = 0;

	while (columns->keys[index].name)
		index++;
	if (index == ALL_KEYS_MAX)
		return error_new("the limit is %d keys, those of the table included", ALL_KEYS_MAX);
	TRY(add_use(columns, typed, false, index));
	columns->keys[index] = (struct key){ last_name(columns), KEY_FIELD, .is_costly = true };
	return NULL;
}

struct error *field_columns_add_measure(struct field_columns *columns, const char *typed)
{
	unsigned int index = 0, fields = 0;

	for (; columns->measures[index].name; index++)
		fields += columns->measures[index].type == MEASURE_SAMPLE;
	if (index == MEASURES_MAX)
		return error_new("the limit is the values of %u fields", fields);
	TRY(add_use(columns, typed, true, index));
	columns->measures[index] = (struct measure){ last_name(columns), MEASURE_SAMPLE };
	return NULL;
}

struct error *field_columns_need_number(struct field_columns *columns, unsigned int key)
{
	for (size_t i = 0; i < columns->analysis.field_use_count; i++) {
		struct field_use *use = &columns->uses[i];

		if (use->is_measure || use->index != key)
			continue;
		if (field_use_is_text(use))
			return error_new("%s is text; compare the number, without the modifier",
					 use->typed);
		use->needs_number = true;
	}
	return NULL;
}
