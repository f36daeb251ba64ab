#include "analyzer/gate/cut_scores.h"

/* The score of N points is at most N - 1, and noise reaches that of a shorter window. */
#define WINDOW_MIN 12
#define TREND_WINDOW_MIN 24
#define NO_RANK SIZE_MAX

/* The sum of the values before a place, each less their mean. */
struct partial_sum {
	size_t place;
	double sum;
	bool is_cut; /* A cut may fall there. */
};

/* A node of a Fenwick tree over the ranks of a window's values. */
struct node {
	double count, sum;
};

void search_init(struct search *search, enum target target, const size_t *builds, size_t points)
{
	*search = (struct search){
		builds,
		points,
		xcalloc(points, sizeof(size_t)),
		.target = target,
		/* The items of a series, those of its whole window, and those of ever smaller ones.
		 */
		.items = xcalloc(4 * points + 1, sizeof(struct item)),
		.rank_at = xcalloc(points, sizeof(size_t)),
		.values = xcalloc(points, sizeof(double)),
		.distances = xcalloc(points, sizeof(double)),
		.mean_ranks = xcalloc(points, sizeof(double)),
		.tree = xcalloc(points + 1, sizeof(struct node)),
		.sums = xcalloc(points, sizeof(struct partial_sum)),
	};
}

void search_scope_end(struct search *search)
{
	free(search->places);
	free(search->candidates.at);
	free(search->items);
	free(search->rank_at);
	free(search->values);
	free(search->distances);
	free(search->mean_ranks);
	free(search->tree);
	free(search->sums);
	free(search->highests);
}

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

bool series_may_matter(const struct point_series *series, const struct item *items, size_t count)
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

static void offer(struct search *search, const struct candidate *candidate)
{
	search->highest = MAX(search->highest, candidate->score);
	if (search->keeps_candidates && candidate->cut)
		*VECTOR_PUSH(&search->candidates) = *candidate;
}

/* Fills in the partial sums of the whole series, and returns the sum of its squared deviations. */
static double add_up(struct search *search, size_t count)
{
	double mean = 0, sum = 0, squares = 0;
	size_t index = 0, last = 0;

	for (size_t rank = 0; rank < count; rank++)
		mean += search->values[rank] / (double)count;
	for (size_t place = 0; place < search->points; place++) {
		if (search->rank_at[place] == NO_RANK)
			continue;

		double deviation = search->values[search->rank_at[place]] - mean;

		search->sums[index++] =
			(struct partial_sum){ place, sum,
					      search->builds[place] != search->builds[last] };
		sum += deviation;
		squares += deviation * deviation;
		last = place;
	}
	return squares;
}

/*
 * An episode is a change that was later undone. No one cut parts it from the rest, but its summed
 * deviation from the mean is large (Levin and Kline, 1985).
 */
static void score_episode(struct search *search, const struct item *items, size_t count)
{
	prepare_window(search, items, count, 0, search->points);

	struct candidate best = { .end = search->points };
	const struct partial_sum *extremes[2] = { 0 }; /* the lowest and the highest so far */
	double squares = add_up(search, count);

	for (size_t i = 2 * (size_t)STAY_POINTS; i + STAY_POINTS <= count; i++) {
		const struct partial_sum *from = &search->sums[i - STAY_POINTS],
					 *to = &search->sums[i];

		if (from->is_cut && (!extremes[0] || from->sum < extremes[0]->sum))
			extremes[0] = from;
		if (from->is_cut && (!extremes[1] || from->sum > extremes[1]->sum))
			extremes[1] = from;
		for (size_t side = 0; side < 2 && to->is_cut && extremes[side]; side++) {
			double sum = to->sum - extremes[side]->sum;
			double score = sum * sum / squares;

			if (score > best.score) {
				best.score = score;
				best.cut = extremes[side]->place;
				best.undone = to->place;
			}
		}
	}
	offer(search, &best);
}

/*
 * The energy statistic is twice the mean distance between the two sides, less the mean distance
 * within each. Dividing by the window's mean distance puts all series on one scale.
 */
static void score_window(struct search *search, const struct item *items, size_t count,
			 size_t start, size_t end)
{
	struct candidate best = { .start = start, .end = end };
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
	offer(search, &best);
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

	/* Once only clear changes are left to test, no short window can score as high as they do.
	 */
	if (!search->keeps_candidates &&
	    (double)(end - start) < MAX(search->least_open, search->highest))
		return;
	for (size_t i = 0; i < outer_count; i++) {
		items[count] = outer[i];
		count += search->places[outer[i].point] - start < end - start;
	}
	if (!series_may_matter(search->ordered->series, items, count))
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

void search_series(struct search *search, const struct ordered *ordered)
{
	if (search->target == EPISODES) {
		score_episode(search, ordered->items, ordered->count);
		return;
	}
	search->ordered = ordered;
	memcpy(search->items, ordered->items, ordered->count * sizeof(struct item));
	search_window(search, search->items, ordered->count, 0, search->points, SPLITS);
}
