#include "analyzer/report/overlay.h"

#include <math.h>

#include "analyzer/gate/extract.h"
#include "analyzer/report/charts.h"
#include "util/text.h"

#define CHARTS_DRAWN_MAX 4
/* So many rows are tried, since several may give the same lines. */
#define ROWS_DRAWN_MAX 12
/* Lines look the same if they are within this share of a chart's height. */
#define ALIKE_SHARE 0.05
#define RUNS_DRAWN_MAX 10
#define STEPS_MAX 300

struct overlay {
	const struct comparison_row *rows[ROWS_DRAWN_MAX];
	struct query *queries[ROWS_DRAWN_MAX];
	size_t count;
	struct section *section;
};

static void overlay_scope_end(struct overlay *overlay)
{
	for (size_t i = 0; i < overlay->count; i++)
		query_destroy(overlay->queries[i]);
}

/* Whether the metric is a value of its table, which buckets can then show over time. */
static bool can_draw(const struct comparison_row *row)
{
	const struct metric *declared = row->metric->declared;

	return declared && (!declared->read || declared->dimension == DIMENSION_LOAD ||
			    declared->dimension == DIMENSION_POWER);
}

static enum quantity quantity_of(const struct gate_metric *metric, const struct value *value)
{
	if (value->type == COLUMN_DURATION)
		return QUANTITY_NS;
	if (metric->dimension == DIMENSION_THROUGHPUT)
		return QUANTITY_BYTES;
	return metric->dimension == DIMENSION_POWER ? QUANTITY_MICROJOULES : QUANTITY_NUMBER;
}

static struct error *add_row(struct overlay *overlay, const struct comparison_row *row)
{
	const struct metric *declared = row->metric->declared;
	const struct analysis *table = row->metric->part->analysis;
	SCOPED(free) char *value = xstrndup(declared->value, strcspn(declared->value, ","));
	/* A metric with code of its own may ask for more keys than its subject has. */
	bool keeps_keys = declared->by && (!declared->read || text_equal(declared->by, "none"));
	struct query_text text = { .by = keeps_keys ? declared->by : table->metrics->by,
				   .values = value,
				   .where = declared->where,
				   .where_count = metric_where_count(declared),
				   .recorded_only = true };

	TRY(query_create(table, &text, &overlay->queries[overlay->count]));
	overlay->queries[overlay->count]->buckets_start_with_window = true;
	overlay->rows[overlay->count++] = row;
	return NULL;
}

static bool has_changed(const struct comparison_row *row)
{
	return row->verdict < VERDICT_NOISE && row->verdict != VERDICT_HOLDS;
}

static struct error *choose_rows(struct overlay *overlay, const struct comparison *comparison)
{
	VECTOR_EACH(row, &comparison->rows) {
		if (overlay->count < ROWS_DRAWN_MAX && has_changed(row) && can_draw(row))
			TRY(add_row(overlay, row));
	}
	return NULL;
}

/* Makes the series of one run out of the rows that are about the subject. */
struct series_sink {
	struct table_sink sink;
	const struct comparison_row *row;
	const struct query *query;
	const struct time_axis *axis;
	int64_t first; /* the run's start */
	size_t steps; /* its whole buckets */
	double *values;
};

static bool take_row(struct table_sink *sink, const struct cell *cells)
{
	struct series_sink *series = (struct series_sink *)sink;
	const struct cell *cell = &cells[BUCKET_COLUMNS + series->query->key_count];
	int64_t offset = cells[START_CELL].number - series->first;

	if (offset < 0 || offset / series->axis->step >= (int64_t)series->steps)
		return true;

	double *value = &series->values[offset / series->axis->step];
	SCOPED(free)
	char *subject = metric_subject(cells + BUCKET_COLUMNS, series->query->key_count);

	if (cells[LOST_CELL].number)
		*value = NAN;
	else if (cell->is_number &&
		 text_equal(stable_subject(series->row->metric, subject), series->row->subject))
		*value = series->row->metric->traits & METRIC_SUM ? *value + cell->number
								  : fmax(*value, cell->number);
	return true;
}

/* A run's last bucket is cut short, and would show a dip that is not there. */
static struct error *add_series(struct overlay *overlay, size_t index, struct tally *tally,
				struct series series)
{
	const struct time_axis *axis = &overlay->section->axis;
	const struct window *window = tally_window(tally);
	int64_t first = window->start;
	size_t steps = MIN((size_t)(MAX(window->end - first, 0) / axis->step), axis->count);
	bool is_sum = overlay->rows[index]->metric->traits & METRIC_SUM;

	series.name = xstrdup(series.name);
	series.values = xcalloc(axis->count, sizeof(double));
	*VECTOR_PUSH(&overlay->section->charts.at[index].series) = series;
	for (size_t i = 0; i < axis->count; i++)
		series.values[i] = is_sum && i < steps ? 0 : NAN;

	struct series_sink sink = { { .row = take_row },
				    overlay->rows[index],
				    overlay->queries[index],
				    axis,
				    first,
				    steps,
				    series.values };

	return view_write(&tally, NULL, 1, &sink.sink);
}

static struct error *add_run(struct overlay *overlay, const struct sample *sample, enum side side,
			     const struct settings *settings)
{
	static const uint32_t colours[SIDES] = { 0x0072b2, 0xd55e00 };
	SCOPED(free) char *name = xasprintf("%s: %s", side_names[side], sample->name);
	SCOPED(results) struct results *results = NULL;

	TRY(run_trace(sample->name,
		      (struct pass_plan){ NULL, settings, overlay->queries, overlay->count },
		      &results));
	for (size_t i = 0; i < overlay->count; i++) {
		if (results->answers[i].tally)
			TRY(add_series(overlay, i, results->answers[i].tally,
				       (struct series){ name, SERIES_NAMED, side, colours[side] }));
	}
	return NULL;
}

/* The window of the longest trace, or 0 if a side has no trace. */
static int64_t longest_trace(const struct comparison *comparison)
{
	int64_t longest[SIDES] = { 0 };

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side]) {
			if (sample->is_trace_file)
				longest[side] = MAX(longest[side], metrics_window(sample->metrics));
		}
	}
	return longest[SIDE_BASE] && longest[SIDE_NEW] ? MAX(longest[SIDE_BASE], longest[SIDE_NEW])
						       : 0;
}

static void add_charts(struct overlay *overlay)
{
	for (size_t i = 0; i < overlay->count; i++) {
		const struct value *value = overlay->queries[i]->values;
		bool is_power = overlay->rows[i]->metric->dimension == DIMENSION_POWER;
		SCOPED(free) char *title = row_title(overlay->rows[i]);

		*VECTOR_PUSH(&overlay->section->charts) =
			(struct chart){ xasprintf("%s%s, in each %s", title,
						  is_power ? ": the power model's energy" : "",
						  duration_text(overlay->section->axis.step).at),
					NULL, CHART_MEANS,
					quantity_of(overlay->rows[i]->metric, value),
					.plural = "runs" };
	}
}

static double highest_of(const struct chart *chart, size_t steps)
{
	double highest = NAN;

	VECTOR_EACH(series, &chart->series) {
		for (size_t i = 0; i < steps; i++)
			highest = fmax(highest, fabs(series->values[i]));
	}
	return highest;
}

/*
 * Charts are often near copies, such as those of a span and of its parent, or of a maximum and a
 * 99th percentile.
 */
static bool look_the_same(const struct chart *a, const struct chart *b, size_t steps)
{
	double room = ALIKE_SHARE * highest_of(a, steps);
	size_t apart = 0, points = 0;

	if (a->series.count != b->series.count || a->quantity != b->quantity)
		return false;
	for (size_t run = 0; run < a->series.count; run++) {
		const double *first = a->series.at[run].values, *second = b->series.at[run].values;

		for (size_t i = 0; i < steps; i++) {
			if (isnan(first[i]) && isnan(second[i]))
				continue;
			points++;
			apart += !(fabs(first[i] - second[i]) <= room);
		}
	}
	return 10 * apart <= points;
}

static void keep_distinct_charts(struct section *section)
{
	size_t kept = 0;

	VECTOR_EACH(chart, &section->charts) {
		bool is_wanted = kept < CHARTS_DRAWN_MAX;

		for (size_t i = 0; i < kept && is_wanted; i++)
			is_wanted =
				!look_the_same(&section->charts.at[i], chart, section->axis.count);
		if (is_wanted)
			section->charts.at[kept++] = *chart;
		else
			chart_release(chart);
	}
	section->charts.count = kept;
}

/* A chart with no value loses its series, and says why. */
static void explain_empty(struct chart *chart, const struct time_axis *axis)
{
	if (!isnan(highest_of(chart, axis->count)))
		return;
	chart->why_empty =
		!chart->series.count ? "None of the traces gives it."
		: axis->end < axis->step
			? "No run lasts for a whole step. Use a shorter --interval."
			: "No whole step has a value: it came only in a run's last moments, or "
			  "where events were lost. Try a shorter --interval.";
	chart_drop_series(chart);
}

struct error *overlay_add(struct document *document, const struct comparison *comparison,
			  const struct settings *settings)
{
	SCOPED(overlay) struct overlay overlay = { 0 };
	int64_t length = longest_trace(comparison);
	/* It borrows all that SETTINGS owns, and differs only in its interval. */
	struct settings widened = *settings;

	if (length)
		TRY(choose_rows(&overlay, comparison));
	if (!overlay.count)
		return NULL;
	overlay.section = VECTOR_PUSH(&document->sections);
	*overlay.section = (struct section){
		xstrdup("overlay"), xstrdup("Base and new over time, aligned at their starts"),
		time_axis_for(&(struct window){ 0, length }, settings->interval, STEPS_MAX)
	};
	overlay.section->axis.is_relative = true;
	widened.interval = overlay.section->axis.step;
	notes_add(&overlay.section->notes,
		  "Each line is a run, from its start to its last whole step. It breaks where the "
		  "step has no value, or events were lost.");
	add_charts(&overlay);
	for (enum side side = 0; side < SIDES; side++) {
		size_t drawn = 0;

		VECTOR_EACH(sample, &comparison->runs[side]) {
			if (sample->is_trace_file && drawn++ < RUNS_DRAWN_MAX)
				TRY(add_run(&overlay, sample, side, &widened));
		}
		if (drawn > RUNS_DRAWN_MAX)
			notes_add(&overlay.section->notes,
				  "Only the first %d traces of a side are drawn.", RUNS_DRAWN_MAX);
	}
	VECTOR_EACH(chart, &overlay.section->charts)
		explain_empty(chart, &overlay.section->axis);
	keep_distinct_charts(overlay.section);
	return NULL;
}
