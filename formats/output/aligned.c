/* A table for people: aligned, with each duration in the unit that suits it. */
#include "formats/output/grid.h"
#include "formats/output/writer.h"
#include "util/number.h"
#include "util/text.h"
#include "util/uint128.h"

#define BAR_WIDTH 40

struct aligned {
	struct table_sink sink;
	struct output *output;
	const struct time_unit *unit;
	struct grid *grid; /* no width is known before the last row */
};

struct layout {
	size_t width;
	int64_t largest;
	int spare_decimals; /* zeros that end every instant in the column */
};

static void add_duration(struct text *text, int64_t ns)
{
	struct short_text readable = duration_text(ns);

	/*
	 * The unit "s" is one letter short, so a space keeps its digits in line with those of "ms".
	 */
	text_printf(text, "%s%s", ns ? readable.at : "0   ", strstr(readable.at, " s") ? " " : "");
}

/* Row 0 is the heading. */
static void render(const struct aligned *writer, const struct layout *layout, size_t row,
		   size_t index, struct text *text)
{
	const struct column *column = &writer->grid->columns[index];
	const struct cell *cell = row ? &grid_row(writer->grid, row - 1)[index] : NULL;
	char digits[NUMBER_ROOM];

	text->count = 0;
	if (!cell) {
		SCOPED(free) char *heading = column_heading(column, writer->unit);

		text_add_escaped(text, writer->unit ? heading : column->name);
	} else if (!cell->is_number) {
		text_add_escaped(text, cell->text ?: "");
	} else if (column->type == COLUMN_DURATION && !writer->unit) {
		add_duration(text, cell->number);
	} else if (column->type == COLUMN_INSTANT && !writer->unit) {
		struct short_text seconds = seconds_text(cell->number);

		text_printf(text, "%.*s s", (int)strlen(seconds.at) - layout->spare_decimals,
			    seconds.at);
	} else {
		text_add(text, digits,
			 cell_put_number(digits, cell->number, cell_type(cell, column->type),
					 writer->unit, '.') -
				 digits);
	}
}

static struct layout measure(const struct aligned *writer, size_t index)
{
	const struct grid *grid = writer->grid;
	struct layout layout = { .spare_decimals = 6, .largest = 1 };
	SCOPED(free) struct text text = { 0 };

	for (size_t row = 0; row < grid->row_count; row++) {
		int64_t number = grid_row(grid, row)[index].number;

		layout.largest = MAX(layout.largest, number);
		if (number % NS_PER_MS)
			layout.spare_decimals =
				MIN(layout.spare_decimals, number % NS_PER_US ? 0 : 3);
	}
	for (size_t row = 0; row <= grid->row_count; row++) {
		render(writer, &layout, row, index, &text);
		layout.width = MAX(layout.width, text_width(text.at));
	}
	return layout;
}

static void add_repeated(struct text *line, char c, size_t count)
{
	while (count--)
		text_add(line, &c, 1);
}

static void print_row(const struct aligned *writer, const struct layout *layouts, size_t row)
{
	const struct grid *grid = writer->grid;
	SCOPED(free) struct text line = { 0 };
	SCOPED(free) struct text text = { 0 };

	for (size_t i = 0; i < grid->column_count; i++) {
		bool left = grid->columns[i].type == COLUMN_TEXT;

		render(writer, &layouts[i], row, i, &text);

		size_t padding = layouts[i].width - text_width(text.at);

		add_repeated(&line, ' ', left ? 0 : padding);
		text_add(&line, text.at, text.count);
		add_repeated(&line, ' ', 2 + (left ? padding : 0));
		if (row && grid->columns[i].type == COLUMN_BAR) {
			int64_t count = grid_row(grid, row - 1)[i].number;
			int64_t length = uint128_ratio(uint128_multiply(count, BAR_WIDTH),
						       layouts[i].largest);

			add_repeated(&line, '#', MAX(length, count > 0));
		}
	}
	while (line.count && line.at[line.count - 1] == ' ')
		line.count--;
	output_write(writer->output, line.at, line.count);
	output_text(writer->output, "\n");
}

static void aligned_begin(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct table_sink *kept = &((struct aligned *)sink)->grid->sink;

	kept->begin(kept, columns, count);
}

static bool aligned_row(struct table_sink *sink, const struct cell *cells)
{
	struct table_sink *kept = &((struct aligned *)sink)->grid->sink;

	return kept->row(kept, cells);
}

static void aligned_end(struct table_sink *sink)
{
	struct aligned *writer = (struct aligned *)sink;
	SCOPED(free) struct layout *layouts = xcalloc(writer->grid->column_count, sizeof(*layouts));

	for (size_t i = 0; i < writer->grid->column_count; i++)
		layouts[i] = measure(writer, i);
	for (size_t row = 0; row <= writer->grid->row_count && !writer->output->failure; row++)
		print_row(writer, layouts, row);
}

static void aligned_destroy(struct table_sink *sink)
{
	grid_destroy(((struct aligned *)sink)->grid);
	free(sink);
}

struct table_sink *aligned_writer(struct output *output, const struct time_unit *unit)
{
	struct aligned *writer = NEW(struct aligned);

	*writer = (struct aligned){
		{ aligned_begin, aligned_row, aligned_end, aligned_destroy },
		output,
		unit,
		grid_create(),
	};
	return &writer->sink;
}
