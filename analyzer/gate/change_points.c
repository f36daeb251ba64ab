#include "analyzer/gate/change_points.h"

#include <stdatomic.h>

#include "util/prefetch.h"

/* With the real order, that makes 1,000. */
#define SHUFFLES 999
/* The score of N points is at most N - 1, and noise reaches that of a shorter window. */
#define WINDOW_MIN 12
#define TREND_WINDOW_MIN 24
#define NO_RANK SIZE_MAX
/* Episodes have a test of their own, which so takes no power from that of the single cuts. */
#define EPISODE_ODDS 100
/* With fewer points, no episode is unlikely enough. */
#define EPISODE_POINTS_MIN 11
/* What the episodes leave of the one in ALARM_ODDS. */
#define ODDS_BESIDE_EPISODES (ALARM_ODDS * EPISODE_ODDS / (EPISODE_ODDS - ALARM_ODDS))

/* With fewer values than this, a shuffle is too little work to hand to a thread. */
#define SHARED_VALUES_MIN 256

enum target {
	SINGLE_CUTS,
	EPISODES,
};

struct item {
	int64_t value;
	size_t point;
};

/* A series with its values in rising order, which no shuffle changes. */
struct ordered {
	const struct point_series *series;
	struct item *items;
	size_t count;
	double score; /* its highest in the real order */
	size_t first_candidate, candidate_count;
};

/* The best cut of the places from `start` up to `end`. */
struct candidate {
	size_t start, end, cut;
	size_t undone; /* the second cut of an episode, or 0 */
	double score;
	int64_t beaten; /* in how many shuffles noise scored as high */
};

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

struct search {
	const size_t *builds;
	size_t points;
	size_t *places; /* the shuffle: for each point, where it stands */
	const struct ordered *ordered;
	double highest;
	double least_open; /* the lowest score of a candidate that may still be accepted */
	enum target target;
	bool keeps_candidates;
	VECTOR(struct candidate) candidates;

	/* Room to work in. */
	struct item *items;
	size_t *rank_at;
	double *values, *distances, *mean_ranks;
	struct node *tree;
	struct partial_sum *sums;
	double *highests; /* of a shuffle: for each series, that of it and the weaker ones */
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

static void search_series(struct search *search, const struct ordered *ordered)
{
	if (search->target == EPISODES) {
		score_episode(search, ordered->items, ordered->count);
		return;
	}
	search->ordered = ordered;
	memcpy(search->items, ordered->items, ordered->count * sizeof(struct item));
	search_window(search, search->items, ordered->count, 0, search->points, SPLITS);
}

static int clearest_first(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	return ORDER(second->score, first->score) ?:
	       ORDER(first->start, second->start) ?:
	       ORDER(first->end, second->end) ?: ORDER(first->undone, second->undone);
}

static int highest_first(const void *a, const void *b)
{
	const struct ordered *first = a, *second = b;

	return ORDER(second->score, first->score) ?: ORDER(first->series, second->series);
}

static bool holds_cut(const struct candidate *window, size_t cut)
{
	return cut > window->start && cut < window->end;
}

/* Scores the series in its real order. */
static void find_candidates(struct search *search, struct ordered *ordered)
{
	ordered->first_candidate = search->candidates.count;
	search_series(search, ordered);

	size_t count = search->candidates.count - ordered->first_candidate, kept = 0;

	if (!count)
		return;

	struct candidate *candidates = &search->candidates.at[ordered->first_candidate];

	qsort(candidates, count, sizeof(*candidates), clearest_first);
	/* A window that holds a clearer cut owes its score to that one. */
	for (size_t i = 0; i < count; i++) {
		bool is_own = true;

		for (size_t n = 0; n < kept && is_own; n++)
			is_own = !holds_cut(&candidates[i], candidates[n].cut) &&
				 !holds_cut(&candidates[i], candidates[n].undone);
		if (is_own)
			candidates[kept++] = candidates[i];
	}
	ordered->candidate_count = kept;
	ordered->score = candidates->score;
	search->candidates.count = ordered->first_candidate + kept;
}

static int by_point(const void *a, const void *b)
{
	return ORDER(((const struct cut *)a)->point, ((const struct cut *)b)->point);
}

static void accept(struct cuts *cuts, const struct candidate *candidate, int64_t chance)
{
	*VECTOR_PUSH(cuts) = (struct cut){ candidate->cut, chance };
	if (candidate->undone)
		*VECTOR_PUSH(cuts) = (struct cut){ candidate->undone, chance };
	VECTOR_SORT(cuts, by_point);
}

/* Orders that differ only within the two sides have one score, but for rounding. */
static bool reaches(double score, double observed)
{
	return score >= observed * (1 - 1e-9);
}

/* A score counts if noise reaches it less than once in this many times. */
static int64_t odds_of(const struct search *search)
{
	if (search->target == EPISODES)
		return EPISODE_ODDS;
	if (search->points >= AMPLE_POINTS)
		return 2 * (int64_t)ALARM_ODDS;
	return search->points >= EPISODE_POINTS_MIN ? ODDS_BESIDE_EPISODES : ALARM_ODDS;
}

/* A candidate is out once more than MOST shuffles beat it, or the best one of a stronger series. */
static double least_open_score(const struct search *search, const struct ordered *all, size_t count,
			       int64_t most)
{
	double least = all->score;

	for (size_t i = 0; i < count && all[i].candidate_count; i++) {
		const struct candidate *candidates = &search->candidates.at[all[i].first_candidate];

		if (candidates->beaten > most)
			break;
		for (size_t n = 0; n < all[i].candidate_count && candidates[n].beaten <= most; n++)
			least = MIN(least, candidates[n].score);
	}
	return least;
}

static void search_init(struct search *search, enum target target, const size_t *builds,
			size_t points)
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
	free(search->sums);
	free(search->highests);
}

/* Threads score the shuffles, each in a search of its own. */
struct shuffling {
	struct search *real;
	const struct ordered *all;
	size_t count, made;
	uint64_t state;
	/* It only rises, so a thread that sees it late does needless work and no harm. */
	atomic_uint least_open;
};

static bool claim_shuffle(void *context, size_t lane UNUSED, void *slot)
{
	struct shuffling *shuffling = context;
	struct search *real = shuffling->real, *search = slot;

	if (shuffling->made++ == SHUFFLES)
		return false;
	if (!search->places) {
		search_init(search, real->target, real->builds, real->points);
		search->highests = xcalloc(shuffling->count, sizeof(double));
	}
	shuffle(real->places, real->points, &shuffling->state);
	memcpy(search->places, real->places, real->points * sizeof(*real->places));
	search->least_open = shuffling->least_open;
	return true;
}

/* Each series meets only the scores of itself and of the weaker ones, so none hides another. */
static void score_shuffle(void *context, unsigned int thread UNUSED, void *slot)
{
	const struct shuffling *shuffling = context;
	struct search *search = slot;

	search->highest = 0;
	for (size_t i = shuffling->count; i--;) {
		search_series(search, &shuffling->all[i]);
		search->highests[i] = search->highest;
	}
}

static void release_shuffle(void *slot)
{
	search_scope_end(slot);
}

/* Counts how often each candidate is beaten. False once the best is beaten more than MOST times. */
static bool run_shuffles(struct search *search, const struct ordered *all, size_t count,
			 int64_t most, unsigned int threads)
{
	struct shuffling shuffling = { search, all, count, .state = 1 };
	SCOPED(prefetch)
	struct prefetch *prefetch = prefetch_create(&(struct prefetch_plan){
		.context = &shuffling,
		.lanes = 1,
		.depth = 2 * MAX(threads, 1),
		.slot_size = sizeof(struct search),
		.threads = count * search->points < SHARED_VALUES_MIN ? 1 : MAX(threads, 1),
		.claim = claim_shuffle,
		.prepare = score_shuffle,
		.release = release_shuffle,
	});

	for (const struct search *shuffled; (shuffled = prefetch_next(prefetch, 0));) {
		for (size_t i = 0; i < count; i++) {
			for (size_t n = 0; n < all[i].candidate_count; n++) {
				struct candidate *one =
					&search->candidates.at[all[i].first_candidate + n];

				one->beaten += reaches(shuffled->highests[i], one->score);
			}
		}
		/* Most histories have no change, which a few dozen shuffles show. */
		if (search->candidates.at[all->first_candidate].beaten > most)
			return false;
		shuffling.least_open = (unsigned int)least_open_score(search, all, count, most);
	}
	return true;
}

/* ALL has the series with the highest score first. */
static void test_candidates(struct search *search, const struct ordered *all, size_t count,
			    unsigned int threads)
{
	/* The real order is one of those that could have been. */
	int64_t most = SHUFFLES / odds_of(search) - 1, least = 0;

	if (!run_shuffles(search, all, count, most, threads))
		return;
	for (size_t i = 0; i < count && all[i].candidate_count; i++) {
		const struct candidate *candidates = &search->candidates.at[all[i].first_candidate];

		/* A weaker series cannot be surer than a stronger one. */
		least = MAX(least, candidates->beaten);
		for (size_t n = 0; n < all[i].candidate_count; n++) {
			int64_t beaten = MAX(least, candidates[n].beaten);

			if (beaten <= most)
				accept(all[i].series->cuts, &candidates[n],
				       (beaten + 1) * WHOLE_SHARE / (SHUFFLES + 1));
		}
	}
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

/* Passes over the series that have a cut already. */
static void find_target(enum target target, const struct point_series *series, size_t count,
			const size_t *builds, size_t points, unsigned int threads)
{
	SCOPED(free) VECTOR(struct ordered) all = { 0 };
	SCOPED(search) struct search search;

	search_init(&search, target, builds, points);
	search.keeps_candidates = true;
	for (size_t point = 0; point < points; point++)
		search.places[point] = point;
	for (size_t i = 0; i < count; i++) {
		struct ordered ordered = put_in_order(&series[i], points);

		if (!series[i].cuts->count && may_matter(&series[i], ordered.items, ordered.count))
			*VECTOR_PUSH(&all) = ordered;
		else
			free(ordered.items);
	}
	VECTOR_EACH(ordered, &all)
		find_candidates(&search, ordered);
	VECTOR_SORT(&all, highest_first);
	if (search.candidates.count)
		test_candidates(&search, all.at, all.count, threads);
	VECTOR_EACH(ordered, &all)
		free(ordered->items);
}

static void find_together(const struct point_series *series, size_t count, const size_t *builds,
			  size_t points, unsigned int threads)
{
	find_target(SINGLE_CUTS, series, count, builds, points, threads);
	if (points >= EPISODE_POINTS_MIN)
		find_target(EPISODES, series, count, builds, points, threads);
}

/*
 * A series that did change no longer has to stand out among all the others. As in E-divisive, each
 * piece between its cuts is tested again by itself, until none splits.
 */
static void refine(const struct point_series *series, const size_t *builds, size_t points,
		   unsigned int threads)
{
	struct cuts *cuts = series->cuts;

	for (size_t piece = 0; cuts->count && piece <= cuts->count;) {
		size_t start = piece ? cuts->at[piece - 1].point : 0;
		size_t end = piece < cuts->count ? cuts->at[piece].point : points;
		SCOPED(free) struct cuts more = { 0 };

		find_together(
			&(struct point_series){ series->values + start, series->floor, &more }, 1,
			builds + start, end - start, threads);
		VECTOR_EACH(cut, &more)
			*VECTOR_PUSH(cuts) = (struct cut){ start + cut->point, cut->chance };
		VECTOR_SORT(cuts, by_point);
		piece += !more.count;
	}
}

void change_points_find(const struct point_series *series, size_t count, const size_t *builds,
			size_t points, unsigned int threads)
{
	find_together(series, count, builds, points, threads);
	for (size_t i = 0; i < count; i++)
		refine(&series[i], builds, points, threads);
}
