#include "analyzer/gate/extract.h"

#include <inttypes.h>

#include "formats/output/grid.h"
#include "util/text.h"
#include "util/uint128.h"

/* Every table starts with start, length and lost. */
#define FIRST_KEY 3
/* A spreadsheet shows, and so saves, eleven characters of a number. */
#define DIGITS_LIMIT INT64_C(10000000000)

struct recipe;

struct measuring {
	struct metrics *metrics;
	const struct recipe *recipe;
	struct tally *tally;
	const struct window *window;
	size_t key_count;
	struct text subject;
};

struct recipe {
	const char *table;
	enum part part;
	const char *by, *values;
	/* NULL for a table of buckets, which gives its one value's peak. */
	void (*read_total)(struct measuring *measuring, const struct grid *grid);
	enum metric_id metrics[8]; /* one for each value, in their order */
};

static int64_t scaled(int64_t amount, int64_t scale, int64_t divisor)
{
	return MIN(uint128_ratio(uint128_multiply(amount, scale), divisor), QUANTITY_MAX);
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

/* The keys joined by "/". It holds until the next call. */
static const char *subject_of(struct measuring *measuring, const struct cell *keys, size_t count)
{
	struct text *subject = &measuring->subject;
	enum part part = measuring->recipe->part;

	subject->count = 0;
	for (size_t i = 0; i < count; i++) {
		text_add(subject, "/", i > 0);
		if (keys[i].text)
			text_add(subject, keys[i].text, strlen(keys[i].text));
		else if (keys[i].is_number)
			text_printf(subject, "%" PRIu64, (uint64_t)keys[i].number);
		else
			text_printf(subject, "unknown");
	}
	return part == PART_RT || part == PART_WAKEUPS ? stable_task_name(subject->at)
						       : subject->at;
}

/* A sum becomes a sum per second of KNOWN time. */
static void add_value(struct measuring *measuring, enum metric_id id, const char *subject,
		      int64_t value, int64_t known)
{
	const struct metric *metric = &metric_catalog[id];

	if (metric->dimension != DIMENSION_TIME) {
		if (known <= 0)
			return;
		value = scaled(value,
			       metric->dimension == DIMENSION_RATE ? NS_PER_S * 1000000 : NS_PER_S,
			       known);
	}
	metrics_add(measuring->metrics, metric, subject, value);
}

static int64_t window_length(const struct window *window)
{
	return window->end - window->start;
}

static void narrow_known(struct measuring *measuring, int64_t known)
{
	int64_t length = window_length(measuring->window);
	int64_t *share = &measuring->metrics->known[measuring->recipe->part];

	*share = MIN(*share, length > 0 ? scaled(known, WHOLE_SHARE, length) : 0);
}

static void read_values(struct measuring *measuring, const struct grid *grid)
{
	struct metrics *metrics = measuring->metrics;
	int64_t known = window_length(measuring->window) - measuring->window->lost;
	size_t first_value = FIRST_KEY + measuring->key_count;

	for (size_t row = 0; row < grid->row_count; row++) {
		const struct cell *cells = grid_row(grid, row);
		const char *subject =
			subject_of(measuring, cells + FIRST_KEY, measuring->key_count);

		for (size_t i = first_value; i < grid->column_count; i++) {
			enum metric_id id = measuring->recipe->metrics[i - first_value];
			enum part part = metric_catalog[id].part;

			if (!cells[i].is_number)
				continue;
			/* Holds and service times are empty unless their ends were recorded. */
			metrics->gives[part] = true;
			metrics->known[part] = metrics->known[measuring->recipe->part];
			add_value(measuring, id, subject, cells[i].number, known);
		}
	}
}

struct cpu_times {
	int64_t *at;
	size_t count, capacity;
};

/*
 * A gap hides the switches of one CPU only, so each CPU has a known time of its own. Nothing is
 * made up for other unknown time: while a CPU is offline, its tasks run on the others.
 */
static void read_runtimes(struct measuring *measuring, const struct grid *grid)
{
	enum {
		CPU = FIRST_KEY,
		COMM,
		RUNTIME,
		UNKNOWN
	};
	SCOPED(free) struct cpu_times unknown = { 0 };

	for (size_t row = 0; row < grid->row_count; row++) {
		const struct cell *cells = grid_row(grid, row);

		*VECTOR_REACH(&unknown, cells[CPU].number) += cells[UNKNOWN].number;
	}
	for (size_t row = 0; row < grid->row_count; row++) {
		const struct cell *cells = grid_row(grid, row);
		int64_t length = window_length(measuring->window);
		int64_t unexplained = *VECTOR_REACH(&unknown, cells[CPU].number);

		narrow_known(measuring, length - unexplained);
		if (cells[RUNTIME].number)
			add_value(measuring, RT_RUNTIME, subject_of(measuring, &cells[COMM], 1),
				  cells[RUNTIME].number,
				  length - MIN(unexplained, measuring->window->lost));
	}
}

static void read_frequencies(struct measuring *measuring, const struct grid *grid)
{
	enum {
		CPU = FIRST_KEY,
		KHZ,
		RESIDENCY
	};
	SCOPED(free) struct cpu_times known = { 0 };
	SCOPED(free) VECTOR(struct uint128) cycles = { 0 };

	for (size_t row = 0; row < grid->row_count; row++) {
		const struct cell *cells = grid_row(grid, row);
		struct uint128 *sum = VECTOR_REACH(&cycles, cells[CPU].number);

		*sum = uint128_add(*sum,
				   uint128_multiply(cells[KHZ].number, cells[RESIDENCY].number));
		*VECTOR_REACH(&known, cells[CPU].number) +=
			cells[KHZ].is_number ? cells[RESIDENCY].number : 0;
	}
	for (size_t row = 0; row < grid->row_count; row++) {
		const struct cell *cells = grid_row(grid, row);
		int64_t time = *VECTOR_REACH(&known, cells[CPU].number);

		if (!cells[KHZ].is_number || !time)
			continue;

		SCOPED(free)
		char *subject = xasprintf("cpu%s", subject_of(measuring, &cells[CPU], 2));

		metrics_add(measuring->metrics, &metric_catalog[FREQ_RESIDENCY], subject,
			    scaled(cells[RESIDENCY].number, WHOLE_SHARE, time));
	}
	for (size_t cpu = 0; cpu < known.count; cpu++) {
		if (!known.at[cpu])
			continue;

		SCOPED(free) char *subject = xasprintf("cpu%zu", cpu);

		narrow_known(measuring, known.at[cpu]);
		metrics_add(measuring->metrics, &metric_catalog[FREQ_MEAN], subject,
			    uint128_ratio(*VECTOR_REACH(&cycles, cpu), known.at[cpu]));
	}
}

static const struct recipe recipes[METRICS_QUERIES] = {
	{ "rt", PART_RT, "cpu,comm", "runtime,unknown", read_runtimes },
	{ "rt", PART_RT, "comm", "runtime", NULL, { RT_RUNTIME_PEAK } },
	{ "wakeups",
	  PART_WAKEUPS,
	  "comm",
	  "latency_p99,latency_max",
	  read_values,
	  { WAKEUPS_LATENCY_P99, WAKEUPS_LATENCY_MAX } },
	{ "locks",
	  PART_LOCKS,
	  "tree",
	  "wait,wait_mean,wait_p99,wait_max,acquires,hold,hold_mean,hold_max",
	  read_values,
	  { LOCKS_WAIT, LOCKS_WAIT_MEAN, LOCKS_WAIT_P99, LOCKS_WAIT_MAX, LOCKS_ACQUIRES, LOCKS_HOLD,
	    LOCKS_HOLD_MEAN, LOCKS_HOLD_MAX } },
	{ "locks", PART_LOCKS, "tree", "wait", NULL, { LOCKS_WAIT_PEAK } },
	{ "contention",
	  PART_CONTENTION,
	  "type",
	  "wait_mean",
	  read_values,
	  { CONTENTION_WAIT_MEAN } },
	{ "freq", PART_FREQ, "cpu,freq_khz", "residency", read_frequencies },
	{ "io",
	  PART_IO,
	  "dev,op",
	  "bytes,service_mean",
	  read_values,
	  { IO_BYTES, IO_SERVICE_MEAN } },
	{ "spans",
	  PART_SPANS,
	  "name",
	  "calls,span_mean,span_p99",
	  read_values,
	  { SPANS_CALLS, SPANS_SPAN_MEAN, SPANS_SPAN_P99 } },
};

struct error *metrics_queries_init(struct metrics_queries *queries)
{
	for (size_t i = 0; i < METRICS_QUERIES; i++) {
		struct query_text text = {
			.shape = recipes[i].read_total ? SHAPE_TOTAL : SHAPE_BUCKETS,
			.recorded_only = recipes[i].read_total != NULL,
			.by = recipes[i].by,
			.values = recipes[i].values,
		};

		TRY(query_create(analysis_find(recipes[i].table), &text, &queries->at[i]));
	}
	return NULL;
}

void metrics_queries_scope_end(struct metrics_queries *queries)
{
	for (size_t i = 0; i < METRICS_QUERIES; i++)
		query_scope_end(&queries->at[i]);
}

struct peak {
	const char *subject;
	int64_t bucket, sum, worst;
};

struct peak_sink {
	struct table_sink sink;
	struct measuring *measuring;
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
	int64_t time = cells[FIRST_KEY + 1].number;

	if (!time)
		return true;

	const char *subject = metrics_keep(peaks->measuring->metrics,
					   subject_of(peaks->measuring, &cells[FIRST_KEY], 1));
	struct peak *peak = map_insert(&peaks->peaks, MAP_KEY((uintptr_t)subject));

	peak->subject = subject;
	peak->sum = MIN(time, QUANTITY_MAX) + (peak->bucket == cells[0].number ? peak->sum : 0);
	peak->sum = MIN(peak->sum, QUANTITY_MAX);
	peak->bucket = cells[0].number;
	peak->worst = MAX(peak->worst, peak->sum);
	return true;
}

static struct error *read_peaks(struct measuring *measuring)
{
	struct peak_sink sink = { { .begin = peak_begin, .row = peak_row }, measuring };

	map_init(&sink.peaks, 1, sizeof(struct peak));

	struct error *error = view_write(&measuring->tally, NULL, 1, &sink.sink);

	MAP_EACH(struct peak, peak, &sink.peaks)
		add_value(measuring, measuring->recipe->metrics[0], peak->subject, peak->worst, 0);
	map_deinit(&sink.peaks);
	return error;
}

static struct error *read_total(struct measuring *measuring)
{
	SCOPED(grid) struct grid *grid = grid_create();
	const struct recipe *recipe = measuring->recipe;

	measuring->key_count = strchr(recipe->by, ',') ? 2 : 1;
	measuring->metrics->gives[recipe->part] = true;
	measuring->metrics->known[recipe->part] = WHOLE_SHARE;
	narrow_known(measuring, window_length(measuring->window) - measuring->window->lost);
	TRY(view_write(&measuring->tally, NULL, 1, &grid->sink));
	recipe->read_total(measuring, grid);
	return NULL;
}

static int64_t round_to_digits(int64_t value)
{
	int64_t step = 1;

	while (value / step >= DIGITS_LIMIT)
		step *= 10;
	return MIN((value + step / 2) / step, QUANTITY_MAX / step) * step;
}

/* Where several rows have one subject, sums add up, and of anything else the worst counts. */
static void merge_readings(struct metrics *metrics)
{
	struct reading *last = NULL;

	VECTOR_SORT(&metrics->readings, reading_compare);
	VECTOR_EACH(reading, &metrics->readings) {
		if (!last || reading_compare(last, reading)) {
			last = last ? last + 1 : reading;
			*last = *reading;
		} else if (reading->metric->traits & METRIC_SUM) {
			last->value = MIN(last->value + reading->value, QUANTITY_MAX);
		} else {
			last->value = MAX(last->value, reading->value);
		}
	}
	metrics->readings.count = last ? last + 1 - metrics->readings.at : 0;
	VECTOR_EACH(reading, &metrics->readings) {
		if (reading->metric->part != PART_META)
			reading->value = round_to_digits(reading->value);
	}
}

static void add_window(struct metrics *metrics, const struct run *run, size_t first)
{
	int64_t start = run->recording->found.first, end = run->recording->found.last, lost = 0;

	for (size_t i = 0; i < METRICS_QUERIES; i++) {
		const struct tally *tally = run->answers[first + i].tally;
		const struct window *window = tally ? tally_window(tally) : NULL;

		if (!window)
			continue;
		start = window->origin;
		end = window->end;
		if (window->lost)
			lost = MAX(
				lost,
				MAX(scaled(window->lost, WHOLE_SHARE, window_length(window)), 1));
	}
	metrics->run_id = checksum_add(checksum_add(0, start), end);
	metrics_add(metrics, &metric_catalog[META_WINDOW], "", end - start);
	metrics_add(metrics, &metric_catalog[META_LOST], "", lost);
}

struct error *metrics_extract(const struct run *run, size_t first, const struct settings *settings,
			      struct metrics **ret)
{
	SCOPED(metrics) struct metrics *metrics = metrics_create();

	metrics_note_settings(metrics, settings);
	metrics->damaged = run->recording->damaged;
	metrics->lost_untimed = run->recording->found.has_unplaced_loss;
	add_window(metrics, run, first);
	for (size_t i = 0; i < METRICS_QUERIES; i++) {
		struct measuring measuring = { metrics, &recipes[i],
					       run->answers[first + i].tally };

		if (!measuring.tally)
			continue;
		measuring.window = tally_window(measuring.tally);

		struct error *error =
			recipes[i].read_total ? read_total(&measuring) : read_peaks(&measuring);

		free(measuring.subject.at);
		TRY(error);
	}
	merge_readings(metrics);
	TRY(names_check(metrics->names));
	*ret = TAKE(metrics);
	return NULL;
}
