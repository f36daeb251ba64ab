#include "analyzer/state/parts.h"

/* More than the frequencies of any table of operating points. */
#define LOOK_BACK 64

void parts_add(struct parts *parts, struct feed *feed, int64_t start, int64_t end, key_value tag)
{
	if (start >= end)
		return;
	for (size_t back = 1; back <= MIN(parts->count, LOOK_BACK); back++) {
		struct part *earlier = &parts->at[parts->count - back];

		if (earlier->tag != tag)
			continue;
		if (!feed_same_bucket(feed, MIN(earlier->start, start),
				      MAX(earlier->start + earlier->length, end)))
			break;
		earlier->start = MIN(earlier->start, start);
		earlier->length += end - start;
		return;
	}
	if (parts->count < CELLS_MAX)
		*VECTOR_PUSH(parts) = (struct part){ start, end - start, tag };
	else
		feed_fail(
			feed,
			error_new(
				"a stretch in the %s table passes the limit of %d million parts; use a longer --interval",
				feed->analysis->name, CELLS_MAX / 1000000));
}

void parts_take(struct parts *parts, struct feed *feed, struct parts *from)
{
	/* Copying the shorter list keeps a long chain of these from taking quadratic time. */
	struct parts shorter = from->count > parts->count ? *parts : *from;

	if (from->count > parts->count)
		*parts = *from;
	VECTOR_EACH(part, &shorter)
		parts_add(parts, feed, part->start, part->start + part->length, part->tag);
	free(shorter.at);
	*from = (struct parts){ 0 };
}

int64_t parts_length(const struct parts *parts)
{
	int64_t length = 0;

	VECTOR_EACH(part, parts)
		length += part->length;
	return length;
}

void parts_feed(const struct parts *parts, struct feed *feed, unsigned int measure, key_value *keys,
		key_value *tagged, int64_t whole_length)
{
	VECTOR_EACH(part, parts) {
		if (tagged)
			*tagged = part->tag;
		feed_part(feed, measure, keys, part->start, part->start + part->length,
			  whole_length);
	}
}
