#include "analyzer/tally/pending_segments.h"

/* More than the frequencies of any table of operating points. */
#define LOOK_BACK 64

void segments_add(struct segments *segments, struct feed *feed, int64_t start, int64_t end,
		  key_value tag)
{
	if (start >= end)
		return;
	for (size_t back = 1; back <= MIN(segments->count, LOOK_BACK); back++) {
		struct segment *earlier = &segments->at[segments->count - back];

		if (earlier->tag != tag)
			continue;
		if (!feed_same_bucket(feed, MIN(earlier->start, start),
				      MAX(earlier->start + earlier->length, end)))
			break;
		earlier->start = MIN(earlier->start, start);
		earlier->length += end - start;
		return;
	}
	if (segments->count < CELLS_MAX)
		*VECTOR_PUSH(segments) = (struct segment){ start, end - start, tag };
	else
		feed_fail(
			feed,
			error_new(
				"a stretch in the %s table passes the limit of %d million parts; use a longer --interval",
				feed->analysis->name, CELLS_MAX / 1000000));
}

void segments_take(struct segments *segments, struct feed *feed, struct segments *from)
{
	/* Copying the shorter list keeps a long chain of these from taking quadratic time. */
	struct segments shorter = from->count > segments->count ? *segments : *from;

	if (from->count > segments->count)
		*segments = *from;
	VECTOR_EACH(part, &shorter)
		segments_add(segments, feed, part->start, part->start + part->length, part->tag);
	free(shorter.at);
	*from = (struct segments){ 0 };
}

int64_t segments_length(const struct segments *segments)
{
	int64_t length = 0;

	VECTOR_EACH(part, segments)
		length += part->length;
	return length;
}

void segments_feed(const struct segments *segments, struct feed *feed, unsigned int measure,
		   key_value *keys, key_value *tagged, int64_t whole_length)
{
	VECTOR_EACH(part, segments) {
		if (tagged)
			*tagged = part->tag;
		feed_part(feed, measure, keys, part->start, part->start + part->length,
			  whole_length);
	}
}
