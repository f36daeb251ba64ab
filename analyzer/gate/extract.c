#include "analyzer/gate/extract.h"

#include <inttypes.h>

#include "analyzer/engine/loss_warnings.h"
#include "analyzer/gate/metrics_file.h"
#include "analyzer/gate/run_options.h"
#include "formats/output/grid.h"
#include "util/map.h"
#include "util/text.h"

/* Plain metrics of one table share a query, as its columns. Any other needs its own query. */
static bool shares_query(const struct metric *metric)
{
	return !metric->by && !metric->where[0] && !metric->read && !(metric->traits & METRIC_PEAK);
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
		.where = declared->where,
		.where_count = metric_where_count(declared),
	};
	struct query *query;

	TRY(error_wrap(query_create(analysis, &text, &query), "%s is badly declared",
		       metric->name));
	query->is_unasked = true;
	VECTOR_EACH(source, &plan->sources) {
		size_t next = query->value_count;

		if (source->query == plan->queries.count && !declared->read &&
		    query_add_unfinished(query, source->value))
			source->unfinished = next;
	}
	*VECTOR_PUSH(&plan->queries) = query;
	return NULL;
}

static struct error *plan_shared_query(struct metrics_plan *plan, const struct analysis *analysis)
{
	SCOPED(free) struct text values = { 0 };
	const struct gate_metric *last = NULL;
	size_t count = 0;

	VECTOR_EACH(metric, &plan->catalogue->metrics) {
		if (!metric->declared || metric->part->analysis != analysis ||
		    !shares_query(metric->declared))
			continue;
		last = metric;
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
	VECTOR_EACH(metric, &catalogue->metrics) {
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

const char *stable_subject(const struct gate_metric *metric, const char *subject)
{
	return metric->traits & METRIC_OF_TASKS ? stable_task_name(subject) : subject;
}

/* A table would not have a row that has nothing but unfinished stretches. */
static bool has_finished(const struct query *query, const struct cell *values)
{
	for (size_t i = 0; i < query->value_count; i++) {
		if (!query->values[i].scope && values[i].number)
			return true;
	}
	return !query->takes_unfinished;
}

/* Makes a reading of each row's value with the index VALUE. */
static void read_column(struct metric_rows *rows, enum dimension dimension,
			const struct query *query, size_t value)
{
	int64_t divisor = dimension_is_per_second(dimension) ? rows->length - rows->lost : 1;

	for (size_t row = 0; row < rows->count && divisor > 0; row++) {
		const struct cell *cells = metric_row(rows, row),
				  *values = cells + query->key_count;
		const struct cell *cell = &values[value];

		if (!cell->is_number ||
		    (!query->values[value].scope && !has_finished(query, values)))
			continue;

		SCOPED(free) char *subject = metric_subject(cells, query->key_count);
		int64_t number = cell->is_unsigned ? INT64_MAX : cell->number;

		metric_put(rows, metric_scale(number, dimension_scale(dimension), divisor), "%s",
			   subject);
	}
}

/*
 * Moves the results of ROWS to LIST. A field or a level may hold any number, such as an address.
 * One that a reading cannot hold is left out, and is an error if the user asked for it.
 */
static struct error *keep_results(struct metrics *metrics, struct readings *list,
				  const struct gate_metric *metric, struct metric_rows *rows)
{
	struct error *error = NULL;

	VECTOR_EACH(result, &rows->results) {
		if (!dimension_is_signed(metric->dimension) || llabs(result->value) < QUANTITY_MAX)
			metrics_add(metrics, list, metric, stable_subject(metric, result->subject),
				    result->value);
		else if (metric->definition && !error)
			error = error_new("its value for '%s' is past the limit of 4.5e12",
					  result->subject);
		free(result->subject);
	}
	free(TAKE(rows->results.at));
	rows->results.count = rows->results.capacity = 0;
	return error;
}

/* TALLY answers QUERY, which has SOURCE's values. Only a metric's `read` needs SETTINGS. */
static struct error *read_total(struct metrics *metrics, const struct metric_source *source,
				const struct query *query, struct tally *tally,
				const struct settings *settings)
{
	SCOPED(grid) struct grid *grid = grid_create();
	const struct gate_metric *metric = source->metric;
	const struct metric *declared = metric->declared;
	const struct window *window = tally_window(tally);
	int64_t length = window->end - window->start;

	TRY(view_write(&tally, NULL, 1, &grid->sink));

	struct metric_rows rows = { grid->row_count ? grid->cells.at + BUCKET_COLUMNS : NULL,
				    grid->row_count,
				    grid->column_count,
				    length,
				    window->lost,
				    settings,
				    .known = length - window->lost };

	if (declared && declared->read)
		declared->read(&rows);
	else
		read_column(&rows, metric->dimension, query, source->value);
	if (rows.results.count || !declared || !declared->part)
		metrics_give(metrics, metric->part,
			     length > 0 ? metric_scale(rows.known, WHOLE_SHARE, length) : 0);
	TRY(keep_results(metrics, &metrics->readings, metric, &rows));
	if (!source->unfinished)
		return NULL;
	read_column(&rows, metric->dimension, query, source->unfinished);
	TRY(keep_results(metrics, &metrics->with_unfinished, metric, &rows));
	read_column(&rows, DIMENSION_TIME, query, source->unfinished + 1);
	return keep_results(metrics, &metrics->unfinished, metric, &rows);
}

/*
 * If a table's events were enabled and none happened, the run counts as measured, with no readings.
 */
static void give_if_enabled(struct metrics *metrics, const struct gate_metric *metric,
			    const struct query *query, const struct results *results,
			    bool has_table)
{
	const struct metric_set *set = query->analysis->metrics;
	const struct metric *declared = metric->declared;

	/* No change of frequency does not mean that there was no frequency. */
	if (metrics_gives(metrics, metric->part) || (set && set->often_unknown))
		return;
	if (declared && declared->part &&
	    !(declared->part_event && recording_enabled(results->recording, declared->part_event)))
		return;
	if (!has_table && !analysis_was_enabled(query->analysis, results->recording))
		return;
	metrics_give(metrics, metric->part, WHOLE_SHARE);
	metrics->parts.at[metric->part->index].is_quiet =
		!has_table && analysis_saw_nothing(query->analysis, results->recording);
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

/* Several rows of a bucket may have one subject, as the kernel's workers do. */
static bool peak_row(struct table_sink *sink, const struct cell *cells)
{
	struct peak_sink *peaks = (struct peak_sink *)sink;
	int64_t time = cells[BUCKET_COLUMNS + peaks->key_count].number;

	if (!time)
		return true;

	SCOPED(free) char *keys = metric_subject(&cells[BUCKET_COLUMNS], peaks->key_count);
	const char *subject = metrics_keep(peaks->metrics, stable_subject(peaks->metric, keys));
	struct peak *peak = map_insert(&peaks->peaks, MAP_KEY((uintptr_t)subject));

	peak->subject = subject;
	peak->sum = MIN(time, QUANTITY_MAX) +
		    (peak->bucket == cells[START_CELL].number ? peak->sum : 0);
	peak->sum = MIN(peak->sum, QUANTITY_MAX);
	peak->bucket = cells[START_CELL].number;
	peak->worst = MAX(peak->worst, peak->sum);
	return true;
}

static struct error *read_peaks(struct metrics *metrics, const struct gate_metric *metric,
				const struct query *query, struct tally *tally)
{
	struct peak_sink sink = { { .row = peak_row }, metrics, metric, query->key_count };

	map_init(&sink.peaks, 1, sizeof(struct peak));

	struct error *error = view_write(&tally, NULL, 1, &sink.sink);

	MAP_EACH(struct peak, peak, &sink.peaks) {
		metrics_give(metrics, metric->part, WHOLE_SHARE);
		metrics_add(metrics, &metrics->readings, metric, peak->subject, peak->worst);
	}
	map_deinit(&sink.peaks);
	return error;
}

/* Where several rows have one subject, sums add up if ADDS. Otherwise the worst counts. */
static void merge_list(struct readings *list, bool adds)
{
	struct reading *last = NULL;

	VECTOR_SORT(list, reading_compare);
	VECTOR_EACH(reading, list) {
		if (!last || reading_compare(last, reading)) {
			last = last ? last + 1 : reading;
			*last = *reading;
		} else if (adds && reading->metric->traits & METRIC_SUM) {
			last->value = metric_scale(last->value + reading->value, 1, 1);
		} else {
			last->value = MAX(last->value, reading->value);
		}
	}
	list->count = last ? last + 1 - list->at : 0;
	VECTOR_EACH(reading, list) {
		if (!metric_is_meta(reading->metric))
			reading->value = quantity_round(reading->value);
	}
}

static struct error *merge_readings(struct metrics *metrics)
{
	merge_list(&metrics->readings, true);
	merge_list(&metrics->unfinished, false);
	merge_list(&metrics->with_unfinished, true);
	return names_check(metrics->names);
}

static void add_window(struct metrics *metrics, const struct metrics_plan *plan,
		       const struct results *results)
{
	int64_t start = results->recording->found.first, end = results->recording->found.last,
		lost = 0;
	const struct window *with_most_loss = NULL;

	VECTOR_EACH(source, &plan->sources) {
		const struct tally *tally = results->answers[source->query].tally;
		const struct window *window = tally ? tally_window(tally) : NULL;

		if (!window)
			continue;
		start = window->origin;
		end = window->end;
		if (window->has_gaps && (!with_most_loss || window->lost > with_most_loss->lost))
			with_most_loss = window;
		if (window->lost) {
			int64_t share =
				metric_scale(window->lost, WHOLE_SHARE, end - window->start);

			lost = MAX(lost, MAX(share, 1));
		}
	}
	warn_of_losses(results->recording, with_most_loss, &metrics->warnings);
	metrics->run_id = checksum_add(checksum_add(0, start), end);
	metrics_add(metrics, &metrics->readings, plan->catalogue->window, "", end - start);
	metrics_add(metrics, &metrics->readings, plan->catalogue->lost, "", lost);
}

static void describe_recording(struct metrics *metrics, const struct recording *recording)
{
	uint64_t count = MAX(recording->stated_cpus, recorded_cpus(&recording->found));
	SCOPED(free) char *cpus = count ? xasprintf("%" PRIu64, count) : NULL;
	const char *facts[MACHINE_FACTS] = { recording->kernel, recording->architecture, cpus };

	for (enum machine_fact fact = 0; fact < MACHINE_FACTS; fact++) {
		if (facts[fact] && *facts[fact])
			metrics->machine[fact] = metrics_keep(metrics, facts[fact]);
	}
	metrics->damaged = recording->damaged;
	metrics->lost_untimed = recording->found.has_unplaced_loss;
	notes_add_all(&metrics->warnings, &recording->warnings);
}

struct error *metrics_extract(const struct metrics_plan *plan, const struct results *results,
			      const struct settings *settings, struct metrics **ret)
{
	SCOPED(metrics) struct metrics *metrics = metrics_create(plan->catalogue);

	metrics_note_settings(metrics, settings);
	describe_recording(metrics, results->recording);
	add_window(metrics, plan, results);
	VECTOR_EACH(source, &plan->sources) {
		const struct query *query = plan->queries.at[source->query];
		struct tally *tally = results->answers[source->query].tally;

		metrics_learn(metrics, source->metric);
		if (tally && source->metric->traits & METRIC_PEAK)
			TRY(read_peaks(metrics, source->metric, query, tally));
		else if (tally)
			TRY(read_total(metrics, source, query, tally, settings));
		give_if_enabled(metrics, source->metric, query, results, tally);
	}
	TRY(merge_readings(metrics));
	*ret = TAKE(metrics);
	return NULL;
}

struct error *metrics_extract_more(struct metrics *metrics, const struct gate_metric *metric,
				   const struct query *query, const struct results *results)
{
	struct metric_source source = { metric, .unfinished = query->takes_unfinished };

	metrics_learn(metrics, metric);
	if (results->answers->tally)
		TRY(read_total(metrics, &source, query, results->answers->tally, NULL));
	give_if_enabled(metrics, metric, query, results, results->answers->tally);
	return merge_readings(metrics);
}
