#include "analyzer/tally/takers.h"

/* After so many have gone to the tallies at once, it starts afresh. That bounds the memory. */
#define MISSES_MAX 4096
#define TAKERS_MAX 32

struct subtotal {
	struct time_range time; /* in which none of its tallies begins another cell */
	struct amounts amounts;
	/* A bit for each tally whose filter keeps the keys. The others need every stretch. */
	uint32_t summing, others;
};

/* Takes the lowest of *BITS out, and gives its tally. */
static inline struct tally *next_tally(const struct takers *takers, uint32_t *bits)
{
	struct tally *tally = takers->at[__builtin_ctz(*bits)];

	*bits &= *bits - 1;
	return tally;
}

static inline const struct group *give(const struct takers *takers, struct tally *tally,
				       const key_value *keys, int64_t start, int64_t end,
				       int64_t amount)
{
	return takers->is_point ? tally_point(tally, takers->measure, keys, start, amount)
				: tally_stretch(tally, takers->measure, keys, start, end);
}

static void take_without_subtotals(struct takers *takers, const key_value *keys, int64_t start,
				   int64_t end, int64_t amount)
{
	VECTOR_EACH(tally, takers) {
		if (tally_keeps(*tally, takers->measure, keys))
			give(takers, *tally, keys, start, end, amount);
	}
}

static __attribute__((noinline)) void give_to_others(const struct takers *takers,
						     const key_value *keys, int64_t start,
						     int64_t end, int64_t amount, uint32_t others)
{
	while (others) {
		struct tally *tally = next_tally(takers, &others);

		if (amount >= tally->least_length)
			give(takers, tally, keys, start, end, amount);
	}
}

static void flush(struct takers *takers, struct subtotal *subtotal, const key_value *keys)
{
	takers->hits += subtotal->amounts.count;
	for (uint32_t left = subtotal->summing; left && subtotal->amounts.count;)
		tally_add_amounts(next_tally(takers, &left), takers->measure, keys,
				  subtotal->time.start, &subtotal->amounts);
	subtotal->amounts = NO_AMOUNTS;
	subtotal->time = (struct time_range){ INT64_MIN, INT64_MAX };
}

void takers_flush(struct takers *takers)
{
	key_value keys[ALL_KEYS_MAX];

	if (!takers->subtotals.count)
		return;
	MAP_EACH(struct subtotal, subtotal, &takers->subtotals) {
		for (size_t i = 0; i < takers->subtotals.key_words; i++)
			keys[takers->keys[i]] = map_key(&takers->subtotals, subtotal)[i];
		flush(takers, subtotal, keys);
	}
	map_clear(&takers->subtotals);
}

/* Subtotals only cost time where keys seldom come again, or buckets are short. */
static void start_afresh(struct takers *takers)
{
	takers_flush(takers);
	if (takers->hits * takers->count < 2 * takers->misses) {
		takers->take = take_without_subtotals;
		map_deinit(&takers->subtotals);
	}
	takers->hits = takers->misses = 0;
}

static bool takes_subtotals(const struct tally *tally, unsigned int measure)
{
	return tally->is_plain && !tally->layout.slots[measure].sketch;
}

static struct subtotal *add_subtotal(struct takers *takers, const key_value *keys)
{
	key_value picked[KEYS_MAX] = { 0 };

	for (size_t i = 0; i < takers->subtotals.key_words; i++)
		picked[i] = keys[takers->keys[i]];

	struct subtotal *subtotal =
		map_insert(&takers->subtotals, picked, takers->subtotals.key_words);

	for (size_t i = 0; i < takers->count; i++) {
		uint32_t *bits = takes_subtotals(takers->at[i], takers->measure)
					 ? &subtotal->summing
					 : &subtotal->others;

		*bits |= (uint32_t)tally_keeps(takers->at[i], takers->measure, keys) << i;
	}
	return subtotal;
}

/* The tallies get this one at once, and SUBTOTAL, if any, goes on in the cells that it opens. */
static __attribute__((noinline)) void take_miss(struct takers *takers, const key_value *keys,
						int64_t start, int64_t end, int64_t amount,
						struct subtotal *subtotal)
{
	subtotal = subtotal ?: add_subtotal(takers, keys);
	flush(takers, subtotal, keys);
	for (uint32_t left = subtotal->summing; left;) {
		const struct group *group =
			give(takers, next_tally(takers, &left), keys, start, end, amount);

		subtotal->time.start = MAX(subtotal->time.start, group ? group->open_start : 0);
		subtotal->time.end = MIN(subtotal->time.end, group ? group->open_end : 0);
	}
	give_to_others(takers, keys, start, end, amount, subtotal->others);
	if (++takers->misses == MISSES_MAX)
		start_afresh(takers);
}

ALWAYS_INLINE void take_by(struct takers *takers, const key_value *keys, int64_t start, int64_t end,
			   int64_t amount, size_t key_count)
{
	key_value picked[SUBTOTAL_KEYS_MAX];

#pragma GCC unroll 8
	for (size_t i = 0; i < key_count; i++)
		picked[i] = keys[takers->keys[i]];

	struct subtotal *subtotal = map_find(&takers->subtotals, picked, key_count);

	if (!subtotal || start < subtotal->time.start || end >= subtotal->time.end) {
		take_miss(takers, keys, start, end, amount, subtotal);
		return;
	}
	amounts_add(&subtotal->amounts, amount);
	if (subtotal->others)
		give_to_others(takers, keys, start, end, amount, subtotal->others);
}

/* With the number of keys known, the map's loops unroll. */
#define DEFINE_TAKE_BY(key_count)                                                     \
	static void take_by_##key_count(struct takers *takers, const key_value *keys, \
					int64_t start, int64_t end, int64_t amount)   \
	{                                                                             \
		take_by(takers, keys, start, end, amount, key_count);                 \
	}

DEFINE_TAKE_BY(1)
DEFINE_TAKE_BY(3)
DEFINE_TAKE_BY(5)
DEFINE_TAKE_BY(8)

void takers_add(struct takers *takers, struct tally *tally, unsigned int measure)
{
	static takers_intake *const by_key_count[SUBTOTAL_KEYS_MAX + 1] = {
		[1] = take_by_1, [3] = take_by_3, [5] = take_by_5, [8] = take_by_8
	};
	bool is_worthwhile = takers->count || takes_subtotals(tally, measure);
	key_mask used = 0;
	size_t count = 0;

	*VECTOR_PUSH(takers) = tally;
	takers->take = take_without_subtotals;
	takers->measure = measure;
	takers->is_point = tally->query->analysis->measures[measure].type == MEASURE_POINT;
	map_deinit(&takers->subtotals);
	VECTOR_EACH(each, takers)
		used |= query_used_keys((*each)->query);
	/* A filter that follows forks may change its mind about the same keys. */
	if (!is_worthwhile || tally->follows_forks || takers->count > TAKERS_MAX || !used ||
	    __builtin_popcount(used) > SUBTOTAL_KEYS_MAX)
		return;
	for (; used; used &= used - 1)
		takers->keys[count++] = __builtin_ctz(used);
	for (; !by_key_count[count]; count++)
		takers->keys[count] = takers->keys[0];
	takers->take = by_key_count[count];
	map_init(&takers->subtotals, count, sizeof(struct subtotal));
}

void takers_deinit(struct takers *takers)
{
	map_deinit(&takers->subtotals);
	free(takers->at);
	*takers = (struct takers){ 0 };
}
