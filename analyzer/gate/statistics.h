/*
 * Yuen's trimmed t, and a permutation test on the clearest rise among many metrics. Floating point
 * is limited to the operations that IEEE 754 rounds exactly, so every host gets the same result.
 */
#ifndef ANALYZER_GATE_STATISTICS_H
#define ANALYZER_GATE_STATISTICS_H

#include <stdbool.h>

#include "analyzer/gate/quantity.h"

/* A change matters if it is more than this share of the base. */
#define THRESHOLD_PERCENT 10
/* The chance of any false alarm is under one in this many. */
#define ALARM_ODDS 20
/* With more ways to split the runs than this, the test has power to spare, and halves that chance.
 */
#define AMPLE_SPLITS 1000
/* Up to this many ways to split the runs are all tried; of more, this many are drawn. */
#define SPLITS_MAX 20000

/* Values in rising order, none further from 0 than QUANTITY_MAX. */
struct sorted {
	int64_t *at;
	size_t count;
};

/* Copies those of VALUES that are there into RET->at, which has room for them, and sorts them. */
void sorted_fill(const int64_t *values, size_t count, struct sorted *ret);
/* Halves round up. NO_VALUE if there are none. */
int64_t sorted_median(const struct sorted *values);

/* The same for values in any order, of which some may be NO_VALUE. */
int64_t median_of_values(const int64_t *values, size_t count);

struct yuen {
	double difference; /* of the trimmed means: the second less the first */
	double error; /* its standard error */
	double freedom;
};

/* Each has at least two values. */
struct yuen yuen_compare(const struct sorted *first, const struct sorted *second);
/* Half the width of the difference's 95% confidence interval. */
int64_t yuen_uncertainty(const struct yuen *yuen);

/* How clearly two sides differ, where each is looked at alone. */
enum clarity {
	CLARITY_UNTESTED, /* a side has fewer than two runs */
	CLARITY_NOISE,
	CLARITY_LIKELY, /* Yuen's interval leaves out 0, or runs enough do not overlap */
	CLARITY_PLAIN, /* so far apart that chance seldom does that to any of dozens of series */
};

/* Of a change in the direction of SIGN, from the COUNTS[0] first VALUES to the COUNTS[1] next. */
enum clarity clarity_of_change(const int64_t *values, const size_t counts[2], int sign);

/* Whether TO lies above FROM by more than the threshold and by more than FLOOR. */
bool rise_matters(int64_t from, int64_t to, int64_t floor);
/* Whether so many runs a side can give a chance under one in ALARM_ODDS. */
bool enough_runs(size_t first, size_t second);

/* It draws from a generator of our own, so that the order is the same everywhere. */
void shuffle(size_t *items, size_t count, uint64_t *state);

struct metric_samples {
	const int64_t *values[2]; /* one for each run of each side, or NO_VALUE */
	int64_t floor;
	/*
	 * The result: the share of all splits of the runs in which a series rises as clearly as
	 * this one did, of those that really scored no higher. It is never below the chance of one
	 * that scored higher. NO_VALUE unless its rise matters and it has enough runs.
	 */
	int64_t chance;
	bool is_clear; /* that chance is small enough for an alarm */
	double needed; /* the score that an alarm takes, as a multiple of its own; at least 0 */
};

/*
 * One-sided: it looks for a rise from the first side to the second. It steps down as Westfall and
 * Young's test does, so that a series which clearly rose does not hide the others.
 */
void permutation_test(struct metric_samples *series, size_t count, const size_t runs[2]);

#endif
