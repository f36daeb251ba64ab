/* The tables with a row for every bucket and a column for every group. */
#include "analyzer/tally/rows.h"

#include "util/text.h"

#define WIDE_COLUMNS_MAX 100000
#define WIDE_CELLS_MAX 1000000000

static bool shows_anything(const struct tally *tally, const struct group_cursor *group)
{
	struct cell values[VALUES_MAX];

	for (const int64_t *cell = group->cell; cell < group->end; cell += tally->layout.words) {
		if (row_set_values(values, tally, cell, 1))
			return true;
	}
	return false;
}

/* Both lists are in key order. Traces have pools of names of their own, so text is compared. */
static struct group_list merge_columns(const struct tally *tally, const struct group_list *columns)
{
	SCOPED(free) struct group_list groups = groups_in_order(tally);
	struct group_list merged = { 0 };
	size_t next = 0;

	VECTOR_EACH(group, &groups) {
		int order = 1;

		if (!shows_anything(tally, group))
			continue;
		while (next < columns->count &&
		       (order = keys_compare(tally->query, columns->at[next].keys, group->keys)) <
			       0)
			*VECTOR_PUSH(&merged) = columns->at[next++];
		if (order)
			*VECTOR_PUSH(&merged) = *group;
	}
	while (next < columns->count)
		*VECTOR_PUSH(&merged) = columns->at[next++];
	return merged;
}

/* For each of COLUMNS, the tally's group with those keys, or one with no cells. */
static struct group_cursor *groups_for(const struct tally *tally, const struct group_list *columns)
{
	SCOPED(free) struct group_list groups = groups_in_order(tally);
	struct group_cursor *found = xcalloc(columns->count, sizeof(*found));

	for (size_t i = 0, next = 0; i < columns->count; i++) {
		int order = 1;

		while (next < groups.count &&
		       (order = keys_compare(tally->query, groups.at[next].keys,
					     columns->at[i].keys)) < 0)
			next++;
		if (!order)
			found[i] = groups.at[next];
	}
	return found;
}

/* BUCKET is past that of the call before. */
static void set_groups(struct cell *cells, const struct tally *tally, struct group_cursor *groups,
		       size_t count, int64_t bucket, int64_t length)
{
	for (struct group_cursor *group = groups; group < groups + count; group++) {
		bool has_cell = group->cell != group->end && *group->cell == bucket;

		row_set_values(cells, tally, has_cell ? group->cell : NULL, length);
		cells += tally->query->value_count;
		if (has_cell)
			group->cell += tally->layout.words;
	}
}

struct headings {
	struct names *names;
	struct map uses; /* of each name */
};

static void headings_scope_end(struct headings *headings)
{
	names_destroy(headings->names);
	map_deinit(&headings->uses);
}

/* A task may be called "unknown" or "lost_ns", and no two columns may share a name. */
static const char *claim_heading(struct headings *headings, struct text *text)
{
	for (;;) {
		const char *name = names_intern(headings->names, text->at, text->count);
		size_t uses = ++*(size_t *)map_insert(&headings->uses, MAP_KEY((uintptr_t)name));

		if (uses == 1 || !name)
			return name ?: "";
		text_printf(text, "#%zu", uses);
	}
}

static void reserve_headings(struct headings *headings, const struct row *row)
{
	static const char *const suffixes[] = { "", "_ns", "_us", "_ms", "_s" };
	SCOPED(free) struct text text = { 0 };

	VECTOR_EACH(column, &row->columns) {
		for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
			text.count = 0;
			text_printf(&text, "%s%s", column->name, suffixes[i]);
			claim_heading(headings, &text);
		}
	}
}

static void add_group_columns(struct row *row, const struct query *query, const key_value *keys,
			      struct headings *headings)
{
	SCOPED(free) struct text text = { 0 };

	for (size_t i = 0; i < query->key_count; i++) {
		struct cell cell = key_cell(shown_key(query, i), keys[i]);
		char digits[NUMBER_ROOM + 1];

		if (cell.is_number)
			key_put_digits(digits, shown_key(query, i), keys[i]);
		text_printf(&text, "%s%s", i ? "/" : "", cell.is_number ? digits : cell.text ?: "unknown");
	}

	const char *name = query->key_count ? claim_heading(headings, &text) : NULL;

	for (const struct value *value = query->values; value < query->values + query->value_count;
	     value++) {
		if (!name) {
			row_add_column(row, value->name, value->type, false);
		} else if (query->value_count == 1) {
			row_add_column(row, name, value->type, true);
		} else {
			text.count = 0;
			text_printf(&text, "%s:%s", name, value->name);
			row_add_column(row, claim_heading(headings, &text), value->type, false);
		}
	}
}

static struct error *find_columns(struct tally *const *tallies, size_t count,
				  struct group_list *columns)
{
	const struct query *query = tallies[0]->query;
	int64_t rows = 0;

	/* With no keys there is one group, whether or not anything fell into it. */
	if (!query->key_count)
		VECTOR_REACH(columns, 0);
	for (size_t i = 0; i < count; i++) {
		SCOPED(free) struct group_list before = *columns;

		*columns = merge_columns(tallies[i], &before);
		rows += last_bucket(tallies[i]) - first_bucket(tallies[i]) + 1;

		int64_t width = (int64_t)(columns->count * query->value_count);

		if (width > WIDE_COLUMNS_MAX || rows * width > WIDE_CELLS_MAX)
			return error_new(
				"the wide table passes the limit of %d columns or %d million cells; "
				"use fewer keys, --where, or a longer --interval",
				WIDE_COLUMNS_MAX, WIDE_CELLS_MAX / 1000000);
	}
	return NULL;
}

struct error *view_wide(struct tally *const *tallies, const char *const *traces, size_t count,
			struct row *row)
{
	SCOPED(free) struct group_list columns = { 0 };
	SCOPED(headings) struct headings headings = { names_create() };

	map_init(&headings.uses, 1, sizeof(size_t));
	TRY(find_columns(tallies, count, &columns));
	row_add_bucket_columns(row);
	reserve_headings(&headings, row);
	VECTOR_EACH(column, &columns)
		add_group_columns(row, tallies[0]->query, column->keys, &headings);
	row_begin(row);
	for (size_t i = 0; i < count; i++) {
		const struct tally *tally = tallies[i];
		SCOPED(free) struct group_cursor *groups = groups_for(tally, &columns);

		row_set_trace(row, traces ? traces[i] : NULL);
		for (int64_t bucket = first_bucket(tally);
		     bucket <= last_bucket(tally) && !row->stopped; bucket++) {
			set_groups(row->cells + BUCKET_COLUMNS, tally, groups, columns.count,
				   bucket, row_set_bucket(row, tally, bucket));
			row_send(row);
		}
	}
	return NULL;
}

static void send_classic(struct row *row, const struct tally *tally, const char *const *choices)
{
	SCOPED(free) struct group_list groups = { 0 };
	int64_t first = INT64_MAX, last = INT64_MIN;

	for (; *choices; choices++) {
		const struct group *group = map_find(&tally->groups, MAP_KEY(key_text(*choices)));
		struct group_cursor *cursor = VECTOR_REACH(&groups, groups.count);

		if (!group)
			continue;
		cursor->cell = group->series.words;
		cursor->end = series_cell(&group->series, &tally->layout, group->series.count);
		first = MIN(first, *cursor->cell);
		last = MAX(last, *(cursor->end - tally->layout.words));
	}
	for (int64_t bucket = first; bucket <= last && !row->stopped; bucket++) {
		row->cells[0] = cell_number((bucket - first) * tally->interval);
		set_groups(row->cells + 1, tally, groups.at, groups.count, bucket, tally->interval);
		row_send(row);
	}
}

/*
 * The classic table is always in nanoseconds. Its columns are declared as counts, so that --unit
 * does not change them.
 */
void view_classic(struct tally *const *tallies, const char *const *traces, size_t count,
		  struct row *row)
{
	const char *const *choices = shown_key(tallies[0]->query, 0)->choices;

	row_add_column(row, "timestamp", COLUMN_COUNT, false);
	for (const char *const *choice = choices; *choice; choice++)
		row_add_column(row, *choice, COLUMN_COUNT, false);
	row_begin(row);
	for (size_t i = 0; i < count; i++) {
		row_set_trace(row, traces ? traces[i] : NULL);
		send_classic(row, tallies[i], choices);
	}
}
