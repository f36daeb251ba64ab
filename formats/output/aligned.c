/* A table for people: aligned, with each duration in the unit that suits it. */
#include "formats/output/grid.h"
#include "formats/output/writer.h"
#include "util/number.h"
#include "util/spill.h"
#include "util/text.h"
#include "util/uint128.h"

#define BAR_WIDTH 40

struct layout {
	size_t width;
	int64_t largest;
	int spare_decimals; /* zeros that end every instant in the column */
};

struct aligned {
	struct table_sink sink;
	struct output *output;
	const struct time_unit *unit;
	struct grid *grid; /* has the columns and the cells' text, but no rows */
	struct layout *layouts;
	/* No width is known before the last row, so the rows wait here. */
	struct spill rows;
	uint64_t row_count;
};

/* The first number of a spilled cell. Its second is its number, or the address of its text. */
enum {
	HAS_TEXT = 1,
	IS_NUMBER = 2,
	IS_NEGATIVE = 4,
	IS_UNSIGNED = 8,
};

static void save_cell(struct aligned *writer, const struct cell *cell)
{
	if (cell->text) {
		spill_put(&writer->rows, HAS_TEXT);
		spill_put(&writer->rows, (uintptr_t)grid_keep_text(writer->grid, cell->text));
		return;
	}
	spill_put(&writer->rows, cell->is_number * IS_NUMBER | cell->is_negative * IS_NEGATIVE |
					 cell->is_unsigned * IS_UNSIGNED);
	spill_put(&writer->rows, zigzag(cell->number));
}

static struct cell load_cell(struct spill_reader *reader)
{
	uint64_t flags = spill_get(reader), number = spill_get(reader);

	if (flags & HAS_TEXT)
		return cell_text((const char *)(uintptr_t)number);
	return (struct cell){ .number = unzigzag(number),
			      .is_number = flags & IS_NUMBER,
			      .is_negative = flags & IS_NEGATIVE,
			      .is_unsigned = flags & IS_UNSIGNED };
}

static void add_duration(struct text *text, int64_t ns)
{
	struct short_text readable = duration_text(ns);

	/*
	 * The unit "s" is one letter short, so a space keeps its digits in line with those of "ms".
	 */
	text_printf(text, "%s%s", ns ? readable.at : "0   ", strstr(readable.at, " s") ? " " : "");
}

/* ROW is NULL for the heading. */
static void render(const struct aligned *writer, const struct cell *row, size_t index,
		   struct text *text)
{
	const struct column *column = &writer->grid->columns[index];
	const struct layout *layout = &writer->layouts[index];
	const struct cell *cell = row ? &row[index] : NULL;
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

static void measure_row(struct aligned *writer, const struct cell *row)
{
	SCOPED(free) struct text text = { 0 };

	for (size_t i = 0; i < writer->grid->column_count; i++) {
		size_t *width = &writer->layouts[i].width;
		size_t limit = writer->grid->columns[i].aligned_max ?: SIZE_MAX;

		render(writer, row, i, &text);
		*width = MAX(*width, MIN(text_width(text.at), limit));
	}
}

static void add_repeated(struct text *line, char c, size_t count)
{
	while (count--)
		text_add(line, &c, 1);
}

static void print_row(struct aligned *writer, const struct cell *row)
{
	const struct layout *layouts = writer->layouts;
	const struct grid *grid = writer->grid;
	SCOPED(free) struct text line = { 0 };
	SCOPED(free) struct text text = { 0 };

	for (size_t i = 0; i < grid->column_count; i++) {
		bool left = grid->columns[i].type == COLUMN_TEXT;

		render(writer, row, i, &text);

		size_t padding = layouts[i].width - MIN(text_width(text.at), layouts[i].width);

		add_repeated(&line, ' ', left ? 0 : padding);
		text_add(&line, text.at, text.count);
		add_repeated(&line, ' ', 2 + (left ? padding : 0));
		if (row && grid->columns[i].type == COLUMN_BAR) {
			int64_t count = row[i].number;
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
	struct aligned *writer = (struct aligned *)sink;

	if (writer->layouts)
		return;
	writer->grid->sink.begin(&writer->grid->sink, columns, count);
	writer->layouts = xcalloc(count, sizeof(*writer->layouts));
	for (size_t i = 0; i < count; i++)
		writer->layouts[i] = (struct layout){ .spare_decimals = 6, .largest = 1 };
}

static bool aligned_row(struct table_sink *sink, const struct cell *cells)
{
	struct aligned *writer = (struct aligned *)sink;

	for (size_t i = 0; i < writer->grid->column_count; i++) {
		struct layout *layout = &writer->layouts[i];
		int64_t number = cells[i].text ? 0 : cells[i].number;

		layout->largest = MAX(layout->largest, number);
		if (number % NS_PER_MS)
			layout->spare_decimals =
				MIN(layout->spare_decimals, number % NS_PER_US ? 0 : 3);
		save_cell(writer, &cells[i]);
	}
	writer->row_count++;
	return true;
}

/* Hands the heading, and then each row, to VISIT. */
static void visit_rows(struct aligned *writer, void (*visit)(struct aligned *, const struct cell *))
{
	SCOPED(free) struct spill_reader *reader = spill_reader_create(&writer->rows, 0);
	SCOPED(free) struct cell *cells = xcalloc(writer->grid->column_count, sizeof(*cells));
	struct output *output = writer->output;

	visit(writer, NULL);
	for (uint64_t row = 0; row < writer->row_count && !output->failure; row++) {
		for (size_t i = 0; i < writer->grid->column_count; i++)
			cells[i] = load_cell(reader);
		output->failure = reader->failure;
		visit(writer, cells);
	}
}

static void aligned_end(struct table_sink *sink)
{
	visit_rows((struct aligned *)sink, measure_row);
	visit_rows((struct aligned *)sink, print_row);
}

static void aligned_destroy(struct table_sink *sink)
{
	struct aligned *writer = (struct aligned *)sink;

	grid_destroy(writer->grid);
	spill_deinit(&writer->rows);
	free(writer->layouts);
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
	spill_init(&writer->rows);
	return &writer->sink;
}
