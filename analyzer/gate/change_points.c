#include "analyzer/gate/change_points.h"

/* With the real order, that makes 1,000. */
#define SHUFFLES 999
/* The score of N points is at most N - 1, and noise reaches that of a shorter window. */
#define WINDOW_MIN 12
#define TREND_WINDOW_MIN 24
/* From here on the test has power to spare, and halves its chance of a false alarm. */
#define AMPLE_POINTS 14
#define NO_RANK SIZE_MAX

struct item {
	int64_t value;
	size_t point;
};

/* A series with its values in rising order, which no shuffle changes. */
struct ordered {
	const struct point_series *series;
	struct item *items;
	size_t count;
};

/* The best cut of the places from `start` up to `end`. */
struct candidate {
	const struct ordered *ordered;
	size_t start, end, cut;
	double score;
};

/* A node of a Fenwick tree over the ranks of a window's values. */
struct node {
	double count, sum;
};

struct search {
	const size_t *builds;
	size_t points;
	size_t *places; /* the shuffle: for each point, where it stands */
	const struct ordered *ordered;
	double highest;
	bool keeps_candidates;
	VECTOR(struct candidate) candidates;

	/* Room to work in. */
	struct item *items;
	size_t *rank_at;
	double *values, *distances, *mean_ranks;
	struct node *tree;
};

/*
 * Sets each item's value, its rank by its place, and its summed distance to the others. Returns the
 * sum over all pairs. The two highest and the two lowest values are moved in to the third, which
 * takes the sting out of disturbed runs and leaves every level that stayed.
 */
static double prepare_window(struct search *search, const struct item *items, size_t count,
			     size_t start, size_t end)
{
	int64_t low = items[STAY_POINTS - 1].value, high = items[count - STAY_POINTS].value;
	double sum = 0, below = 0, pairs = 0;

	for (size_t place = start; place < end; place++)
		search->rank_at[place] = NO_RANK;
	for (size_t rank = 0; rank < count; rank++) {
		search->values[rank] = (double)(MIN(MAX(items[rank].value, low), high) - low);
		search->rank_at[search->places[items[rank].point]] = rank;
		search->tree[rank + 1] = (struct node){ 0 };
		sum += search->values[rank];
	}
	for (size_t rank = 0; rank < count; rank++) {
		double value = search->values[rank];

		search->distances[rank] =
			value * (2 * (double)rank - (double)count) + sum - 2 * below;
		pairs += search->distances[rank] / 2;
		below += value;
	}
	return pairs;
}

/* Adds the value of RANK to the tree, and returns its summed distance to those in ALL, the tree's.
 */
static double add_to_left(struct search *search, size_t count, size_t rank, struct node *all)
{
	double value = search->values[rank];
	struct node below = { 0 };

	for (size_t i = rank; i; i &= i - 1) {
		below.count += search->tree[i].count;
		below.sum += search->tree[i].sum;
	}
	for (size_t i = rank + 1; i <= count; i += i & -i) {
		search->tree[i].count++;
		search->tree[i].sum += value;
	}

	double distance = value * (2 * below.count - all->count) + all->sum - 2 * below.sum;

	all->count++;
	all->sum += value;
	return distance;
}

static bool may_matter(const struct point_series *series, const struct item *items, size_t count)
{
	if (count < 2 * (size_t)STAY_POINTS)
		return false;

	/* A drift is measured from end to end, so all values count here. */
	return items[STAY_POINTS - 1].value < items[count - STAY_POINTS].value &&
	       (series->floor == NO_VALUE ||
		rise_matters(items[0].value, items[count - 1].value, series->floor));
}

/*
 * Spearman's rank correlation of the values with their order, squared and on the scale of the cuts'
 * scores. A steady drift has no one clear cut, but scores high in this.
 */
static double trend_score(struct search *search, const struct item *items, size_t count,
			  size_t start, size_t end)
{
	double total = (double)count, middle = (total - 1) / 2, order = -middle;
	double products = 0, squares = 0;

	/* Equal values share their mean rank. */
	for (size_t low = 0, high = 0; low < count; low = high) {
		while (high < count && items[high].value == items[low].value)
			high++;
		for (size_t rank = low; rank < high; rank++)
			search->mean_ranks[rank] = (double)(low + high - 1) / 2 - middle;
	}
	for (size_t place = start; place < end; place++) {
		if (search->rank_at[place] == NO_RANK)
			continue;

		double rank = search->mean_ranks[search->rank_at[place]];

		products += rank * order++;
		squares += rank * rank;
	}
	return products * products / squares * 12 / (total * (total + 1));
}

/*
 * The energy statistic is twice the mean distance between the two sides, less the mean distance
 * within each. Dividing by the window's mean distance puts all series on one scale.
 */
static void score_window(struct search *search, const struct item *items, size_t count,
			 size_t start, size_t end)
{
	struct candidate best = { search->ordered, start, end };
	double pairs = prepare_window(search, items, count, start, end), total = (double)count;
	double within_left = 0, from_left = 0;
	struct node left = { 0 };
	size_t last = start;

	for (size_t place = start; place < end && total - left.count >= STAY_POINTS; place++) {
		size_t rank = search->rank_at[place];
		double m = left.count, n = total - m;

		if (rank == NO_RANK)
			continue;
		if (m >= STAY_POINTS && search->builds[place] != search->builds[last]) {
			double between = from_left - 2 * within_left;
			double within_right = pairs - within_left - between;
			double score =
				(between - within_left * n / (m - 1) - within_right * m / (n - 1)) *
				(total - 1) / pairs;

			if (score > best.score) {
				best.score = score;
				best.cut = place;
			}
		}
		within_left += add_to_left(search, count, rank, &left);
		from_left += search->distances[rank];
		last = place;
	}

	/* Each further score raises what chance gives, and so costs power. Short windows do
	 * without. */
	bool is_long = end - start == search->points || end - start >= TREND_WINDOW_MIN;
	double trend = best.cut && is_long ? trend_score(search, items, count, start, end) : 0;

	best.score = MAX(best.score, trend);
	search->highest = MAX(search->highest, best.score);
	if (search->keeps_candidates && best.cut)
		*VECTOR_PUSH(&search->candidates) = best;
}

/* Which shorter windows are searched inside a window. */
enum window_role {
	SPLITS, /* its first and last two thirds, its two halves, and its middle half */
	STRADDLES, /* only its middle half, since it lies across the border of two others */
	LEAF, /* none */
};

/* Takes those of the OUTER items that stand from START up to END. They go right after OUTER's. */
/* NOLINTNEXTLINE(misc-no-recursion): each level halves the window */
static void search_window(struct search *search, struct item *outer, size_t outer_count,
			  size_t start, size_t end, enum window_role role)
{
	struct item *items = outer + outer_count;
	size_t count = 0, half = (end - start) / 2, third = (end - start) / 3;

	for (size_t i = 0; i < outer_count; i++) {
		items[count] = outer[i];
		count += search->places[outer[i].point] - start < end - start;
	}
	if (!may_matter(search->ordered->series, items, count))
		return;
	score_window(search, items, count, start, end);
	if (role == SPLITS && end - start - third >= WINDOW_MIN) {
		search_window(search, items, count, start, end - third, LEAF);
		search_window(search, items, count, start + third, end, LEAF);
	}
	if (role == LEAF || half < WINDOW_MIN)
		return;
	search_window(search, items, count, start + half / 2, end - half / 2, STRADDLES);
	if (role == SPLITS) {
		search_window(search, items, count, start, start + half, SPLITS);
		search_window(search, items, count, start + half, end, SPLITS);
	}
}

static double highest_score(struct search *search, const struct ordered *all, size_t count)
{
	search->highest = 0;
	for (size_t i = 0; i < count; i++) {
		search->ordered = &all[i];
		memcpy(search->items, all[i].items, all[i].count * sizeof(struct item));
		search_window(search, search->items, all[i].count, 0, search->points, SPLITS);
	}
	return search->highest;
}

static int clearest_first(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	return ORDER(second->score, first->score) ?:
	       ORDER(first->ordered, second->ordered) ?:
	       ORDER(first->start, second->start) ?: ORDER(first->end, second->end);
}

static int by_point(const void *a, const void *b)
{
	return ORDER(((const struct cut *)a)->point, ((const struct cut *)b)->point);
}

/* A window that holds a clearer cut already owes its score to that one. */
static void accept(const struct candidate *candidate, int64_t chance)
{
	struct cuts *cuts = candidate->ordered->series->cuts;

	VECTOR_EACH(cut, cuts) {
		if (cut->point > candidate->start && cut->point < candidate->end)
			return;
	}
	*VECTOR_PUSH(cuts) = (struct cut){ candidate->cut, chance };
	VECTOR_SORT(cuts, by_point);
}

/* Orders that differ only within the two sides have one score, but for rounding. */
static bool reaches(double score, double observed)
{
	return score >= observed * (1 - 1e-9);
}

static void test_candidates(struct search *search, const struct ordered *all, size_t count)
{
	int64_t odds = search->points >= AMPLE_POINTS ? 2 * ALARM_ODDS : ALARM_ODDS;
	int64_t beaten = 1; /* the real order is one of those that could have been */
	SCOPED(free) double *maxima = xcalloc(SHUFFLES, sizeof(double));
	uint64_t state = 1;

	for (size_t i = 0; i < SHUFFLES; i++) {
		for (size_t left = search->points; left > 1; left--) {
			size_t drawn = random_below(&state, left), place = search->places[drawn];

			search->places[drawn] = search->places[left - 1];
			search->places[left - 1] = place;
		}
		maxima[i] = highest_score(search, all, count);
		beaten += reaches(maxima[i], search->candidates.at[0].score);
		/* Most histories have no change, which a few dozen shuffles show. */
		if (beaten * odds > SHUFFLES)
			return;
	}
	VECTOR_EACH(candidate, &search->candidates) {
		beaten = 1;
		for (size_t i = 0; i < SHUFFLES; i++)
			beaten += reaches(maxima[i], candidate->score);
		if (beaten * odds > SHUFFLES)
			return;
		accept(candidate, beaten * WHOLE_SHARE / (SHUFFLES + 1));
	}
}

static void search_scope_end(struct search *search)
{
	free(search->places);
	free(search->candidates.at);
	free(search->items);
	free(search->rank_at);
	free(search->values);
	free(search->distances);
	free(search->mean_ranks);
	free(search->tree);
}

/* Equal values go by their points, so that every C library's qsort gives one order. */
static int by_value(const void *a, const void *b)
{
	const struct item *first = a, *second = b;

	return ORDER(first->value, second->value) ?: ORDER(first->point, second->point);
}

static struct ordered put_in_order(const struct point_series *series, size_t points)
{
	struct ordered ordered = { series, xcalloc(points, sizeof(struct item)) };

	for (size_t point = 0; point < points; point++) {
		if (series->values[point] != NO_VALUE)
			ordered.items[ordered.count++] =
				(struct item){ series->values[point], point };
	}
	qsort(ordered.items, ordered.count, sizeof(struct item), by_value);
	return ordered;
}

static void find_together(const struct point_series *series, size_t count, const size_t *builds,
			  size_t points)
{
	SCOPED(free) VECTOR(struct ordered) all = { 0 };
	/* The items of a series, those of its whole window, and those of ever smaller ones. */
	SCOPED(search)
	struct search search = {
		builds,
		points,
		xcalloc(points, sizeof(size_t)),
		.keeps_candidates = true,
		.items = xcalloc(4 * points + 1, sizeof(struct item)),
		.rank_at = xcalloc(points, sizeof(size_t)),
		.values = xcalloc(points, sizeof(double)),
		.distances = xcalloc(points, sizeof(double)),
		.mean_ranks = xcalloc(points, sizeof(double)),
		.tree = xcalloc(points + 1, sizeof(struct node)),
	};

	for (size_t point = 0; point < points; point++)
		search.places[point] = point;
	for (size_t i = 0; i < count; i++) {
		struct ordered ordered = put_in_order(&series[i], points);

		if (may_matter(&series[i], ordered.items, ordered.count))
			*VECTOR_PUSH(&all) = ordered;
		else
			free(ordered.items);
	}
	highest_score(&search, all.at, all.count);
	search.keeps_candidates = false;
	VECTOR_SORT(&search.candidates, clearest_first);
	if (search.candidates.count)
		test_candidates(&search, all.at, all.count);
	VECTOR_EACH(ordered, &all)
		free(ordered->items);
}

/* Looks for further cuts between the points START and END, and adds them to FOUND. */
static void search_between(const struct point_series *series, const size_t *builds, size_t start,
			   size_t end, struct cuts *found)
{
	SCOPED(free) struct cuts cuts = { 0 };

	find_together(&(struct point_series){ series->values + start, series->floor, &cuts }, 1,
		      builds + start, end - start);
	VECTOR_EACH(cut, &cuts)
		*VECTOR_PUSH(found) = (struct cut){ start + cut->point, cut->chance };
}

/*
 * A series that did change no longer has to stand out among all the others. As in E-divisive, each
 * piece between its cuts is tested again by itself, until none splits.
 */
static void refine(const struct point_series *series, const size_t *builds, size_t points)
{
	struct cuts *cuts = series->cuts;

	for (size_t piece = 0; cuts->count && piece <= cuts->count;) {
		size_t count = cuts->count;

		search_between(series, builds, piece ? cuts->at[piece - 1].point : 0,
			       piece < count ? cuts->at[piece].point : points, cuts);
		VECTOR_SORT(cuts, by_point);
		piece += cuts->count == count;
	}
}

void change_points_find(const struct point_series *series, size_t count, const size_t *builds,
			size_t points)
{
	find_together(series, count, builds, points);
	for (size_t i = 0; i < count; i++)
		refine(&series[i], builds, points);
}
