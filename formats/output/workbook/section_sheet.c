/*
 * A section's sheet. Its charts stand in a wide first column, where they are seen as soon as the
 * sheet is opened. To their right is a row for each step, with a column for each series.
 */
#ifdef HAVE_XLSXWRITER
#include "formats/output/workbook/book.h"
#include "util/number.h"
#include "util/text.h"

enum {
	TITLE_ROW,
	HEADER_ROW,
	FIRST_ROW
};
enum {
	CHART_COLUMN,
	START_COLUMN,
	LENGTH_COLUMN,
	LOST_COLUMN,
	FIRST_COLUMN
};

#define CHART_PIXELS 860
#define ROW_PIXELS 20
#define CHART_ROWS_MIN 15
#define NOTE_ROWS 2
/* More columns than this would be too thin to see, and become an area. */
#define BARS_MAX 400
#define AXIS_LABELS 8
#define PART_ROWS_MIN 11
#define LEGEND_NAMES_PER_ROW 9
/* A longer name would push the plot aside, so its legend goes below. */
#define LEGEND_NAME_MAX 30
/* The printable part of both A4 and Letter, in pixels. */
#define PAPER_LONG 940
#define PAPER_SHORT 680
/* How wide the column of charts comes out where the default font is missing, as in LibreOffice. */
#define WIDEST_CHART_PIXELS 1120

struct section_sheet {
	struct book_sheet sheet;
	const struct section *section;
	size_t free_row; /* in the column of charts */
	size_t next_step; /* the first that has no figures yet */
};

static lxw_chart_line faint_line = { .color = 0xdfe3e8, .width = 0.75F };
static lxw_chart_font small_font = { .size = 9, .bold = LXW_EXPLICIT_FALSE };
static lxw_chart_line no_line = { .none = LXW_TRUE };

static char *title_of(const struct chart *chart, const char *unit)
{
	struct text title = { 0 };

	if (chart->part)
		text_printf(&title, "%s: ", chart->part);
	text_printf(&title, "%s", chart->title);
	if (*unit)
		text_printf(&title, " (%s)", unit);
	return title.at;
}

static void write_header(const struct book_sheet *sheet, size_t column, const char *name,
			 size_t width)
{
	width = MAX(width, MIN(text_width(name), 40) + 3);
	sheet_put_text(sheet, HEADER_ROW, column, name, STYLE_NUMBER_HEADER);
	worksheet_set_column(sheet->worksheet, column, column, width, NULL);
}

static void write_titles(const struct book_sheet *sheet, const struct section *section)
{
	size_t column = FIRST_COLUMN;

	sheet_put_text(sheet, TITLE_ROW, CHART_COLUMN, section->title, STYLE_HEADING);
	VECTOR_EACH(chart, &section->charts) {
		SCOPED(free) char *title = title_of(chart, cell_units[chart->quantity].name);

		if (!chart->why_empty)
			sheet_put_text(sheet, TITLE_ROW, column, title, STYLE_HEADING);
		column += chart->series.count;
	}
}

static void write_headers(const struct book_sheet *sheet, const struct section *section)
{
	size_t column = FIRST_COLUMN;

	write_header(sheet, START_COLUMN, "start (s)", strlen(seconds_text(section->axis.end).at));
	write_header(sheet, LENGTH_COLUMN, "length (ms)", 0);
	write_header(sheet, LOST_COLUMN, "lost (ms)", 0);
	VECTOR_EACH(chart, &section->charts) {
		SCOPED(free) char *title = title_of(chart, cell_units[chart->quantity].name);

		/* A title runs on over the cells beside it, but not into the next title. */
		VECTOR_EACH(series, &chart->series)
			write_header(sheet, column++, series->name,
				     MAX(12, (strlen(title) * 5 / 4) / chart->series.count + 1));
	}
}

static void write_step(const struct book_sheet *sheet, const struct section *section, size_t step)
{
	const struct time_axis *axis = &section->axis;
	int64_t start = axis->first + (int64_t)step * axis->step;
	size_t row = FIRST_ROW + step, column = FIRST_COLUMN;

	sheet_put_number(sheet, row, START_COLUMN, (double)start / NS_PER_S, STYLE_INSTANT);
	sheet_put_amount(sheet, row, LENGTH_COLUMN, time_axis_length(axis, step), QUANTITY_NS);
	sheet_put_number(sheet, row, LOST_COLUMN, (double)axis->lost[step] / NS_PER_MS,
			 axis->lost[step] ? STYLE_LOST : STYLE_DECIMAL);
	VECTOR_EACH(chart, &section->charts) {
		VECTOR_EACH(series, &chart->series)
			sheet_put_amount(sheet, row, column++, series->values[step],
					 chart->quantity);
	}
}

/* Writes the figures that are still missing from the rows before END. */
static void write_steps_before(struct section_sheet *at, size_t end)
{
	while (at->next_step < at->section->axis.count && FIRST_ROW + at->next_step < end)
		write_step(&at->sheet, at->section, at->next_step++);
}

static void add_note(struct section_sheet *at, const char *note)
{
	write_steps_before(at, at->free_row + 1);
	sheet_put_tall_text(&at->sheet, at->free_row, at->free_row + NOTE_ROWS - 1, CHART_COLUMN,
			    note, STYLE_NOTE);
	at->free_row += NOTE_ROWS;
}

static uint8_t chart_type(enum chart_style style, size_t steps)
{
	if (style == CHART_STACK)
		return steps > BARS_MAX ? LXW_CHART_AREA_STACKED : LXW_CHART_COLUMN_STACKED;
	if (style == CHART_SHARES)
		return steps > BARS_MAX ? LXW_CHART_AREA_STACKED_PERCENT
					: LXW_CHART_COLUMN_STACKED_PERCENT;
	return LXW_CHART_LINE;
}

/* A line needs two values in a row. */
static bool has_lone_value(const struct series *series, size_t steps)
{
	for (size_t i = 0; i < steps; i++) {
		if (series_value_is_alone(series, i, steps))
			return true;
	}
	return false;
}

static void paint(lxw_chart_series *drawn, const struct series *series, enum chart_style style,
		  size_t steps)
{
	lxw_chart_fill fill = { .color = series->colour };
	lxw_chart_line line = { .color = series->colour, .width = 1.5F };

	chart_series_set_line(drawn, style == CHART_MEANS ? &line : &no_line);
	if (style == CHART_PEAKS ||
	    (style == CHART_MEANS && (steps <= BARS_MAX || has_lone_value(series, steps)))) {
		chart_series_set_marker_type(drawn, LXW_CHART_MARKER_CIRCLE);
		chart_series_set_marker_size(drawn,
					     style == CHART_PEAKS && steps <= BARS_MAX ? 6 : 3);
		chart_series_set_marker_fill(drawn, &fill);
		chart_series_set_marker_line(drawn, &no_line);
	} else if (style != CHART_MEANS) {
		chart_series_set_fill(drawn, &fill);
	}
}

static void set_axes(lxw_chart *drawn, const struct time_axis *axis, bool has_name)
{
	SCOPED(free)
	char *name = xasprintf("%s (s), in steps of %s",
			       axis->is_relative ? "Time from the start" : "Trace clock",
			       duration_text(axis->step).at);
	int decimals = 9;

	for (int64_t step = axis->step; decimals && step % 10 == 0; step /= 10)
		decimals--;

	/* LibreOffice ignores the spacing, and sets as many labels as fit: blanks keep them apart.
	 */
	SCOPED(free)
	char *format = xasprintf("\"   \"%.*s\"   \"", decimals ? 2 + decimals : 1, "0.000000000");

	if (has_name)
		chart_axis_set_name(drawn->x_axis, name);
	chart_axis_set_name_font(drawn->x_axis, &small_font);
	chart_axis_set_num_format(drawn->x_axis, format);
	chart_axis_set_interval_unit(drawn->x_axis, axis->count / AXIS_LABELS + 1);
	chart_axis_set_major_tick_mark(drawn->x_axis, LXW_CHART_AXIS_TICK_MARK_NONE);
	chart_axis_major_gridlines_set_line(drawn->y_axis, &faint_line);
}

static size_t longest_name(const struct chart *chart)
{
	size_t longest = 0;

	VECTOR_EACH(series, &chart->series)
		longest = MAX(longest, strlen(series->name ?: ""));
	return longest;
}

/* The rows of the sheet that a chart and its legend take. */
static size_t chart_rows(const struct chart *chart)
{
	size_t count = chart->series.count, longest = longest_name(chart);

	if (chart->part)
		return PART_ROWS_MIN + count / LEGEND_NAMES_PER_ROW;
	if (longest > LEGEND_NAME_MAX)
		return CHART_ROWS_MIN + count * MIN(longest / LEGEND_NAME_MAX, 3) / 2;
	return MAX(CHART_ROWS_MIN, count + 3);
}

/* The library takes a title that starts with = for a formula, and any other as it is. */
static void set_title(lxw_chart *drawn, const char *raw)
{
	SCOPED(free) char *text = book_text(raw);
	SCOPED(free) char *title = xasprintf("%s%s", *text == '=' ? " " : "", text);

	chart_title_set_name(drawn, title);
}

/* Draws CHART from the columns that start at COLUMN. */
static void add_chart(struct section_sheet *at, const struct chart *chart, size_t column)
{
	static lxw_chart_font title_font = { .size = 12, .bold = LXW_TRUE };
	const char *name = at->section->name;
	size_t steps = at->section->axis.count, last = FIRST_ROW + steps - 1;
	size_t rows = chart_rows(chart);
	bool shares = chart->style == CHART_SHARES;
	SCOPED(free) char *title = title_of(chart, shares ? "" : cell_units[chart->quantity].name);
	lxw_chart *drawn =
		workbook_add_chart(at->sheet.book->workbook, chart_type(chart->style, steps));

	if (!drawn) {
		book_check(at->sheet.book, LXW_ERROR_MEMORY_MALLOC_FAILED);
		return;
	}
	VECTOR_EACH(series, &chart->series) {
		lxw_chart_series *added = chart_add_series(drawn, NULL, NULL);

		book_check_memory();
		/* By reference: given as text, a name that starts with = is taken for a formula. */
		chart_series_set_name_range(added, name, HEADER_ROW, column);
		chart_series_set_categories(added, name, FIRST_ROW, START_COLUMN, last,
					    START_COLUMN);
		chart_series_set_values(added, name, FIRST_ROW, column, last, column);
		paint(added, series, chart->style, steps);
		column++;
	}
	set_title(drawn, title);
	chart_title_set_name_font(drawn, &title_font);
	chart_legend_set_font(drawn, &small_font);
	if (chart->part)
		chart_legend_set_position(drawn, chart->style == CHART_SHARES
							 ? LXW_CHART_LEGEND_BOTTOM
							 : LXW_CHART_LEGEND_NONE);
	else if (longest_name(chart) > LEGEND_NAME_MAX)
		chart_legend_set_position(drawn, LXW_CHART_LEGEND_BOTTOM);
	chart_set_series_gap(drawn, 15);
	set_axes(drawn, &at->section->axis, !chart->part);
	chart_axis_set_num_format(drawn->y_axis, shares ? "0%" : "General");
	if (chart->style == CHART_MEANS && chart->quantity != QUANTITY_NUMBER)
		chart_axis_set_min(drawn->y_axis, 0);

	/*
	 * Scales are of the library's own size, 480 by 288 pixels. The chart ends just inside the
	 * next column, so that it fills its own whatever font that is measured in.
	 */
	lxw_chart_options place = { .x_offset = 4,
				    .y_offset = 4,
				    .x_scale = (CHART_PIXELS - 3) / 480.0,
				    .y_scale = (rows * ROW_PIXELS - 8) / 288.0 };

	book_check(at->sheet.book, worksheet_insert_chart_opt(at->sheet.worksheet, at->free_row,
							      CHART_COLUMN, drawn, &place));
	at->free_row += rows;
}

static bool has_lost_time(const struct time_axis *axis)
{
	for (size_t i = 0; i < axis->count; i++) {
		if (axis->lost[i])
			return true;
	}
	return false;
}

static void add_lost_chart(struct section_sheet *at)
{
	char title[] = "Time in which events were lost";
	struct series series = { .colour = 0xd55e00 };
	struct chart chart = { title, .style = CHART_STACK, .series = { &series, 1 } };

	add_chart(at, &chart, LOST_COLUMN);
}

static void add_notes(struct section_sheet *at)
{
	if (has_lost_time(&at->section->axis))
		add_note(at, "Events were lost. Where \"lost (ms)\" is not 0, sums and counts are "
			     "lower bounds; the last chart shows when.");
	VECTOR_EACH(note, &at->section->notes)
		add_note(at, *note);
	VECTOR_EACH(chart, &at->section->charts) {
		if (chart->why_empty) {
			SCOPED(free)
			char *note = xasprintf("%s: %s", chart->title, chart->why_empty);

			add_note(at, note);
		}
	}
}

/*
 * The figures would fill dozens of pages. The scale is worked out here because LibreOffice, asked
 * to fit one wide column onto a page, cuts it off instead.
 */
static void print_charts_only(const struct section_sheet *at)
{
	size_t height = (at->free_row + 1) * ROW_PIXELS;
	size_t lying = MIN(100 * PAPER_LONG / WIDEST_CHART_PIXELS, 100 * PAPER_SHORT / height);
	size_t upright = MIN(100 * PAPER_SHORT / WIDEST_CHART_PIXELS, 100 * PAPER_LONG / height);

	book_check(at->sheet.book, worksheet_print_area(at->sheet.worksheet, 0, CHART_COLUMN,
							at->free_row - 1, CHART_COLUMN));
	if (upright > lying)
		worksheet_set_portrait(at->sheet.worksheet);
	worksheet_set_print_scale(at->sheet.worksheet, MAX(MAX(lying, upright), 10));
}

void section_sheet_write(struct book *book, const struct section *section)
{
	struct section_sheet at = { .section = section, .free_row = FIRST_ROW };
	size_t column = FIRST_COLUMN;

	if (!book_add_sheet(book, section->name, &at.sheet))
		return;
	worksheet_freeze_panes(at.sheet.worksheet, FIRST_ROW, 0);
	worksheet_set_column_pixels(at.sheet.worksheet, CHART_COLUMN, CHART_COLUMN, CHART_PIXELS,
				    NULL);
	write_titles(&at.sheet, section);
	write_headers(&at.sheet, section);
	add_notes(&at);
	write_steps_before(&at, SIZE_MAX);
	VECTOR_EACH(chart, &section->charts) {
		if (chart->why_empty)
			continue;
		add_chart(&at, chart, column);
		column += chart->series.count;
	}
	if (has_lost_time(&section->axis))
		add_lost_chart(&at);
	print_charts_only(&at);
}
#endif
