/* The tables with a row for every bucket and a column for every group. */
#include "analyzer/tally/rows.h"

#include "util/text.h"

#define WIDE_COLUMNS_MAX 100000
#define WIDE_CELLS_MAX 1000000000

/* The keys of each group that gets columns, in their order. Free `at`. */
struct column_groups {
	const key_value **at;
	size_t count, capacity;
};

/* In place of the rank of a group that this tally does not have. */
#define NO_RANK UINT32_MAX

static int64_t first_bucket(const struct tally *tally)
{
	return tally_bucket(tally, tally->window.start);
}

static int64_t last_bucket(const struct tally *tally)
{
	return tally_bucket(tally, MAX(tally->window.end - 1, tally->window.start));
}

/* Sets SHOWN, by rank, for each group that has a value other than zero in some bucket. */
static struct error *find_shown(const struct tally *tally, bool *shown)
{
	SCOPED(cell_merge) struct cell_merge *merge = tally_read(tally);
	struct cell values[VALUES_MAX];
	size_t left = tally->order.count;

	for (const struct merged_bucket *bucket; left && (bucket = cell_merge_next(merge));) {
		for (const uint32_t *rank = bucket->ranks; rank < bucket->ranks + bucket->count;
		     rank++) {
			if (!shown[*rank] &&
			    row_set_values(values, tally, merged_cell(bucket, *rank), 1)) {
				shown[*rank] = true;
				left--;
			}
		}
	}
	return cell_merge_error(merge);
}

/* Adds the tally's groups to COLUMNS. Traces have pools of names of their own, so text is compared.
 */
static struct error *merge_columns(const struct tally *tally, struct column_groups *columns)
{
	SCOPED(free) bool *shown = xcalloc(tally->order.count, sizeof(*shown));
	size_t next = 0;

	TRY(find_shown(tally, shown));

	SCOPED(free) struct column_groups before = *columns;

	*columns = (struct column_groups){ 0 };
	for (size_t rank = 0; rank < tally->order.count; rank++) {
		int order = 1;

		if (!shown[rank])
			continue;
		while (next < before.count && (order = keys_compare(tally->query, before.at[next],
								    tally_keys(tally, rank))) < 0)
			*VECTOR_PUSH(columns) = before.at[next++];
		if (order)
			*VECTOR_PUSH(columns) = tally_keys(tally, rank);
	}
	while (next < before.count)
		*VECTOR_PUSH(columns) = before.at[next++];
	return NULL;
}

/* For each of COLUMNS, the rank of the tally's group with those keys. */
static uint32_t *ranks_for(const struct tally *tally, const struct column_groups *columns)
{
	uint32_t *ranks = xcalloc(columns->count, sizeof(*ranks));

	for (size_t i = 0, next = 0; i < columns->count; i++) {
		int order = 1;

		while (next < tally->order.count &&
		       (order = keys_compare(tally->query, tally_keys(tally, next),
					     columns->at[i])) < 0)
			next++;
		ranks[i] = order ? NO_RANK : next;
	}
	return ranks;
}

/* BUCKET is NULL where nothing happened. */
static void set_groups(struct cell *cells, const struct tally *tally, const uint32_t *ranks,
		       size_t count, const struct merged_bucket *bucket, int64_t length)
{
	for (size_t i = 0; i < count; i++, cells += tally->query->value_count) {
		bool has_cell = bucket && ranks[i] != NO_RANK;

		row_set_values(cells, tally, has_cell ? merged_cell(bucket, ranks[i]) : NULL,
			       length);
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
				  struct column_groups *columns)
{
	const struct query *query = tallies[0]->query;
	int64_t rows = 0;

	/* With no keys there is one group, whether or not anything fell into it. */
	if (!query->key_count)
		VECTOR_REACH(columns, 0);
	for (size_t i = 0; i < count; i++) {
		TRY(merge_columns(tallies[i], columns));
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

static struct error *send_wide(struct row *row, const struct tally *tally)
{
	const struct column_groups *columns = row->groups;
	SCOPED(free) uint32_t *ranks = ranks_for(tally, columns);
	SCOPED(cell_merge) struct cell_merge *merge = tally_read(tally);
	const struct merged_bucket *next = cell_merge_next(merge);

	for (int64_t number = first_bucket(tally); number <= last_bucket(tally) && !row->stopped;
	     number++) {
		const struct merged_bucket *bucket = next && next->number == number ? next : NULL;

		TRY(cell_merge_error(merge));
		set_groups(row->cells + BUCKET_COLUMNS, tally, ranks, columns->count, bucket,
			   row_set_bucket(row->cells, tally, number, bucket ? bucket->lost : 0));
		row_send(row);
		if (bucket)
			next = cell_merge_next(merge);
	}
	return cell_merge_error(merge);
}

struct error *view_wide(struct row *row)
{
	SCOPED(free) struct column_groups columns = { 0 };
	SCOPED(headings) struct headings headings = { names_create() };

	map_init(&headings.uses, 1, sizeof(size_t));
	TRY(find_columns(row->tallies, row->tally_count, &columns));
	row_add_bucket_columns(row);
	reserve_headings(&headings, row);
	VECTOR_EACH(column, &columns)
		add_group_columns(row, row->tallies[0]->query, *column, &headings);
	row->groups = &columns;
	return row_send_tallies(row, send_wide);
}

/* Its rows run from the first bucket that has a cell to the last. */
static struct error *send_classic(struct row *row, const struct tally *tally)
{
	SCOPED(cell_merge) struct cell_merge *merge = tally_read(tally);
	SCOPED(free) VECTOR(uint32_t) ranks = { 0 };
	int64_t first = INT64_MIN, number = 0;

	for (const char *const *choice = shown_key(tally->query, 0)->choices; *choice; choice++) {
		size_t rank = 0;

		while (rank < tally->order.count && *tally_keys(tally, rank) != key_text(*choice))
			rank++;
		*VECTOR_PUSH(&ranks) = rank < tally->order.count ? rank : NO_RANK;
	}
	for (const struct merged_bucket *bucket;
	     !row->stopped && (bucket = cell_merge_next(merge));) {
		if (!bucket->count)
			continue;
		if (first == INT64_MIN)
			first = number = bucket->number;
		for (; number <= bucket->number && !row->stopped; number++) {
			row->cells[0] = cell_number((number - first) * tally->interval);
			set_groups(row->cells + 1, tally, ranks.at, ranks.count,
				   number == bucket->number ? bucket : NULL, tally->interval);
			row_send(row);
		}
	}
	return cell_merge_error(merge);
}

/*
 * The classic table is always in nanoseconds. Its columns are declared as counts, so that --unit
 * does not change them.
 */
struct error *view_classic(struct row *row)
{
	const char *const *choices = shown_key(row->tallies[0]->query, 0)->choices;

	row_add_column(row, "timestamp", COLUMN_COUNT, false);
	for (const char *const *choice = choices; *choice; choice++)
		row_add_column(row, *choice, COLUMN_COUNT, false);
	return row_send_tallies(row, send_classic);
}
