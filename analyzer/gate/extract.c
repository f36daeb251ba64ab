#include "analyzer/gate/extract.h"

#include "analyzer/gate/checksum.h"
#include "analyzer/gate/run_options.h"
#include "formats/output/grid.h"
#include "util/map.h"
#include "util/text.h"

/* Every table starts with start, length and lost. */
#define FIRST_KEY 3
/* A spreadsheet shows, and so saves, eleven characters of a number. */
#define DIGITS_LIMIT INT64_C(10000000000)

/* The plain metrics of a set are the columns of one total. Any other has a query to itself. */
static bool shares_query(const struct metric *metric)
{
	return !metric->by && !metric->where && !metric->read && !(metric->traits & METRIC_PEAK);
}

static struct error *add_query(struct metrics_plan *plan, const struct analysis *analysis,
			       const struct gate_metric *metric, const char *values)
{
	const struct metric *declared = metric->declared;
	bool is_peak = declared->traits & METRIC_PEAK;
	struct query_text text = {
		.shape = is_peak ? SHAPE_BUCKETS : SHAPE_TOTAL,
		.recorded_only = !is_peak,
		.by = declared->by ?: analysis->metrics->by,
		.values = values,
		.where = &declared->where,
		.where_count = declared->where != NULL,
	};
	struct query *query;

	TRY(error_wrap(query_create(analysis, &text, &query), "%s is badly declared",
		       metric->name));
	*VECTOR_PUSH(&plan->queries) = query;
	return NULL;
}

static struct error *plan_shared_query(struct metrics_plan *plan, const struct analysis *analysis)
{
	SCOPED(free) struct text values = { 0 };
	const struct gate_metric *last = NULL;
	size_t count = 0;

	VECTOR_EACH(metric, &plan->catalogue->metrics) {
		if (!(*metric)->declared || (*metric)->part->analysis != analysis ||
		    !shares_query((*metric)->declared))
			continue;
		last = *metric;
		text_list(&values, "%s", last->declared->value);
		*VECTOR_PUSH(&plan->sources) =
			(struct metric_source){ last, plan->queries.count, count++ };
	}
	return last ? add_query(plan, analysis, last, values.at) : NULL;
}

struct error *metrics_plan_init(struct metrics_plan *plan, const struct catalogue *catalogue)
{
	const struct analysis *analysis = NULL;

	plan->catalogue = catalogue;
	VECTOR_EACH(entry, &catalogue->metrics) {
		const struct gate_metric *metric = *entry;

		if (!metric->declared || !metric->part->analysis)
			continue;
		if (metric->part->analysis != analysis) {
			analysis = metric->part->analysis;
			TRY(plan_shared_query(plan, analysis));
		}
		if (shares_query(metric->declared))
			continue;
		*VECTOR_PUSH(&plan->sources) =
			(struct metric_source){ metric, plan->queries.count };
		TRY(add_query(plan, analysis, metric, metric->declared->value));
	}
	return NULL;
}

void metrics_plan_scope_end(struct metrics_plan *plan)
{
	VECTOR_EACH(query, &plan->queries)
		query_destroy(*query);
	free(plan->queries.at);
	free(plan->sources.at);
}

/* The kernel numbers these threads anew at each boot. */
static const char *stable_task_name(const char *comm)
{
	static const char *const binders[] = { "binder:", "Binder:", "HwBinder:" };
	static const char *const stable[] = { "binder:*", "Binder:*", "HwBinder:*" };

	if (text_after(comm, "kworker/") && !text_after(comm, "kworker/R-"))
		return "kworker/*";
	for (size_t i = 0; i < COUNT_OF(binders); i++) {
		const char *rest = text_after(comm, binders[i]);

		if (rest && is_digit(*rest))
			return stable[i];
	}
	return comm;
}

const char *stable_subject(const struct gate_metric *metric, const char *subject)
{
	return metric->traits & METRIC_OF_TASKS ? stable_task_name(subject) : subject;
}

/* Makes a reading of each row's value with the index VALUE. */
static void read_column(struct metric_rows *rows, enum dimension dimension,
			const struct query *query, size_t value)
{
	int64_t divisor = dimension_is_per_second(dimension) ? rows->length - rows->lost : 1;

	for (size_t row = 0; row < rows->count && divisor > 0; row++) {
		const struct cell *cells = metric_row(rows, row);
		const struct cell *cell = &cells[query->key_count + value];

		if (!cell->is_number)
			continue;

		SCOPED(free) char *subject = metric_subject(cells, query->key_count);
		int64_t number = cell->is_unsigned ? INT64_MAX : cell->number;

		metric_put(rows, metric_scale(number, dimension_scale(dimension), divisor), "%s",
			   subject);
	}
}

/*
 * A field or a level may hold any number, such as an address. One that a reading cannot hold is
 * left out, and is an error if the user asked for it.
 */
static struct error *keep_results(struct metrics *metrics, const struct gate_metric *metric,
				  struct metric_rows *rows)
{
	struct error *error = NULL;

	VECTOR_EACH(result, &rows->results) {
		if (!dimension_is_signed(metric->dimension) || llabs(result->value) < QUANTITY_MAX)
			metrics_add(metrics, metric, stable_subject(metric, result->subject),
				    result->value);
		else if (metric->definition && !error)
			error = error_new("its value for '%s' is past the limit of 4.5e12",
					  result->subject);
		free(result->subject);
	}
	free(rows->results.at);
	return error;
}

/* VALUE is the index of the metric's value among those of QUERY. Only a `read` needs SETTINGS. */
static struct error *read_total(struct metrics *metrics, const struct gate_metric *metric,
				const struct query *query, size_t value, struct tally *tally,
				const struct settings *settings)
{
	SCOPED(grid) struct grid *grid = grid_create();
	const struct metric *declared = metric->declared;
	const struct window *window = tally_window(tally);
	int64_t length = window->end - window->start;

	TRY(view_write(&tally, NULL, 1, &grid->sink));

	struct metric_rows rows = { grid->row_count ? grid->cells.at + FIRST_KEY : NULL,
				    grid->row_count,
				    grid->column_count,
				    length,
				    window->lost,
				    settings,
				    .known = length - window->lost };

	if (declared && declared->read)
		declared->read(&rows);
	else
		read_column(&rows, metric->dimension, query, value);
	if (rows.results.count || !declared || !declared->part)
		metrics_give(metrics, metric->part,
			     length > 0 ? metric_scale(rows.known, WHOLE_SHARE, length) : 0);
	return keep_results(metrics, metric, &rows);
}

struct peak {
	const char *subject;
	int64_t bucket, sum, worst;
};

struct peak_sink {
	struct table_sink sink;
	struct metrics *metrics;
	const struct gate_metric *metric;
	size_t key_count;
	struct map peaks; /* by the subject's address */
};

static void peak_begin(UNUSED struct table_sink *sink, UNUSED const struct column *columns,
		       UNUSED size_t count)
{
}

/* Several rows of a bucket may have one subject, as the kernel's workers do. */
static bool peak_row(struct table_sink *sink, const struct cell *cells)
{
	struct peak_sink *peaks = (struct peak_sink *)sink;
	int64_t time = cells[FIRST_KEY + peaks->key_count].number;

	if (!time)
		return true;

	SCOPED(free) char *keys = metric_subject(&cells[FIRST_KEY], peaks->key_count);
	const char *subject = metrics_keep(peaks->metrics, stable_subject(peaks->metric, keys));
	struct peak *peak = map_insert(&peaks->peaks, MAP_KEY((uintptr_t)subject));

	peak->subject = subject;
	peak->sum = MIN(time, QUANTITY_MAX) + (peak->bucket == cells[0].number ? peak->sum : 0);
	peak->sum = MIN(peak->sum, QUANTITY_MAX);
	peak->bucket = cells[0].number;
	peak->worst = MAX(peak->worst, peak->sum);
	return true;
}

static struct error *read_peaks(struct metrics *metrics, const struct gate_metric *metric,
				const struct query *query, struct tally *tally)
{
	struct peak_sink sink = {
		{ .begin = peak_begin, .row = peak_row }, metrics, metric, query->key_count
	};

	map_init(&sink.peaks, 1, sizeof(struct peak));

	struct error *error = view_write(&tally, NULL, 1, &sink.sink);

	MAP_EACH(struct peak, peak, &sink.peaks) {
		metrics_give(metrics, metric->part, WHOLE_SHARE);
		metrics_add(metrics, metric, peak->subject, peak->worst);
	}
	map_deinit(&sink.peaks);
	return error;
}

static int64_t round_to_digits(int64_t value)
{
	int64_t step = 1, size = llabs(value);

	while (size / step >= DIGITS_LIMIT)
		step *= 10;
	return ORDER(value, 0) * MIN((size + step / 2) / step, QUANTITY_MAX / step) * step;
}

/* Where several rows have one subject, sums add up, and of anything else the worst counts. */
static struct error *merge_readings(struct metrics *metrics)
{
	struct reading *last = NULL;

	VECTOR_SORT(&metrics->readings, reading_compare);
	VECTOR_EACH(reading, &metrics->readings) {
		if (!last || reading_compare(last, reading)) {
			last = last ? last + 1 : reading;
			*last = *reading;
		} else if (reading->metric->traits & METRIC_SUM) {
			last->value = metric_scale(last->value + reading->value, 1, 1);
		} else {
			last->value = MAX(last->value, reading->value);
		}
	}
	metrics->readings.count = last ? last + 1 - metrics->readings.at : 0;
	VECTOR_EACH(reading, &metrics->readings) {
		if (!metric_is_meta(reading->metric))
			reading->value = round_to_digits(reading->value);
	}
	return names_check(metrics->names);
}

/*
 * meta.lost counts the losses that concern the metrics of version 1, so that a later table cannot
 * change the verdict on an old baseline. A later table's losses are in its meta.known row.
 */
static void add_window(struct metrics *metrics, const struct metrics_plan *plan,
		       const struct run *run)
{
	int64_t start = run->recording->found.first, end = run->recording->found.last, lost = 0;

	VECTOR_EACH(source, &plan->sources) {
		const struct tally *tally = run->answers[source->query].tally;
		const struct window *window = tally ? tally_window(tally) : NULL;

		if (!window)
			continue;
		start = window->origin;
		end = window->end;
		if (window->lost && source->metric->in_version_1) {
			int64_t share =
				metric_scale(window->lost, WHOLE_SHARE, end - window->start);

			lost = MAX(lost, MAX(share, 1));
		}
	}
	metrics->run_id = checksum_add(checksum_add(0, start), end);
	metrics_add(metrics, plan->catalogue->window, "", end - start);
	metrics_add(metrics, plan->catalogue->lost, "", lost);
}

struct error *metrics_extract(const struct metrics_plan *plan, const struct run *run,
			      const struct settings *settings, struct metrics **ret)
{
	SCOPED(metrics) struct metrics *metrics = metrics_create(plan->catalogue);

	metrics_note_settings(metrics, settings);
	metrics->damaged = run->recording->damaged;
	metrics->lost_untimed = run->recording->found.has_unplaced_loss;
	add_window(metrics, plan, run);
	VECTOR_EACH(source, &plan->sources) {
		const struct query *query = plan->queries.at[source->query];
		struct tally *tally = run->answers[source->query].tally;

		metrics_learn(metrics, source->metric);
		if (tally && source->metric->traits & METRIC_PEAK)
			TRY(read_peaks(metrics, source->metric, query, tally));
		else if (tally)
			TRY(read_total(metrics, source->metric, query, source->value, tally,
				       settings));
	}
	TRY(merge_readings(metrics));
	*ret = TAKE(metrics);
	return NULL;
}

struct error *metrics_extract_more(struct metrics *metrics, const struct gate_metric *metric,
				   const struct query *query, struct tally *tally)
{
	metrics_learn(metrics, metric);
	if (tally)
		TRY(read_total(metrics, metric, query, 0, tally, NULL));
	return merge_readings(metrics);
}
