#include "analyzer/tally/feed.h"

void feed_add_tally(struct feed *feed, struct tally *tally)
{
	unsigned int measures = 0;

	*VECTOR_PUSH(&feed->tallies) = tally;
	for (size_t i = 0; i < tally->query->value_count; i++)
		measures |= 1U << tally->query->values[i].measure;
	for (size_t measure = 0; measure < MEASURES_MAX; measure++) {
		if (measures >> measure & 1)
			takers_add(&feed->takers[measure], tally, measure);
	}
}

void feed_deinit(struct feed *feed)
{
	free(feed->tallies.at);
	free(feed->gaps.at);
	free(feed->lost_before.at);
	for (size_t measure = 0; measure < MEASURES_MAX; measure++)
		takers_deinit(&feed->takers[measure]);
}

void feed_flush(struct feed *feed)
{
	for (size_t measure = 0; measure < MEASURES_MAX; measure++)
		takers_flush(&feed->takers[measure]);
}

void feed_to_tallies(struct feed *feed, unsigned int measure, const key_value *keys,
		     const struct stretch *stretch)
{
	VECTOR_EACH(tally, &feed->takers[measure]) {
		if (tally_keeps(*tally, measure, keys))
			tally_any_stretch(*tally, measure, keys, stretch);
	}
}

void feed_sample(struct feed *feed, unsigned int measure, const key_value *keys, int64_t time,
		 struct int128 sample)
{
	VECTOR_EACH(each, &feed->takers[measure]) {
		struct tally *tally = *each;

		if ((tally->layout.slots[measure].samples ||
		     tally->query->shape == SHAPE_HISTOGRAM) &&
		    tally_keeps(tally, measure, keys))
			tally_sample(tally, measure, keys, time, sample);
	}
}

void feed_send_failures(struct feed *feed, struct error **failure)
{
	feed->failure = failure;
	VECTOR_EACH(tally, &feed->tallies)
		(*tally)->failure = failure;
}

/* The length of the gaps before TIME. */
static int64_t lost_until(const struct feed *feed, int64_t time)
{
	size_t count = COUNT_BEFORE(feed->gaps.at, feed->lost_before.count, item->start < time);

	if (!count)
		return 0;

	const struct time_range *last = &feed->gaps.at[count - 1];

	return feed->lost_before.at[count - 1] + (MIN(last->end, time) - last->start);
}

void feed_gap(struct feed *feed, int64_t start, int64_t end)
{
	int64_t before = lost_until(feed, start);

	time_ranges_add(&feed->gaps, start, end);
	if (feed->lost_before.count < feed->gaps.count)
		*VECTOR_PUSH(&feed->lost_before) = before;
	VECTOR_EACH(tally, &feed->tallies)
		tally_gap(*tally, start, end);
}

int64_t feed_least_length(const struct feed *feed, int64_t start, int64_t end)
{
	return end - start - (lost_until(feed, end) - lost_until(feed, start));
}

static void give_unfinished(const struct feed *feed, struct tally *tally, unsigned int measure,
			    const key_value *keys, int64_t start, int64_t end)
{
	end = MIN(end, tally->window.end);

	int64_t least = start < end ? feed_least_length(feed, start, end) : 0;

	if (least && tally->query->takes_unfinished && tally_keeps(tally, measure, keys))
		tally_any_stretch(tally, measure, keys,
				  &(struct stretch){ start, end, least, IS_UNFINISHED });
}

void feed_unfinished(struct feed *feed, unsigned int measure, const key_value *keys, int64_t start,
		     int64_t end)
{
	VECTOR_EACH(tally, &feed->takers[measure])
		give_unfinished(feed, *tally, measure, keys, start, end);
}

void feed_unended(struct feed *feed, unsigned int measure, const key_value *keys, int64_t start,
		  int64_t now)
{
	const struct time_range *gap = time_ranges_overlap(&feed->gaps, start, now);

	VECTOR_EACH(tally, &feed->takers[measure])
		give_unfinished(feed, *tally, measure, keys, start,
				gap && (*tally)->query->shape == SHAPE_WORST ? gap->start : now);
}

void feed_lost_end(struct feed *feed, unsigned int measure, const key_value *keys, int64_t start,
		   int64_t now)
{
	const struct time_range *gap = time_ranges_overlap(&feed->gaps, start, now);

	if (gap)
		feed_unfinished(feed, measure, keys, start, gap->start);
}

bool feed_is_asked_for(const struct feed *feed)
{
	VECTOR_EACH(tally, &feed->tallies) {
		if (!(*tally)->query->is_unasked)
			return true;
	}
	return false;
}

void feed_reach_back(struct feed *feed, int64_t time)
{
	VECTOR_EACH(each, &feed->tallies) {
		struct tally *tally = *each;

		if (!tally->start_is_fixed)
			tally->window.start = MIN(tally->window.start, time);
	}
}

void feed_unavailable(struct feed *feed, unsigned int measure)
{
	VECTOR_EACH(tally, &feed->tallies)
		(*tally)->unavailable |= 1U << measure;
}

static bool lies_between(int64_t edge, int64_t start, int64_t end)
{
	return start < edge && edge < end;
}

bool feed_same_bucket(const struct feed *feed, int64_t start, int64_t end)
{
	VECTOR_EACH(each, &feed->tallies) {
		const struct tally *tally = *each;

		if (tally_bucket(tally, start) != tally_bucket(tally, end - 1) ||
		    lies_between(tally->window.start, start, end) ||
		    lies_between(tally->window.end, start, end))
			return false;
	}
	return true;
}

int64_t feed_length_class(const struct feed *feed, int64_t length)
{
	int64_t least = 0;

	VECTOR_EACH(tally, &feed->tallies) {
		if (length > (*tally)->query->longer_than)
			least = MAX(least, (*tally)->query->longer_than + 1);
	}
	return least;
}

void feed_fail(struct feed *feed, struct error *error)
{
	if (*feed->failure)
		error_destroy(error);
	else
		*feed->failure = error;
}

bool feed_is_full(struct feed *feed, size_t open, const char *what)
{
	if (open < OPEN_MAX)
		return false;
	feed_fail(feed, error_new("the %s table passes the limit of %d %s that have begun and not "
				  "ended; check that the events which end them were recorded",
				  feed->analysis->name, OPEN_MAX, what));
	return true;
}
