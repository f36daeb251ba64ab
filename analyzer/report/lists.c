#include "analyzer/report/lists.h"

#include <inttypes.h>

#include "util/text.h"

#define LIST_ROWS_MAX 20

struct list_sink {
	struct table_sink sink;
	const struct list_layout *layout;
	struct grid *grid;
	size_t skipped; /* the columns of a total's one bucket */
	size_t rows; /* kept or not */
	struct highlight highlight; /* the best so far, if it has a detail */
};

static void pick_columns(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct list_sink *list = (struct list_sink *)sink;

	if (list->layout->query.shape == SHAPE_TOTAL)
		list->skipped = column_index(columns, count, "lost") + 1;
	list->grid->sink.begin(&list->grid->sink, columns + list->skipped, count - list->skipped);
}

static void add_cell(struct text *text, const struct cell *cell, enum column_type type)
{
	if (!cell->is_number)
		text_printf(text, "%s", cell->text ? cell->text : "unknown");
	else if (type == COLUMN_PERCENT)
		text_printf(text, "%.1f%%", cell->number / 1000.0);
	else
		text_printf(text, "%" PRId64, cell->number);
}

static char *fill_in(const char *pattern, const struct grid *grid, const struct cell *cells)
{
	struct text text = { 0 };

	for (const char *open; (open = strchr(pattern, '{')); pattern = strchr(open, '}') + 1) {
		SCOPED(free) char *name = xstrndup(open + 1, strcspn(open + 1, "}"));
		size_t index = column_index(grid->columns, grid->column_count, name);

		text_add(&text, pattern, open - pattern);
		add_cell(&text, &cells[index], grid->columns[index].type);
	}
	text_add(&text, pattern, strlen(pattern));
	return text.at;
}

static void consider(struct list_sink *list, const struct cell *cells)
{
	const struct highlight_layout *layout = &list->layout->highlight;
	const struct grid *grid = list->grid;
	struct highlight *best = &list->highlight;
	const struct cell *cell =
		&cells[column_index(grid->columns, grid->column_count, layout->value)];

	if (!cell->number ||
	    (best->detail && ORDER(cell->number, best->amount) != (layout->lowest ? -1 : 1)))
		return;
	free(best->detail);
	best->detail = fill_in(layout->detail, grid, cells);
	best->amount = cell->number;
	if (best->is_stretch)
		best->start = cells[0].number;
}

static bool take_row(struct table_sink *sink, const struct cell *cells)
{
	struct list_sink *list = (struct list_sink *)sink;
	const struct cell *picked = cells + list->skipped;
	bool empty = true;

	for (size_t i = 0; i < list->grid->column_count; i++)
		empty &= !picked[i].text && !picked[i].is_number;
	/* Such a row only stands for lost time. */
	if (empty)
		return true;
	if (list->layout->highlight.label)
		consider(list, picked);
	if (list->rows++ < LIST_ROWS_MAX)
		list->grid->sink.row(&list->grid->sink, picked);
	return true;
}

struct error *list_add(struct document *document, const struct list_layout *layout,
		       struct tally *tally)
{
	size_t section = document->sections.count - 1;
	bool of_stretches = layout->query.shape == SHAPE_WORST;
	SCOPED(grid) struct grid *grid = grid_create();
	struct list_sink list = { { pick_columns, take_row },
				  layout,
				  grid,
				  .highlight = { .quantity = layout->highlight.quantity,
						 .is_stretch = of_stretches,
						 .section = section,
						 .chart = layout->chart } };
	struct error *error = view_write(&tally, NULL, 1, &list.sink);

	if (list.highlight.detail) {
		list.highlight.label = xstrdup(layout->highlight.label);
		*VECTOR_PUSH(&document->highlights) = list.highlight;
	}
	if (error || !list.rows)
		return error;

	char *title = list.rows > LIST_ROWS_MAX ? xasprintf("%s: the first %d of %zu",
							    layout->title, LIST_ROWS_MAX, list.rows)
						: xstrdup(layout->title);

	*VECTOR_PUSH(&document->sections.at[section].listings) =
		(struct listing){ title, TAKE(grid), of_stretches, layout->chart };
	return NULL;
}
