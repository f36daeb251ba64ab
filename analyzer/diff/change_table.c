#include "analyzer/diff/change_table.h"

#include "analyzer/diff/main_part.h"

struct error *change_keys_parse(const char *text, struct change_keys *ret)
{
	SCOPED(free) char *copy = xstrdup(text);

	*ret = (struct change_keys){ 0 };
	for (char *rest = copy; rest;) {
		char *name = strsep(&rest, ",");
		enum part_key key = 0;

		name += strspn(name, " ");
		while (key < PART_KEYS && !text_equal(name, part_keys[key].name))
			key++;
		if (key == PART_KEYS || key == PART_WAITED_FOR || key == PART_DETAIL)
			return error_new(
				"--by: '%s' is no key that stays the same from run to run; those are " CHANGE_KEYS,
				name);
		if (ret->mask & KEY_BIT(key))
			return error_new("--by: '%s' is given twice", name);
		ret->mask |= KEY_BIT(key);
		ret->at[ret->count++] = key;
	}
	return NULL;
}

struct change_row {
	const struct subject_change *subject;
	struct part_change part;
	size_t order;
};

static int largest_rise_first(const void *left, const void *right)
{
	const struct change_row *a = left, *b = right;

	return ORDER(b->part.change, a->part.change) ?: ORDER(a->order, b->order);
}

static struct cell cell_of(int64_t value)
{
	return value == NO_VALUE ? cell_text(NULL) : cell_number(value);
}

static bool write_row(const struct change_row *row, const struct change_keys *keys,
		      struct table_sink *sink)
{
	const struct subject_change *subject = row->subject;
	const struct part_change *part = &row->part;
	struct cell cells[PART_KEYS + 7] = { cell_text(subject->kind.name),
					     cell_text(subject->name) };
	struct cell *cell = cells + 2;

	for (size_t i = 0; i < keys->count; i++)
		*cell++ = cell_text(part->keys[keys->at[i]]);
	*cell++ = cell_of(part->means[SIDE_BASE]);
	*cell++ = cell_of(part->means[SIDE_NEW]);
	*cell++ = cell_of(subject_is_on_both_sides(subject) ? part->change : NO_VALUE);
	*cell++ = cell_of(subject->change ? share_of_change(subject, part->change, 100000)
					  : NO_VALUE);
	*cell = cell_text(part->verdict == VERDICT_UNTESTED ? NULL : verdict_name(part->verdict));
	return sink->row(sink, cells);
}

struct error *changes_write(const struct chosen_subjects *subjects, const struct change_keys *keys,
			    struct table_sink *sink)
{
	static const struct column values[] = { { "base", COLUMN_DURATION },
						{ "new", COLUMN_DURATION },
						{ "change", COLUMN_DURATION },
						{ "share_pct", COLUMN_PERCENT },
						{ "verdict", COLUMN_TEXT } };
	struct column columns[PART_KEYS + 7] = { { "table", COLUMN_TEXT },
						 { "subject", COLUMN_TEXT } };
	SCOPED(free) VECTOR(struct change_row) rows = { 0 };

	VECTOR_EACH(subject, subjects) {
		SCOPED(free) struct part_changes parts = { 0 };

		TRY(subject_split(*subject, keys->mask, &parts));
		VECTOR_EACH(part, &parts) {
			struct change_row row = { *subject, *part, rows.count };

			*VECTOR_PUSH(&rows) = row;
		}
	}
	VECTOR_SORT(&rows, largest_rise_first);
	for (size_t i = 0; i < keys->count; i++)
		columns[2 + i] = (struct column){ part_keys[keys->at[i]].name, COLUMN_TEXT };
	memcpy(columns + 2 + keys->count, values, sizeof(values));
	sink->begin(sink, columns, 2 + keys->count + COUNT_OF(values));
	for (size_t i = 0; i < rows.count && write_row(&rows.at[i], keys, sink);)
		i++;
	return NULL;
}
