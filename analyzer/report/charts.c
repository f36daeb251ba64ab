#include "analyzer/report/charts.h"

#include <math.h>

#include "analyzer/report/series_selection.h"

/* One series on one chart, while the rows are added up. The slot past the last step is the whole.
 */
struct sums {
	double *values, *weights;
};

/* One layout's charts in the making: a single one, or one for each CPU. */
struct drawing {
	const struct chart_layout *layout;
	struct section *section;
	struct series_selection *selection;
	bool has_rows, has_values;
	int64_t last_bucket;
	VECTOR(size_t) part_of_cpu; /* counted from 1; 0 for a CPU with no rows */
	VECTOR(char *) parts;
	struct sums *sums; /* for each part, for each series */
};

/* Whole buckets, in the first round multiple that is few enough: 1, 2, 5, 10, 20... */
static struct timeline timeline_for(const struct window *window, int64_t interval, size_t limit)
{
	int64_t last = MAX(window->end - 1, window->start), step = interval;

	for (unsigned int round = 0;; round++) {
		int64_t first = floor_divide(window->start, step);
		int64_t count = floor_divide(last, step) - first + 1;

		if (count <= (int64_t)limit)
			return (struct timeline){ window->start, window->end,
						  first * step,	 step,
						  count,	 xcalloc(count, sizeof(int64_t)) };
		step = round % 3 == 1 ? step / 2 * 5 : step * 2;
	}
}

static size_t step_of(const struct timeline *timeline, int64_t bucket)
{
	return MIN((size_t)((bucket - timeline->first) / timeline->step), timeline->count - 1);
}

/* A row is there for all of its values, so this one may be a sum with nothing in it. */
static bool is_drawn(const struct chart_layout *layout, const struct chart_row *row)
{
	return row->has_value && (row->value || layout->style == CHART_PEAKS);
}

static void survey_row(void *context, const struct chart_row *row)
{
	struct drawing *drawing = context;

	drawing->has_rows |= row->keys[0].text || row->keys[0].is_number;
	drawing->has_values |= row->has_value;
	if (!is_drawn(drawing->layout, row))
		return;
	series_selection_count(drawing->selection, row);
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
			  "\"other CPUs\". %s.csv has them all.",
			  drawing->layout->title, limit, cpus, drawing->section->name);
	}
	if (!drawing->parts.count)
		*VECTOR_PUSH(&drawing->parts) = NULL;
}

static void add_amount(struct drawing *drawing, const struct chart_row *row, size_t series,
		       double amount)
{
	const struct timeline *timeline = &drawing->section->timeline;
	size_t part = drawing->layout->per_cpu ? drawing->part_of_cpu.at[row->cpu] - 1 : 0;
	struct sums *sums = &drawing->sums[part * drawing->selection->series.count + series];
	size_t slots[] = { step_of(timeline, row->start), timeline->count };
	double weight = drawing->layout->weight ? row->weight : 1;

	if (!sums->values) {
		sums->values = xcalloc(timeline->count + 1, sizeof(double));
		sums->weights = xcalloc(timeline->count + 1, sizeof(double));
	}
	for (size_t i = 0; i < COUNT_OF(slots); i++) {
		double *value = &sums->values[slots[i]];

		*value = drawing->layout->style == CHART_PEAKS ? MAX(*value, amount)
							       : *value + amount * weight;
		sums->weights[slots[i]] += weight;
	}
}

static void add_row(void *context, const struct chart_row *row)
{
	struct drawing *drawing = context;
	struct timeline *timeline = &drawing->section->timeline;

	/* Every row of a bucket repeats its lost time. */
	if (row->start != drawing->last_bucket)
		timeline->lost[step_of(timeline, row->start)] += row->lost;
	drawing->last_bucket = row->start;
	if (is_drawn(drawing->layout, row))
		add_amount(drawing, row, series_selection_find(drawing->selection, row),
			   row->value);
	if (row->unknown)
		add_amount(drawing, row, drawing->selection->series.count - 1, row->unknown);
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

static void finish_chart(struct drawing *drawing, size_t part)
{
	const struct chart_layout *layout = drawing->layout;
	size_t steps = drawing->section->timeline.count, count = drawing->selection->series.count;
	struct chart chart = { xstrdup(layout->title), TAKE(drawing->parts.at[part]), layout->style,
			       layout->quantity };

	for (size_t i = 0; i < count; i++) {
		struct sums *sums = &drawing->sums[part * count + i];
		struct series series = drawing->selection->series.at[i];

		if (!sums->values)
			continue;
		series.name = xstrdup(series.name);
		series.values = finish_sums(sums, layout->style, steps + 1);
		series.whole = series.values[steps];
		*VECTOR_PUSH(&chart.series) = series;
	}
	if (!chart.series.count)
		chart.why_empty = drawing->has_rows && !drawing->has_values
					  ? "Unknown: the recording does not tell."
					  : "None on record in this window.";
	*VECTOR_PUSH(&drawing->section->charts) = chart;
}

static void drawing_scope_end(struct drawing *drawing)
{
	for (size_t i = 0;
	     drawing->sums && i < drawing->parts.count * drawing->selection->series.count; i++) {
		free(drawing->sums[i].values);
		free(drawing->sums[i].weights);
	}
	VECTOR_EACH(part, &drawing->parts)
		free(*part);
	free(drawing->sums);
	free(drawing->parts.at);
	free(drawing->part_of_cpu.at);
	series_selection_destroy(drawing->selection);
}

static struct error *draw(struct section *section, const struct chart_layout *layout,
			  struct tally *tally, const struct document_limits *limits)
{
	SCOPED(drawing)
	struct drawing drawing = { layout, section, series_selection_create(layout),
				   .last_bucket = INT64_MIN };

	TRY(chart_rows_each(tally, layout, survey_row, &drawing));
	series_selection_settle(drawing.selection, limits);
	if (drawing.selection->note)
		notes_add(&section->notes, "%s: %s. %s.csv has them all.", layout->title,
			  drawing.selection->note, section->name);
	settle_parts(&drawing, limits->parts);

	drawing.sums =
		xcalloc(drawing.parts.count * drawing.selection->series.count, sizeof(struct sums));
	memset(section->timeline.lost, 0, section->timeline.count * sizeof(int64_t));
	TRY(chart_rows_each(tally, layout, add_row, &drawing));
	for (size_t part = 0; part < drawing.parts.count; part++)
		finish_chart(&drawing, part);
	return NULL;
}

struct error *charts_add(struct section *section, const struct section_layout *layout,
			 struct tally *tally, int64_t interval,
			 const struct document_limits *limits)
{
	section->timeline = timeline_for(tally_window(tally), interval, limits->steps);
	if (section->timeline.step != interval)
		notes_add(
			&section->notes,
			"The interval is widened from %s to %s, to stay within %s steps. The CSV "
			"files keep it; for more detail here, narrow the window with --from and --to.",
			duration_text(interval).at, duration_text(section->timeline.step).at,
			count_text(limits->steps).at);
	for (const struct chart_layout *chart = layout->charts; chart->title; chart++)
		TRY(draw(section, chart, tally, limits));
	return NULL;
}
