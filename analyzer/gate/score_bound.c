#include "analyzer/gate/score_bound.h"

#include <math.h>

/* Far more than any rounding, here or in the exact score. */
#define SLACK 1e-6

/* Sums over some of the runs. */
struct sums {
	double sum, squares; /* of the values within the fence, counted from the middle one */
	uint16_t fenced, present, low; /* `low` counts those in the lower half of the values */
};

struct score_bound {
	size_t runs;
	struct sums all;
	/* For each byte of a split, and each value of that byte: the sums over its set bits. */
	struct sums (*tables)[256];
	double *inverses; /* of each count */
	/* Yuen's share of the bound by `low`, for the usual number of values on the second side. */
	double *yuen;
	size_t usual_count;
};

struct score_bound *score_bound_create(size_t runs)
{
	struct score_bound *bound = NEW(struct score_bound);

	bound->runs = runs;
	bound->tables = xcalloc(split_size(runs), sizeof(*bound->tables));
	bound->inverses = xcalloc(runs + 1, sizeof(double));
	bound->yuen = xcalloc(runs + 1, sizeof(double));
	for (size_t count = 1; count <= runs; count++)
		bound->inverses[count] = 1 / (double)count;
	return bound;
}

void score_bound_destroy(struct score_bound *bound)
{
	free(bound->tables);
	free(bound->inverses);
	free(bound->yuen);
	free(bound);
}

static struct sums add_sums(struct sums a, struct sums b)
{
	return (struct sums){ a.sum + b.sum, a.squares + b.squares, a.fenced + b.fenced,
			      a.present + b.present, a.low + b.low };
}

/*
 * A side has COUNT values, of which BEYOND lie on the far side of the middle of both sides' values.
 * This is the square of the most standard errors by which its trimmed mean can lie on the near
 * side. The further the mean is from the middle, the more those values add to the winsorized
 * variance; the extreme is that they all lie at the middle and the rest at one other value.
 */
static double squared_reach(size_t count, size_t beyond)
{
	size_t cut = count / 5;

	if (beyond <= cut)
		return INFINITY;
	if (beyond + cut >= count)
		return 0;

	double kept = (double)(count - 2 * cut), near = (double)(count - cut - beyond);

	return near * near * (kept - 1) / kept * (double)count /
	       (double)(beyond * (count - beyond));
}

/* Half the bound on Yuen's t, if the second side has COUNT values and LOW of them are low. */
static double yuen_share(const struct sums *all, size_t count, size_t low)
{
	size_t first = all->present - count, first_low = all->low - low;

	return sqrt(squared_reach(first, first - first_low) + squared_reach(count, low)) / 2;
}

void score_bound_load(struct score_bound *bound, const struct run_value *values, size_t count,
		      int64_t fence)
{
	int64_t middle = values[count / 2].value;

	bound->all = (struct sums){ 0 };
	for (size_t run = 0; run < 8 * split_size(bound->runs); run++)
		bound->tables[run / 8][1U << run % 8] = bound->all;
	for (size_t i = 0; i < count; i++) {
		bool is_fenced = values[i].value <= fence;
		double value = is_fenced ? (double)(values[i].value - middle) : 0;
		struct sums one = { value, value * value, is_fenced, 1, i < count / 2 };

		bound->tables[values[i].run / 8][1U << values[i].run % 8] = one;
		bound->all = add_sums(bound->all, one);
	}
	for (size_t byte = 0; byte < split_size(bound->runs); byte++) {
		struct sums *table = bound->tables[byte];

		for (unsigned int bits = 1; bits < 256; bits++)
			table[bits] = add_sums(table[bits & -bits], table[bits & (bits - 1)]);
	}
	bound->usual_count = count / 2;
	for (size_t low = 0; low <= bound->usual_count; low++)
		bound->yuen[low] = yuen_share(&bound->all, bound->usual_count, low);
}

bool score_may_reach(const struct score_bound *bound, const uint8_t *split, double score)
{
	const struct sums *all = &bound->all;
	const double *inverses = bound->inverses;
	struct sums second = bound->tables[0][split[0]];

	for (size_t byte = 1; byte < split_size(bound->runs); byte++)
		second = add_sums(second, bound->tables[byte][split[byte]]);

	size_t m = all->fenced - second.fenced, n = second.fenced;
	double needed = score - SLACK -
			(second.present == bound->usual_count
				 ? bound->yuen[second.low]
				 : yuen_share(all, second.present, second.low));

	if (m < 2 || n < 2 || !(needed > 0))
		return true;

	/* Welch's t follows from the sums. */
	double first_sum = all->sum - second.sum;
	double first_mean = first_sum * inverses[m], second_mean = second.sum * inverses[n];
	double margin = SLACK * all->squares, rise = second_mean - first_mean;
	double variance = (all->squares - second.squares - first_sum * first_mean - margin) *
				  inverses[m] * inverses[m - 1] +
			  (second.squares - second.sum * second_mean - margin) * inverses[n] *
				  inverses[n - 1];

	return rise * fabs(rise) >= needed * needed * variance;
}
