#include "analyzer/gate/change_points.h"

#include <stdatomic.h>

#include "analyzer/gate/cut_scores.h"
#include "util/prefetch.h"

/* With the real order, that makes 1,000. */
#define SHUFFLES 999
/* Episodes have a test of their own, which so takes no power from that of the single cuts. */
#define EPISODE_ODDS 100
/* With fewer points, no episode is unlikely enough. */
#define EPISODE_POINTS_MIN 11
/* What the episodes leave of the one in ALARM_ODDS. */
#define ODDS_BESIDE_EPISODES (ALARM_ODDS * EPISODE_ODDS / (EPISODE_ODDS - ALARM_ODDS))

/* With fewer values than this, a shuffle is too little work to hand to a thread. */
#define SHARED_VALUES_MIN 256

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

		if (!series[i].cuts->count &&
		    series_may_matter(&series[i], ordered.items, ordered.count))
			*VECTOR_PUSH(&all) = ordered;
		else
			free(ordered.items);
	}
	VECTOR_EACH(ordered, &all)
		find_candidates(&search, ordered);
	VECTOR_SORT(&all, highest_first);
	if (all.count && search.candidates.count)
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
