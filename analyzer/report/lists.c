#include "analyzer/report/lists.h"

#include <inttypes.h>

#include "analyzer/report/headings.h"
#include "analyzer/tally/tally.h"
#include "util/text.h"

#define LIST_ROWS_MAX 20
#define MARKS_LISTED 5

struct list_sink {
	struct table_sink sink;
	const struct list_layout *layout;
	struct grid *grid;
	size_t skipped; /* the columns of a total's one bucket */
	size_t rows; /* kept or not */
	struct highlight highlight; /* the best so far, if it has a detail */
	struct section *section;
	struct listing listing;
	bool has_needed;
};

static void pick_columns(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct list_sink *list = (struct list_sink *)sink;

	list->grid->sink.begin(&list->grid->sink, columns + list->skipped, count - list->skipped);
}

static size_t column_of(const struct grid *grid, const char *name)
{
	return column_index(grid->columns, grid->column_count, name);
}

static void add_cell(struct text *text, const struct cell *cell, enum column_type type)
{
	if (!cell->is_number)
		text_printf(text, "%s", cell->text ? cell->text : "unknown");
	else if (type == COLUMN_PERCENT)
		text_printf(text, "%.1f%%", cell->number / 1000.0);
	else if (type == COLUMN_DECIMAL)
		text_printf(text, "%.1f", cell->number / 1000.0);
	else if (type == COLUMN_DURATION)
		text_printf(text, "%s", duration_text(cell->number).at);
	else
		text_printf(text, "%" PRId64, cell->number);
}

/* Appends the LENGTH bytes of PATTERN, filled in. False if one of its cells is empty. */
static bool add_filled(struct text *text, const char *pattern, size_t length,
		       const struct grid *grid, const struct cell *cells)
{
	const char *end = pattern + length;
	bool is_known = true;

	for (const char *open; (open = memchr(pattern, '{', end - pattern));
	     pattern = strchr(open, '}') + 1) {
		SCOPED(free) char *name = xstrndup(open + 1, strcspn(open + 1, "}"));
		size_t index = column_of(grid, name);

		text_add(text, pattern, open - pattern);
		add_cell(text, &cells[index], grid->columns[index].type);
		is_known &= !cell_is_empty(&cells[index]);
	}
	text_add(text, pattern, end - pattern);
	return is_known;
}

static char *fill_in(const char *pattern, const struct grid *grid, const struct cell *cells)
{
	struct text text = { 0 };

	for (bool is_optional = false;; is_optional = !is_optional) {
		size_t length = strcspn(pattern, "[]"), before = text.count;

		if (!add_filled(&text, pattern, length, grid, cells) && is_optional)
			text.at[text.count = before] = '\0';
		if (!pattern[length])
			return text.at;
		pattern += length + 1;
	}
}

static void consider(struct list_sink *list, const struct cell *cells)
{
	const struct highlight_layout *layout = &list->layout->highlight;
	const struct grid *grid = list->grid;
	struct highlight *best = &list->highlight;
	const struct cell *cell = &cells[column_of(grid, layout->value)];

	if (!cell->number ||
	    (best->detail && ORDER(cell->number, best->amount) != (layout->lowest ? -1 : 1)))
		return;
	free(best->detail);
	best->detail = fill_in(layout->detail, grid, cells);
	best->amount = cell->number;
	if (best->is_stretch)
		best->start = cells[0].number;
}

static size_t rows_listed(const struct list_layout *layout)
{
	return layout->marks ? MARKS_LISTED : LIST_ROWS_MAX;
}

static bool take_row(struct table_sink *sink, const struct cell *cells)
{
	struct list_sink *list = (struct list_sink *)sink;
	const struct cell *picked = cells + list->skipped;
	bool empty = true;

	for (size_t i = 0; i < list->grid->column_count; i++)
		empty &= cell_is_empty(&picked[i]);
	/* Such a row only stands for lost time. */
	if (empty)
		return true;
	if (list->layout->highlight.label)
		consider(list, picked);
	if (list->layout->marks)
		*VECTOR_PUSH(&list->section->marks) =
			(struct period){ picked[0].number, picked[0].number + picked[1].number };
	if (list->layout->needs)
		list->has_needed |=
			!cell_is_empty(&picked[column_of(list->grid, list->layout->needs)]);
	if (list->rows++ >= rows_listed(list->layout))
		return true;
	list->grid->sink.row(&list->grid->sink, picked);
	if (list->listing.of_stretches)
		*VECTOR_PUSH(&list->listing.stretches) = (struct listed_stretch){ fill_in(
			list->layout->highlight.detail ?: "", list->grid, picked) };
	return true;
}

/* Lost events can only have lowered a sum, a count or a maximum. Of the others we cannot say. */
static uint64_t find_lower_bounds(const struct query *query)
{
	uint64_t columns = 0;

	for (size_t i = 0; i < query->value_count; i++) {
		enum statistic statistic = query->values[i].statistic;

		if (statistic == STAT_SUM || statistic == STAT_PERCENT || statistic == STAT_COUNT ||
		    statistic == STAT_MAX || statistic == STAT_FLOW || statistic == STAT_FLOW_RATE)
			columns |= UINT64_C(1) << (query->key_count + i);
	}
	return columns;
}

/* IS_OPEN: the longest stretch is unfinished, or a longer one may have been lost. */
static void add_highlight(struct document *document, struct list_sink *list, bool is_open)
{
	const struct highlight_layout *layout = &list->layout->highlight;
	size_t column = column_of(list->grid, layout->value);

	list->highlight.is_lower_bound =
		!layout->lowest &&
		(list->highlight.is_stretch ? is_open : list->listing.lower_bounds >> column & 1);
	list->highlight.label = xstrdup(layout->label);
	*VECTOR_PUSH(&document->highlights) = list->highlight;
	list->highlight.detail = NULL;
}

static void list_sink_scope_end(struct list_sink *list)
{
	free(list->highlight.detail);
	listing_release(&list->listing);
}

struct error *list_add(struct document *document, const struct list_layout *layout, size_t chart,
		       const struct query *query, struct tally *tally, bool has_gaps)
{
	size_t section = document->sections.count - 1, most = rows_listed(layout);
	bool of_stretches = layout->query.shape == SHAPE_WORST;
	struct grid *grid = grid_create();
	SCOPED(list_sink)
	struct list_sink list = {
		{ pick_columns, take_row },
		layout,
		grid,
		layout->query.shape == SHAPE_TOTAL ? BUCKET_COLUMNS : 0,
		.highlight = { .quantity = layout->highlight.quantity,
			       .is_stretch = of_stretches,
			       .section = section,
			       .chart = chart,
			       .listing = document->sections.at[section].listings.count },
		.section = &document->sections.at[section],
		.listing = { .grid = grid,
			     .of_stretches = of_stretches,
			     .has_causes = layout->stall_rank,
			     .chart = chart }
	};

	TRY(view_write(&tally, NULL, 1, &list.sink));
	if (!list.rows || (layout->needs && !list.has_needed))
		return NULL;
	if (has_gaps && !of_stretches)
		list.listing.lower_bounds = find_lower_bounds(query);
	if (list.highlight.detail)
		add_highlight(document, &list,
			      has_gaps || (tally->worst.count && tally->worst.at->seen_until));
	if (layout->marks) {
		list.section->marks_name = layout->marks;
		if (list.rows == layout->query.worst)
			notes_add(&list.section->notes, "%s: only the longest %s are shaded.",
				  layout->title, count_text(list.rows).at);
	}
	list.listing.title =
		list.rows > most && !of_stretches
			? xasprintf("%s: the first %zu of %zu", layout->title, most, list.rows)
			: xstrdup(layout->title);
	headings_add(&list.listing);
	*VECTOR_PUSH(&list.section->listings) = list.listing;
	list.listing = (struct listing){ 0 };
	return NULL;
}
