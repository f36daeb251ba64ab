#include "analyzer/report/charts.h"

#include <math.h>

#include "analyzer/report/series_selection.h"
#include "analyzer/tally/tally.h"

#define NO_COLUMN SIZE_MAX

/* One series on one chart, while the rows are added up. */
struct sums {
	double *values, *weights;
};

/* One layout's charts in the making: a single one, or one for each CPU. */
struct drawing {
	struct table_sink sink; /* It gets the rows twice, in time order. */
	void (*visit)(struct drawing *drawing, const struct chart_row *row);
	struct {
		size_t keys[CHART_KEYS_MAX], cpu, value, weight, unknown;
	} columns;

	const struct chart_layout *layout;
	struct section *section;
	struct series_selection selection;
	bool has_rows, has_values, is_abandoned;
	int64_t last_bucket;
	int64_t *lost; /* for each step */
	VECTOR(size_t) part_of_cpu; /* counted from 1; 0 for a CPU with no rows */
	VECTOR(char *) parts;
	struct sums *sums; /* for each part, for each series */
};

struct time_axis time_axis_for(const struct window *window, int64_t interval, size_t limit)
{
	int64_t last = MAX(window->end - 1, window->start), step = interval;

	for (unsigned int round = 0;; round++) {
		int64_t first = floor_divide(window->start, step);
		int64_t count = floor_divide(last, step) - first + 1;

		if (count <= (int64_t)limit)
			return (struct time_axis){ window->start, window->end,
						   first * step,  step,
						   count,	  xcalloc(count, sizeof(int64_t)) };
		step = round % 3 == 1 ? step / 2 * 5 : step * 2;
	}
}

static size_t step_of(const struct time_axis *axis, int64_t bucket)
{
	return MIN((size_t)(MAX(bucket - axis->first, 0) / axis->step), axis->count - 1);
}

/* A row is there for all of its values, so this one may be a sum with nothing in it. */
static bool is_drawn(const struct chart_layout *layout, const struct chart_row *row)
{
	return row->has_value &&
	       (row->value || layout->style == CHART_PEAKS || layout->style == CHART_MEANS);
}

static size_t optional_index(const struct column *columns, size_t count, const char *name)
{
	return name ? column_index(columns, count, name) : NO_COLUMN;
}

static void find_columns(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct drawing *drawing = (struct drawing *)sink;
	const struct chart_layout *layout = drawing->layout;

	drawing->columns.value = column_index(columns, count, layout->value);
	for (size_t i = 0; i < CHART_KEYS_MAX; i++)
		drawing->columns.keys[i] = optional_index(columns, count, layout->keys[i]);
	drawing->columns.cpu = optional_index(columns, count, layout->per_cpu ? "cpu" : NULL);
	drawing->columns.weight = optional_index(columns, count, layout->weight);
	drawing->columns.unknown = optional_index(columns, count, layout->unknown);
}

static struct cell cell_at(const struct cell *cells, size_t index)
{
	return index == NO_COLUMN ? (struct cell){ 0 } : cells[index];
}

static bool take_row(struct table_sink *sink, const struct cell *cells)
{
	struct drawing *drawing = (struct drawing *)sink;
	struct chart_row row = {
		.start = cells[START_CELL].number,
		.lost = cells[LOST_CELL].number,
		.cpu = cell_at(cells, drawing->columns.cpu).number,
		.has_value = cells[drawing->columns.value].is_number,
		.value = cells[drawing->columns.value].number,
		.weight = cell_at(cells, drawing->columns.weight).number,
		.unknown = cell_at(cells, drawing->columns.unknown).number,
	};

	for (size_t i = 0; i < CHART_KEYS_MAX; i++)
		row.keys[i] = cell_at(cells, drawing->columns.keys[i]);
	drawing->visit(drawing, &row);
	return true;
}

static void survey_row(struct drawing *drawing, const struct chart_row *row)
{
	drawing->has_rows |= !cell_is_empty(&row->keys[0]);
	drawing->has_values |= row->has_value;
	if (!is_drawn(drawing->layout, row))
		return;
	series_selection_count(&drawing->selection, row);
	*VECTOR_REACH(&drawing->part_of_cpu, row->cpu) = 1;
}

static void settle_parts(struct drawing *drawing, size_t limit)
{
	size_t cpus = 0;

	for (size_t cpu = 0; cpu < drawing->part_of_cpu.count; cpu++) {
		if (!drawing->part_of_cpu.at[cpu])
			continue;
		if (++cpus <= limit && drawing->layout->per_cpu)
			*VECTOR_PUSH(&drawing->parts) = xasprintf("CPU %zu", cpu);
		drawing->part_of_cpu.at[cpu] = MIN(cpus, limit + 1);
	}
	if (cpus > limit) {
		*VECTOR_PUSH(&drawing->parts) = xstrdup("other CPUs");
		notes_add(&drawing->section->notes,
			  "%s: the first %zu of %zu CPUs are shown, and the rest are folded into "
			  "\"other CPUs\".",
			  drawing->layout->title, limit, cpus);
	}
	if (!drawing->parts.count)
		*VECTOR_PUSH(&drawing->parts) = NULL;
}

static void add_amount(struct drawing *drawing, const struct chart_row *row, size_t series,
		       double amount)
{
	const struct time_axis *axis = &drawing->section->axis;
	size_t part = drawing->layout->per_cpu ? drawing->part_of_cpu.at[row->cpu] - 1 : 0;
	struct sums *sums = &drawing->sums[part * drawing->selection.series.count + series];
	size_t step = step_of(axis, row->start);
	double weight = drawing->layout->weight ? row->weight : 1;

	if (!sums->values) {
		sums->values = xcalloc(axis->count, sizeof(double));
		sums->weights = xcalloc(axis->count, sizeof(double));
	}
	if (drawing->layout->style == CHART_PEAKS)
		sums->values[step] = MAX(sums->values[step], amount);
	else
		sums->values[step] += amount * weight;
	sums->weights[step] += weight;
}

static void add_row(struct drawing *drawing, const struct chart_row *row)
{
	struct time_axis *axis = &drawing->section->axis;

	/* Every row of a bucket repeats its lost time. */
	if (row->start != drawing->last_bucket)
		drawing->lost[step_of(axis, row->start)] += row->lost;
	drawing->last_bucket = row->start;
	if (is_drawn(drawing->layout, row))
		add_amount(drawing, row, series_selection_find(&drawing->selection, row),
			   row->value);
	if (row->unknown)
		add_amount(drawing, row, drawing->selection.series.count - 1, row->unknown);
}

static double *finish_sums(struct sums *sums, enum chart_style style, size_t slots)
{
	for (size_t i = 0; i < slots && (style == CHART_PEAKS || style == CHART_MEANS); i++) {
		if (!sums->weights[i])
			sums->values[i] = NAN;
		else if (style == CHART_MEANS)
			sums->values[i] /= sums->weights[i];
	}
	return TAKE(sums->values);
}

static struct chart *add_chart(const struct drawing *drawing, const char *part)
{
	const struct chart_layout *layout = drawing->layout;
	struct chart *chart = VECTOR_PUSH(&drawing->section->charts);

	*chart = (struct chart){
		xstrdup(layout->title), part ? xstrdup(part) : NULL, layout->style,
		layout->quantity,	.plural = layout->plural,    .is_detail = layout->is_detail
	};
	return chart;
}

static const char *why_empty(const struct drawing *drawing)
{
	if (drawing->is_abandoned)
		return "Left out: it has too many rows. Use a longer --interval.";
	return drawing->has_rows && !drawing->has_values ? "Unknown: the recording does not tell."
							 : "None on record in this window.";
}

static void finish_part(struct drawing *drawing, size_t part)
{
	const struct chart_layout *layout = drawing->layout;
	size_t steps = drawing->section->axis.count, count = drawing->selection.series.count;
	struct chart *chart = NULL;

	for (size_t i = 0; i < count; i++) {
		struct sums *sums = &drawing->sums[part * count + i];
		struct series series = drawing->selection.series.at[i];

		/* Series with no scale in common have no mean in common either. */
		if (!sums->values || (layout->per_series && series.kind != SERIES_NAMED))
			continue;
		if (!chart || layout->per_series)
			chart = add_chart(drawing, layout->per_series ? series.name
								      : drawing->parts.at[part]);
		series.name = xstrdup(series.name);
		series.values = finish_sums(sums, layout->style, steps);
		if (layout->style == CHART_MEANS)
			series.weights = TAKE(sums->weights);
		*VECTOR_PUSH(&chart->series) = series;
	}
	if (!chart)
		add_chart(drawing, drawing->parts.at[part])->why_empty = why_empty(drawing);
}

static void drawing_scope_end(struct drawing *drawing)
{
	for (size_t i = 0;
	     drawing->sums && i < drawing->parts.count * drawing->selection.series.count; i++) {
		free(drawing->sums[i].values);
		free(drawing->sums[i].weights);
	}
	VECTOR_EACH(part, &drawing->parts)
		free(*part);
	free(drawing->sums);
	free(drawing->lost);
	free(drawing->parts.at);
	free(drawing->part_of_cpu.at);
	series_selection_deinit(&drawing->selection);
}

struct error *chart_add(struct section *section, const struct chart_layout *layout,
			struct tally *tally, const struct document_limits *limits)
{
	struct time_axis *axis = &section->axis;
	SCOPED(drawing)
	struct drawing drawing = { { find_columns, take_row },
				   survey_row,
				   .layout = layout,
				   .section = section,
				   .is_abandoned = tally->is_abandoned,
				   .last_bucket = INT64_MIN,
				   .lost = xcalloc(axis->count, sizeof(int64_t)) };

	series_selection_init(&drawing.selection, layout);
	TRY(view_write(&tally, NULL, 1, &drawing.sink));
	series_selection_settle(&drawing.selection, limits);
	if (layout->is_optional && !tally->is_abandoned &&
	    drawing.selection.series.at[0].kind == SERIES_UNKNOWN)
		return NULL;
	if (drawing.selection.note)
		notes_add(&section->notes, "%s: %s.", layout->title, drawing.selection.note);
	settle_parts(&drawing, limits->parts);

	drawing.sums =
		xcalloc(drawing.parts.count * drawing.selection.series.count, sizeof(struct sums));
	drawing.visit = add_row;
	TRY(view_write(&tally, NULL, 1, &drawing.sink));
	for (size_t i = 0; i < axis->count; i++)
		axis->lost[i] = MAX(axis->lost[i], drawing.lost[i]);
	for (size_t part = 0; part < drawing.parts.count; part++)
		finish_part(&drawing, part);
	return NULL;
}

void time_axis_add(struct section *section, const struct window *window, int64_t interval,
		   const struct document_limits *limits)
{
	section->axis = time_axis_for(window, interval, limits->steps);
	if (section->axis.step != interval)
		notes_add(
			&section->notes,
			"The interval is widened from %s to %s, to stay within %s steps. The CSV "
			"files keep it; for more detail here, narrow the window with --from and --to.",
			duration_text(interval).at, duration_text(section->axis.step).at,
			count_text(limits->steps).at);
}
