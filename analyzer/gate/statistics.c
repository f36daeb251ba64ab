#include "analyzer/gate/statistics.h"

#include <math.h>

#include "analyzer/gate/score_bound.h"

static int compare_values(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

void sorted_fill(const int64_t *values, size_t count, struct sorted *ret)
{
	ret->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (values[i] != NO_VALUE)
			ret->at[ret->count++] = values[i];
	}
	VECTOR_SORT(ret, compare_values);
}

int64_t sorted_median(const struct sorted *values)
{
	if (!values->count)
		return NO_VALUE;
	return floor_divide(values->at[(values->count - 1) / 2] + values->at[values->count / 2] + 1,
			    2);
}

int64_t median_of_values(const int64_t *values, size_t count)
{
	SCOPED(free) int64_t *room = xcalloc(count + 1, sizeof(int64_t));
	struct sorted sorted = { room };

	sorted_fill(values, count, &sorted);
	return sorted_median(&sorted);
}

struct trimmed {
	double mean, variance; /* the variance is that of the mean */
	double freedom;
};

/* With CUT values taken off each end. */
static struct trimmed trim(const struct sorted *values, size_t cut)
{
	size_t kept = values->count - 2 * cut;
	const int64_t *middle = values->at + cut;
	double low = (double)middle[0], high = (double)middle[kept - 1], sum = 0;

	for (size_t i = 0; i < kept; i++)
		sum += (double)middle[i];

	/* Winsorized: each value that was cut counts as the nearest one that was kept. */
	double centre = (sum + (double)cut * (low + high)) / (double)values->count;
	double squares =
		(double)cut * ((low - centre) * (low - centre) + (high - centre) * (high - centre));

	for (size_t i = 0; i < kept; i++)
		squares += ((double)middle[i] - centre) * ((double)middle[i] - centre);
	return (struct trimmed){ sum / (double)kept, squares / (double)(kept * (kept - 1)),
				 (double)(kept - 1) };
}

static struct yuen compare_means(struct trimmed a, struct trimmed b)
{
	double variance = a.variance + b.variance;
	double spread = a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom;

	return (struct yuen){ b.mean - a.mean, sqrt(variance),
			      spread > 0 ? variance * variance / spread : a.freedom + b.freedom };
}

struct yuen yuen_compare(const struct sorted *first, const struct sorted *second)
{
	return compare_means(trim(first, first->count / 5), trim(second, second->count / 5));
}

/* Student's t at 97.5%. A table, because the functions of libm differ between hosts. */
static double critical_t(double freedom)
{
	static const struct {
		double freedom, t;
	} table[] = {
		{ 1, 12.7062 },	 { 1.2, 8.6488 }, { 1.5, 6.0167 }, { 2, 4.3027 },
		{ 2.5, 3.5747 }, { 3, 3.1824 },	  { 4, 2.7764 },   { 6, 2.4469 },
		{ 10, 2.2281 },	 { 20, 2.0860 },  { 1e9, 1.9600 },
	};
	size_t i = 1;

	while (i + 1 < COUNT_OF(table) && table[i].freedom < freedom)
		i++;

	/* It is close to a straight line in the inverse of the degrees of freedom. */
	double along = (1 / table[i - 1].freedom - 1 / freedom) /
		       (1 / table[i - 1].freedom - 1 / table[i].freedom);

	return table[i - 1].t + along * (table[i].t - table[i - 1].t);
}

int64_t yuen_uncertainty(const struct yuen *yuen)
{
	return (int64_t)MIN(critical_t(yuen->freedom) * yuen->error + 0.5, (double)QUANTITY_MAX);
}

bool rise_matters(int64_t from, int64_t to, int64_t floor)
{
	return to - from > floor && (to - from) * 100 > llabs(from) * THRESHOLD_PERCENT;
}

/* The ways to deal the runs out to the two sides, or some number above SPLITS_MAX. */
static size_t count_splits(size_t first, size_t second)
{
	size_t splits = 1;

	for (size_t i = 1; i <= MIN(first, second) && splits <= SPLITS_MAX; i++)
		splits = splits * (MAX(first, second) + i) / i;
	return splits;
}

bool enough_runs(size_t first, size_t second)
{
	return first >= 2 && second >= 2 && count_splits(first, second) > ALARM_ODDS;
}

enum clarity clarity_of_change(const int64_t *values, const size_t counts[2], int sign)
{
	SCOPED(free) int64_t *room = xcalloc(counts[0] + counts[1] + 1, sizeof(int64_t));
	struct sorted sides[2] = { { room }, { room + counts[0] } };

	sorted_fill(values, counts[0], &sides[0]);
	sorted_fill(values + counts[0], counts[1], &sides[1]);
	if (sides[0].count < 2 || sides[1].count < 2)
		return CLARITY_UNTESTED;

	const struct sorted *low = &sides[sign < 0], *high = &sides[sign >= 0];
	struct yuen yuen = yuen_compare(low, high);
	double uncertainty = (double)yuen_uncertainty(&yuen);
	int64_t top = low->at[low->count - 1], bottom = high->at[0];
	/* A side whose runs differ widely has a wide interval, however far it is from the other. */
	bool are_apart = bottom > top && enough_runs(low->count, high->count);

	if (bottom > top && (yuen.difference > (are_apart ? 2 : 4) * uncertainty ||
			     (are_apart && bottom > 2 * top)))
		return CLARITY_PLAIN;
	return are_apart || yuen.difference > uncertainty ? CLARITY_LIKELY : CLARITY_NOISE;
}

/* A series with the values of both sides in one order, so that no split has to sort. */
struct pooled {
	struct metric_samples *series;
	struct run_value *points;
	size_t count;
	int64_t fence; /* a value above it is taken for a disturbed run's */
	double observed;
	/* Among the series that score no higher: */
	int64_t as_clear; /* the splits in which one reaches `observed` */
	double critical; /* the highest score that is not yet an alarm */
};

struct test {
	VECTOR(struct pooled) pools;
	size_t runs;
	uint8_t *splits; /* one after another; the first is the real one */
	size_t split_count;
	struct sorted sides[2];
};

/* Four times the first or the third quartile, between the two nearest values. */
static int64_t quartile(const struct pooled *pool, size_t quarters)
{
	size_t place = (pool->count - 1) * quarters;
	int64_t low = pool->points[place / 4].value, high = pool->points[(place + 3) / 4].value;

	return 4 * low + (int64_t)(place % 4) * (high - low);
}

static void add_pool(struct test *test, struct metric_samples *series, const size_t runs[2])
{
	struct pooled pool = { series, xcalloc(test->runs, sizeof(struct run_value)) };

	for (size_t run = 0; run < test->runs; run++) {
		int64_t value =
			run < runs[0] ? series->values[0][run] : series->values[1][run - runs[0]];

		if (value != NO_VALUE)
			pool.points[pool.count++] = (struct run_value){ value, run };
	}
	qsort(pool.points, pool.count, sizeof(struct run_value), compare_values);
	/* Most series vary too little to matter in any split. */
	if (!pool.count ||
	    !rise_matters(pool.points[0].value, pool.points[pool.count - 1].value, series->floor)) {
		free(pool.points);
		return;
	}
	/* Tukey's: Q3 + 1.5 (Q3 - Q1). It ignores the sides, so the test stays exact. */
	pool.fence = (5 * quartile(&pool, 3) - 3 * quartile(&pool, 1)) / 8;
	*VECTOR_PUSH(&test->pools) = pool;
}

/* Of the values up to FENCE, or of all if that leaves fewer than two. */
static struct trimmed mean_within(const struct sorted *values, int64_t fence)
{
	struct sorted kept = *values;

	while (kept.count && kept.at[kept.count - 1] > fence)
		kept.count--;
	return trim(kept.count >= 2 ? &kept : values, 0);
}

static double t_of(struct yuen means)
{
	/* Runs that agree exactly are still only known to within a step. */
	return means.difference / MAX(means.error, 0.5);
}

/*
 * How clearly the series rises in SPLIT; minus infinity unless the rise matters.
 * Yuen's t alone trims nothing from four runs, and with five it cannot tell the real split from
 * the 25 that swap one run, which is then trimmed. Welch's t within the fence has neither fault,
 * but lets a mild or a low outlier in. Yuen's counts half, since its tails are the heavier.
 */
static double statistic(struct test *test, const struct pooled *pool, const uint8_t *split)
{
	struct sorted *sides = test->sides;

	sides[0].count = sides[1].count = 0;
	for (size_t i = 0; i < pool->count; i++) {
		struct sorted *side = &sides[split_has(split, pool->points[i].run)];

		side->at[side->count++] = pool->points[i].value;
	}
	if (!sides[0].count || !sides[1].count ||
	    !rise_matters(sorted_median(&sides[0]), sorted_median(&sides[1]),
			  pool->series->floor) ||
	    !enough_runs(sides[0].count, sides[1].count))
		return -INFINITY;

	return t_of(yuen_compare(&sides[0], &sides[1])) / 2 +
	       t_of(compare_means(mean_within(&sides[0], pool->fence),
				  mean_within(&sides[1], pool->fence)));
}

/* The next split in lexical order. The real one, with the second side last, is the first. */
static void next_split(size_t *is_second, size_t runs)
{
	size_t end = runs, moved = 0;

	while (end && !is_second[end - 1])
		end--;
	for (; end && is_second[end - 1]; moved++)
		is_second[--end] = false;
	if (!end)
		return;
	is_second[end - 1] = true;
	for (size_t i = 1; i < moved; i++)
		is_second[runs - i] = true;
}

void shuffle(size_t *items, size_t count, uint64_t *state)
{
	for (size_t left = count; left > 1; left--) {
		*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;

		size_t drawn = (*state >> 32) * left >> 32, item = items[drawn];

		items[drawn] = items[left - 1];
		items[left - 1] = item;
	}
}

static void list_splits(struct test *test, const size_t runs[2])
{
	size_t all_splits = count_splits(runs[0], runs[1]), size = split_size(test->runs);
	SCOPED(free) size_t *is_second = xcalloc(test->runs, sizeof(size_t));
	uint64_t state = 1;

	test->split_count = MIN(all_splits, SPLITS_MAX);
	test->splits = xcalloc(test->split_count, size);
	for (size_t run = runs[0]; run < test->runs; run++)
		is_second[run] = true;
	for (size_t i = 0; i < test->split_count; i++) {
		for (size_t run = 0; run < test->runs; run++)
			test->splits[i * size + run / 8] |= is_second[run] << run % 8;
		if (all_splits > SPLITS_MAX)
			shuffle(is_second, test->runs, &state);
		else
			next_split(is_second, test->runs);
	}
}

/* Raises each split's highest score to that of POOL. */
static void raise_maxima(struct test *test, const struct pooled *pool, struct score_bound *bound,
			 double *maxima)
{
	const uint8_t *split = test->splits;

	score_bound_load(bound, pool->points, pool->count, pool->fence);
	for (size_t i = 0; i < test->split_count; i++, split += split_size(test->runs)) {
		if (!score_may_reach(bound, split, maxima[i]))
			continue;

		double score = statistic(test, pool, split);

		maxima[i] = MAX(maxima[i], score);
	}
}

static int highest_first(const void *a, const void *b)
{
	return ORDER(*(const double *)b, *(const double *)a);
}

/* The score that ALARMS of the MAXIMA reach. It is no lower than AT_LEAST. ROOM is as long. */
static double critical_score(const double *maxima, size_t count, size_t alarms, double at_least,
			     double *room)
{
	size_t higher = 0;

	for (size_t i = 0; i < count; i++) {
		if (maxima[i] > at_least)
			room[higher++] = maxima[i];
	}
	if (higher < alarms)
		return at_least;
	qsort(room, higher, sizeof(double), highest_first);
	return room[alarms - 1];
}

static int clearest_first(const void *a, const void *b)
{
	const struct pooled *first = a, *second = b;

	return ORDER(second->observed, first->observed) ?: ORDER(first->series, second->series);
}

/* The pools are in order, and ALARMS is the fewest splits that are too many for an alarm. */
static void count_splits_as_clear(struct test *test, size_t alarms)
{
	size_t splits = test->split_count;
	SCOPED(score_bound) struct score_bound *bound = score_bound_create(test->runs);
	SCOPED(free) double *maxima = xcalloc(2 * splits, sizeof(double));
	double critical = -INFINITY;

	for (size_t i = 0; i < splits; i++)
		maxima[i] = -INFINITY;
	for (struct pooled *pool = test->pools.at + test->pools.count; pool-- > test->pools.at;) {
		raise_maxima(test, pool, bound, maxima);
		if (pool->observed == -INFINITY)
			continue;
		for (size_t i = 0; i < splits; i++)
			pool->as_clear += maxima[i] >= pool->observed;
		pool->critical = critical =
			critical_score(maxima, splits, alarms, critical, maxima + splits);
	}
}

static void find_chances(struct test *test)
{
	int64_t splits = (int64_t)MAX(test->split_count, 1), as_clear = 0;
	int odds = splits > AMPLE_SPLITS ? 2 * ALARM_ODDS : ALARM_ODDS;
	double critical = 0;

	VECTOR_SORT(&test->pools, clearest_first);
	count_splits_as_clear(test, (splits + odds - 1) / odds);
	VECTOR_EACH(pool, &test->pools) {
		struct metric_samples *series = pool->series;

		if (pool->observed == -INFINITY)
			break;
		/* The steps end at the first series that is not clear. Its bar holds for the rest.
		 */
		if (as_clear * odds < splits)
			critical = MAX(pool->critical, 0);
		as_clear = MAX(as_clear, pool->as_clear);
		series->chance = as_clear * WHOLE_SHARE / splits;
		series->is_clear = as_clear * odds < splits;
		series->needed = pool->observed > 0 ? critical / pool->observed : !series->is_clear;
	}
}

void permutation_test(struct metric_samples *series, size_t count, const size_t runs[2])
{
	struct test test = { .runs = runs[0] + runs[1] };
	SCOPED(free) int64_t *room = xcalloc(2 * test.runs, sizeof(int64_t));
	bool any_rise = false;

	test.sides[0].at = room;
	test.sides[1].at = room + test.runs;
	for (size_t i = 0; i < count; i++) {
		series[i].chance = NO_VALUE;
		series[i].is_clear = false;
		add_pool(&test, &series[i], runs);
	}
	if (test.pools.count)
		list_splits(&test, runs);
	VECTOR_EACH(pool, &test.pools) {
		pool->observed = statistic(&test, pool, test.splits);
		any_rise |= pool->observed > -INFINITY;
	}
	if (any_rise)
		find_chances(&test);
	VECTOR_EACH(pool, &test.pools)
		free(pool->points);
	free(test.pools.at);
	free(test.splits);
}
