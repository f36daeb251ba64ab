#include "analyzer/gate/level_changes.h"

#include <math.h>

/* A parameter has to explain this many times the noise's variance to be worth having. */
#define PARAMETER_COST 4
#define RAMP_PARAMETERS 4
/* A drift over fewer builds is a shift with a disturbed build beside it. */
#define DRIFT_BUILDS_MIN 4
/* A value this many typical steps away from the median of its neighbours is a disturbed run's. */
#define OUTLIER_STEPS 4
#define NEIGHBOURS 2

struct point {
	int64_t value;
	size_t build;
};

/* The points between two cuts. */
struct level {
	size_t start, end;
	int64_t median;
	int64_t chance; /* of the cut at its start */
};

struct fit {
	VECTOR(struct point) points; /* those that have a value */
	VECTOR(struct level) levels;
	double *calm; /* their values, with outliers replaced */
	int64_t *room, floor;
	struct level_changes changes;
};

bool levels_differ(int64_t before, int64_t after, int64_t floor)
{
	return rise_matters(before, before + llabs(after - before), floor);
}

int64_t change_level_at(const struct level_change *change, size_t build)
{
	size_t steps = change->last - change->first + 1;
	size_t taken = build < change->first ? 0 : MIN(build - change->first + 1, steps);

	return change->before +
	       metric_scale(change->after - change->before, (int64_t)taken, (int64_t)steps);
}

static int64_t median_of(const struct fit *fit, size_t start, size_t end)
{
	for (size_t i = start; i < end; i++)
		fit->room[i - start] = fit->points.at[i].value;
	return median_of_values(fit->room, end - start);
}

/* Hampel's filter, since one disturbed run would bend a least-squares fit. */
static void calm_outliers(struct fit *fit)
{
	const struct point *points = fit->points.at;
	size_t count = fit->points.count;

	for (size_t i = 1; i < count; i++)
		fit->room[i - 1] = llabs(points[i].value - points[i - 1].value);

	int64_t limit = OUTLIER_STEPS * median_of_values(fit->room, count - 1);

	VECTOR_EACH(level, &fit->levels) {
		for (size_t i = level->start; i < level->end; i++) {
			/* As many neighbours on either side, and none from across a cut. */
			size_t centre = MIN(MAX(i, level->start + 1), level->end - 2);
			size_t reach = MIN(MIN(centre - level->start, level->end - 1 - centre),
					   NEIGHBOURS);
			int64_t median = median_of(fit, centre - reach, centre + reach + 1);
			bool is_outlier = llabs(points[i].value - median) > limit;

			fit->calm[i] = (double)(is_outlier ? median : points[i].value);
		}
	}
}

static double mean_of(const struct fit *fit, size_t start, size_t end)
{
	double sum = 0;

	for (size_t i = start; i < end; i++)
		sum += fit->calm[i];
	return sum / (double)(end - start);
}

/* The sum of the squared distances from the mean. */
static double scatter_of(const struct fit *fit, size_t start, size_t end)
{
	double mean = mean_of(fit, start, end), squares = 0;

	for (size_t i = start; i < end; i++)
		squares += (fit->calm[i] - mean) * (fit->calm[i] - mean);
	return squares;
}

/* One level up to the point `flat`, a straight line to the point `top`, and then another level. */
struct ramp {
	size_t flat, top;
	double before, after;
	double explained; /* of the scatter */
};

/*
 * Tries every top for the ramp that leaves the point FLAT. It is a regression on a weight that is 0
 * before the ramp and 1 after it, whose sums grow with the top.
 */
static void try_ramps_from(const struct fit *fit, size_t start, size_t end, double mean,
			   size_t flat, struct ramp *best)
{
	const struct point *points = fit->points.at;
	double count = (double)(end - start), x = 0, xx = 0, xy = 0, rest = 0;

	for (size_t i = flat + 1; i < end; i++)
		rest += fit->calm[i] - mean;
	for (size_t top = flat + 1; top < end; top++) {
		double length = (double)(points[top].build - points[flat].build);
		double later = (double)(end - top - 1);

		x += length;
		xx += length * length;
		xy += length * (fit->calm[top] - mean);
		rest -= fit->calm[top] - mean;
		if (!length)
			continue;

		double weight = x / length + later, covariance = xy / length + rest;
		double rise =
			covariance / (xx / (length * length) + later - weight * weight / count);
		double before = mean - rise * weight / count;

		if (rise * covariance > best->explained)
			*best = (struct ramp){ flat, top, before, before + rise,
					       rise * covariance };
	}
}

/* Whether one ramp explains the levels from FIRST to LAST better than their steps do. */
static bool is_ramp(const struct fit *fit, const struct level *first, const struct level *last,
		    struct ramp *ret)
{
	double steps = 0, mean = mean_of(fit, first->start, last->end);

	*ret = (struct ramp){ 0 };
	for (size_t flat = first->start; flat < last->end; flat++)
		try_ramps_from(fit, first->start, last->end, mean, flat, ret);
	for (const struct level *level = first; level <= last; level++)
		steps += scatter_of(fit, level->start, level->end);

	double ramp = MAX(scatter_of(fit, first->start, last->end) - ret->explained, 0);
	double cost = PARAMETER_COST * MIN(ramp, steps) / (double)(last->end - first->start);

	return fit->points.at[ret->top].build - fit->points.at[ret->flat].build >=
		       DRIFT_BUILDS_MIN &&
	       ramp + cost * RAMP_PARAMETERS < steps + cost * (double)(2 * (last - first) + 1);
}

/* A change from the level FIRST to the level LAST, in steps at the cuts between them. */
static struct level_change *add_change(struct fit *fit, const struct level *first,
				       const struct level *last)
{
	const struct point *points = fit->points.at;
	struct level_change *change = VECTOR_PUSH(&fit->changes);

	*change = (struct level_change){ points[first->end].build,
					 points[last->start].build,
					 points[first->start].build,
					 points[last->end - 1].build,
					 first->median,
					 last->median,
					 WHOLE_SHARE };
	for (const struct level *level = first + 1; level <= last; level++)
		change->chance = MIN(change->chance, level->chance);
	return change;
}

/* A fitted line may leave the range of the values, even to below 0. */
static int64_t within_values(const struct fit *fit, double level)
{
	int64_t low = INT64_MAX, high = INT64_MIN;

	VECTOR_EACH(point, &fit->points) {
		low = MIN(low, point->value);
		high = MAX(high, point->value);
	}
	return llround(MIN(MAX(level, (double)low), (double)high));
}

/* Whether enough of the points of LEVEL are nearer to it than to the OTHER level. */
static bool stayed(const struct fit *fit, const struct level *level, const struct level *other)
{
	size_t count = 0;

	for (size_t i = level->start; i < level->end; i++) {
		int64_t value = fit->points.at[i].value;

		count += llabs(value - level->median) < llabs(value - other->median);
	}
	return count >= STAY_POINTS;
}

/* The levels from FIRST to LAST all rise, or all fall. */
/* NOLINTNEXTLINE(misc-no-recursion): each call has fewer levels */
static void explain(struct fit *fit, const struct level *first, const struct level *last)
{
	const struct level *largest = first;
	struct ramp ramp;

	if (first == last)
		return;
	if (is_ramp(fit, first, last, &ramp)) {
		struct level_change *change = add_change(fit, first, last);

		change->first = fit->points.at[ramp.flat].build + 1;
		change->last = fit->points.at[ramp.top].build;
		change->before = within_values(fit, ramp.before);
		change->after = within_values(fit, ramp.after);
		return;
	}
	for (const struct level *level = first; level < last; level++) {
		if (llabs(level[1].median - level->median) >
		    llabs(largest[1].median - largest->median))
			largest = level;
	}
	/* Steps that are each too small to matter are together a drift. */
	if (!levels_differ(largest->median, largest[1].median, fit->floor)) {
		add_change(fit, first, last);
		return;
	}
	explain(fit, first, largest);
	if (stayed(fit, largest, largest + 1) && stayed(fit, largest + 1, largest))
		add_change(fit, largest, largest + 1);
	explain(fit, largest + 1, last);
}

static void split_at_cuts(struct fit *fit, const struct point_series *series, const size_t *builds,
			  size_t points)
{
	const struct cut *next = series->cuts->at, *end = next + series->cuts->count;

	*VECTOR_PUSH(&fit->levels) = (struct level){ 0 };
	for (size_t i = 0; i < points; i++) {
		if (next < end && next->point == i)
			*VECTOR_PUSH(&fit->levels) =
				(struct level){ fit->points.count, .chance = next++->chance };
		if (series->values[i] != NO_VALUE)
			*VECTOR_PUSH(&fit->points) = (struct point){ series->values[i], builds[i] };
		fit->levels.at[fit->levels.count - 1].end = fit->points.count;
	}
	VECTOR_EACH(level, &fit->levels)
		level->median = median_of(fit, level->start, level->end);
}

/* The last of the levels that go on from FIRST in one direction. FIRST is not the last of all. */
static struct level *end_of_slope(const struct fit *fit, struct level *first)
{
	struct level *last = first + 1;
	bool rises = last->median > first->median;

	while (last + 1 < fit->levels.at + fit->levels.count &&
	       (last[1].median > last->median) == rises)
		last++;
	return last;
}

/* Makes one level of the first slope that is too small to matter. False if there is none. */
static bool flatten_a_slope(struct fit *fit)
{
	struct level *end = fit->levels.at + fit->levels.count;

	for (struct level *first = fit->levels.at, *last; first + 1 < end; first = last) {
		struct ramp ramp;

		last = end_of_slope(fit, first);
		if (levels_differ(first->median, last->median, fit->floor) ||
		    (is_ramp(fit, first, last, &ramp) &&
		     levels_differ(llround(ramp.before), llround(ramp.after), fit->floor)))
			continue;
		first->end = last->end;
		first->median = median_of(fit, first->start, first->end);
		memmove(first + 1, last + 1, (end - last - 1) * sizeof(*last));
		fit->levels.count -= last - first;
		return true;
	}
	return false;
}

struct level_changes level_changes_fit(const struct point_series *series, const size_t *builds,
				       size_t points)
{
	if (!series->cuts->count)
		return (struct level_changes){ 0 };

	SCOPED(free) double *calm = xcalloc(points, sizeof(double));
	SCOPED(free) int64_t *room = xcalloc(points, sizeof(int64_t));
	struct fit fit = { .calm = calm, .room = room, .floor = MAX(series->floor, 0) };

	split_at_cuts(&fit, series, builds, points);
	calm_outliers(&fit);
	/* A slight dip just before a rise would otherwise be the level that the rise is measured
	 * from. */
	while (series->floor != NO_VALUE && flatten_a_slope(&fit))
		;
	for (struct level *first = fit.levels.at, *last;
	     first + 1 < fit.levels.at + fit.levels.count; first = last) {
		last = end_of_slope(&fit, first);
		explain(&fit, first, last);
	}
	free(fit.points.at);
	free(fit.levels.at);
	return fit.changes;
}
