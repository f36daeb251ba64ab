#include "analyzer/report/chart_rows.h"

#define NO_COLUMN SIZE_MAX

struct row_sink {
	struct table_sink sink;
	const struct chart_layout *layout;
	void (*visit)(void *context, const struct chart_row *row);
	void *context;
	size_t start, lost, keys[CHART_KEYS_MAX], cpu, value, weight, unknown;
};

static size_t optional_index(const struct column *columns, size_t count, const char *name)
{
	return name ? column_index(columns, count, name) : NO_COLUMN;
}

static void find_columns(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct row_sink *rows = (struct row_sink *)sink;
	const struct chart_layout *layout = rows->layout;

	rows->start = column_index(columns, count, "start");
	rows->lost = column_index(columns, count, "lost");
	rows->value = column_index(columns, count, layout->value);
	for (size_t i = 0; i < CHART_KEYS_MAX; i++)
		rows->keys[i] = optional_index(columns, count, layout->keys[i]);
	rows->cpu = optional_index(columns, count, layout->per_cpu ? "cpu" : NULL);
	rows->weight = optional_index(columns, count, layout->weight);
	rows->unknown = optional_index(columns, count, layout->unknown);
}

static struct cell cell_at(const struct cell *cells, size_t index)
{
	return index == NO_COLUMN ? (struct cell){ 0 } : cells[index];
}

static bool take_row(struct table_sink *sink, const struct cell *cells)
{
	const struct row_sink *rows = (struct row_sink *)sink;
	struct chart_row row = {
		.start = cells[rows->start].number,
		.lost = cells[rows->lost].number,
		.cpu = cell_at(cells, rows->cpu).number,
		.has_value = cells[rows->value].is_number,
		.value = cells[rows->value].number,
		.weight = cell_at(cells, rows->weight).number,
		.unknown = cell_at(cells, rows->unknown).number,
	};

	for (size_t i = 0; i < CHART_KEYS_MAX; i++)
		row.keys[i] = cell_at(cells, rows->keys[i]);
	rows->visit(rows->context, &row);
	return true;
}

struct error *chart_rows_each(struct tally *tally, const struct chart_layout *layout,
			      void (*visit)(void *context, const struct chart_row *row),
			      void *context)
{
	struct row_sink rows = { { find_columns, take_row }, layout, visit, context };

	return view_write(&tally, NULL, 1, &rows.sink);
}
