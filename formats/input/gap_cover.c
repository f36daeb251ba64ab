#include "formats/input/gap_cover.h"

#include "util/map.h"

struct stretch {
	int64_t start, end;
};

/* One CPU's part of one instance. */
struct buffer {
	uint64_t sharers; /* the instances that hold some of its records */
	VECTOR(struct stretch) gaps;
};

struct instance {
	uint64_t lackers; /* the instances that lack a record of this one's, and not for a gap */
	struct stretch active; /* from its first record or gap to its last record */
};

struct gap_cover {
	struct instance instances[COMPARED_INSTANCES_MAX];
	struct map buffers; /* by instance and CPU */
	struct map sharers; /* by instance and event: the instances that hold some of those */
	struct map is_open; /* by a gap's CPU, start and end */
};

struct gap_cover *gap_cover_create(void)
{
	struct gap_cover *cover = NEW(struct gap_cover);

	for (size_t i = 0; i < COUNT_OF(cover->instances); i++)
		cover->instances[i].active.start = INT64_MAX;
	map_init(&cover->buffers, 2, sizeof(struct buffer));
	map_init(&cover->sharers, 2, sizeof(uint64_t));
	map_init(&cover->is_open, 3, sizeof(bool));
	return cover;
}

void gap_cover_destroy(struct gap_cover *cover)
{
	MAP_EACH(struct buffer, buffer, &cover->buffers)
		free(buffer->gaps.at);
	map_deinit(&cover->buffers);
	map_deinit(&cover->sharers);
	map_deinit(&cover->is_open);
	free(cover);
}

static void widen(struct stretch *active, int64_t start, int64_t end)
{
	*active = (struct stretch){ MIN(active->start, start), MAX(active->end, end) };
}

void gap_cover_add_gap(struct gap_cover *cover, unsigned int instance, const struct event *gap)
{
	struct buffer *buffer = map_insert(&cover->buffers, MAP_KEY(instance, gap->cpu));

	*VECTOR_PUSH(&buffer->gaps) = (struct stretch){ gap->time, gap->gap.end };
	widen(&cover->instances[instance].active, gap->time, gap->gap.end);
}

/* The gap of INSTANCE on CPU that TIME lies in, or NULL. */
static const struct stretch *gap_around(const struct gap_cover *cover, unsigned int instance,
					unsigned int cpu, int64_t time)
{
	const struct buffer *buffer = map_find(&cover->buffers, MAP_KEY(instance, cpu));
	size_t begun =
		buffer ? COUNT_BEFORE(buffer->gaps.at, buffer->gaps.count, item->start <= time) : 0;

	return begun && time < buffer->gaps.at[begun - 1].end ? &buffer->gaps.at[begun - 1] : NULL;
}

void gap_cover_add_record(struct gap_cover *cover, uint64_t holders, unsigned int cpu, int64_t time,
			  const char *name)
{
	for (uint64_t left = holders; left; left &= left - 1) {
		unsigned int holder = __builtin_ctzll(left);
		struct instance *instance = &cover->instances[holder];
		struct buffer *buffer = map_insert(&cover->buffers, MAP_KEY(holder, cpu));

		buffer->sharers |= holders;
		*(uint64_t *)map_insert(&cover->sharers, MAP_KEY(holder, (uintptr_t)name)) |=
			holders;
		widen(&instance->active, time, time);
		for (uint64_t others = ~(holders | instance->lackers); others;
		     others &= others - 1) {
			if (!gap_around(cover, __builtin_ctzll(others), cpu, time))
				instance->lackers |= others & -others;
		}
	}
}

/* Whether OTHER was recording throughout GAP. Its own gaps inside that one are still delivered. */
static bool fills(const struct gap_cover *cover, unsigned int other, unsigned int cpu,
		  struct stretch gap, int64_t last)
{
	struct stretch active = cover->instances[other].active;
	const struct stretch *at_start = gap_around(cover, other, cpu, gap.start);
	const struct stretch *at_end = gap_around(cover, other, cpu, gap.end - 1);

	if (active.start - COPIES_NEAR > gap.start || active.end < MIN(gap.end, last) - COPIES_NEAR)
		return false;
	/* Of two gaps that overlap, only one that has the other inside it can go. */
	return !(at_start && at_start->start < gap.start) && !(at_end && at_end->end > gap.end) &&
	       !(at_start && at_start == at_end);
}

void gap_cover_finish(struct gap_cover *cover, int64_t last)
{
	MAP_EACH(uint64_t, sharers, &cover->sharers)
		cover->instances[map_key(&cover->sharers, sharers)[0]].lackers |= ~*sharers;
	MAP_EACH(struct buffer, buffer, &cover->buffers) {
		const uint64_t *key = map_key(&cover->buffers, buffer);
		uint64_t others =
			buffer->sharers & ~cover->instances[key[0]].lackers & ~(1ULL << key[0]);

		VECTOR_EACH(gap, &buffer->gaps) {
			bool is_filled = false;

			for (uint64_t left = others; left; left &= left - 1)
				is_filled |=
					fills(cover, __builtin_ctzll(left), key[1], *gap, last);
			*(bool *)map_insert(&cover->is_open,
					    MAP_KEY(key[1], gap->start, gap->end)) |= !is_filled;
		}
	}
}

bool gap_is_covered(const struct gap_cover *cover, const struct event *gap)
{
	const bool *is_open = map_find(&cover->is_open, MAP_KEY(gap->cpu, gap->time, gap->gap.end));

	return is_open && !*is_open;
}
