#include "formats/output/grid.h"

/* A pool of names has a size limit that suits one trace, but a grid may hold the rows of many. */
const char *grid_keep_text(struct grid *grid, const char *text)
{
	const char *kept = names_intern(grid->names, text, strlen(text));

	return kept ?: (*text ? (*VECTOR_PUSH(&grid->overflow) = xstrdup(text)) : "");
}

static void grid_begin(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct grid *grid = (struct grid *)sink;

	if (grid->columns)
		return;
	grid->columns = xcalloc(count, sizeof(*columns));
	grid->column_count = count;
	for (size_t i = 0; i < count; i++) {
		grid->columns[i] = columns[i];
		grid->columns[i].name = grid_keep_text(grid, columns[i].name);
	}
}

static bool grid_add_row(struct table_sink *sink, const struct cell *cells)
{
	struct grid *grid = (struct grid *)sink;

	for (size_t i = 0; i < grid->column_count; i++)
		*VECTOR_PUSH(&grid->cells) =
			cells[i].text ? cell_text(grid_keep_text(grid, cells[i].text)) : cells[i];
	grid->row_count++;
	return true;
}

static void grid_end(struct table_sink *sink UNUSED)
{
}

static void grid_sink_destroy(struct table_sink *sink)
{
	grid_destroy((struct grid *)sink);
}

struct grid *grid_create(void)
{
	struct grid *grid = NEW(struct grid);

	grid->sink = (struct table_sink){ grid_begin, grid_add_row, grid_end, grid_sink_destroy };
	grid->names = names_create();
	return grid;
}

void grid_destroy(struct grid *grid)
{
	VECTOR_EACH(text, &grid->overflow)
		free(*text);
	free(grid->overflow.at);
	names_destroy(grid->names);
	free(grid->cells.at);
	free(grid->columns);
	free(grid);
}
