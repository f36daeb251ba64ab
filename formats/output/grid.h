/* A table kept in memory, for whoever needs all its rows at once. */
#ifndef FORMATS_OUTPUT_GRID_H
#define FORMATS_OUTPUT_GRID_H

#include "formats/output/table.h"
#include "util/names.h"

struct grid {
	struct table_sink sink; /* fill it through this */
	struct column *columns;
	size_t column_count, row_count;
	VECTOR(struct cell) cells;
	struct names *names; /* equal text in a grid has equal addresses */
	VECTOR(char *) overflow; /* text that the pool had no room for */
};

struct grid *grid_create(void);
void grid_destroy(struct grid *grid);
DEFINE_SCOPED(grid)

/* A copy of TEXT that lasts as long as the grid. */
const char *grid_keep_text(struct grid *grid, const char *text);

static inline const struct cell *grid_row(const struct grid *grid, size_t row)
{
	return grid->cells.at + row * grid->column_count;
}

#endif
