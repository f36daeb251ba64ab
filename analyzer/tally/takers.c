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

static bool takes_subtotals(const struct tally *tally, unsigned int measure)
{
	return tally->is_plain && !tally->layout.slots[measure].sketch;
}

void takers_add(struct takers *takers, struct tally *tally, unsigned int measure)
{
	bool is_worthwhile = takers->count || takes_subtotals(tally, measure);
	key_mask used = 0;
	size_t count = 0;

	*VECTOR_PUSH(takers) = tally;
	takers->measure = measure;
	map_deinit(&takers->subtotals);
	VECTOR_EACH(each, takers)
		used |= query_used_keys((*each)->query);
	/* A filter that follows forks may change its mind about the same keys. */
	if (!is_worthwhile || tally->follows_forks || takers->count > TAKERS_MAX ||
	    __builtin_popcount(used) > SUBTOTAL_KEYS_MAX || !used)
		return;
	for (; used; used &= used - 1)
		takers->keys[count++] = __builtin_ctz(used);
	/* With the number of keys known, the map's loops unroll. So a key is repeated to fill up.
	 */
	while (count != 1 && count != 3 && count != 5 && count != SUBTOTAL_KEYS_MAX)
		takers->keys[count++] = takers->keys[0];
	map_init(&takers->subtotals, count, sizeof(struct subtotal));
}

void takers_deinit(struct takers *takers)
{
	map_deinit(&takers->subtotals);
	free(takers->at);
	*takers = (struct takers){ 0 };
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

ALWAYS_INLINE void pick_keys(const struct takers *takers, const key_value *keys, size_t count,
			     key_value *picked)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		picked[i] = keys[takers->keys[i]];
}

static struct subtotal *add_subtotal(struct takers *takers, const key_value *keys)
{
	key_value picked[SUBTOTAL_KEYS_MAX];

	pick_keys(takers, keys, takers->subtotals.key_words, picked);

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

ALWAYS_INLINE struct subtotal *find_by(const struct takers *takers, const key_value *keys,
				       size_t count)
{
	key_value picked[SUBTOTAL_KEYS_MAX];

	pick_keys(takers, keys, count, picked);
	return map_find(&takers->subtotals, picked, count);
}

static __attribute__((noinline)) struct subtotal *find_by_many(const struct takers *takers,
							       const key_value *keys)
{
	return takers->subtotals.key_words == 5 ? find_by(takers, keys, 5)
						: find_by(takers, keys, SUBTOTAL_KEYS_MAX);
}

/* NULL if there is none yet. */
ALWAYS_INLINE struct subtotal *find(const struct takers *takers, const key_value *keys)
{
	size_t count = takers->subtotals.key_words;

	return count == 1   ? find_by(takers, keys, 1)
	       : count == 3 ? find_by(takers, keys, 3)
	       : count	    ? find_by_many(takers, keys)
			    : NULL;
}

static inline bool covers(const struct subtotal *subtotal, int64_t start, int64_t end)
{
	return subtotal && start >= subtotal->time.start && end < subtotal->time.end;
}

/* A point has its AMOUNT, and ends where it starts. */
static inline const struct group *give(const struct takers *takers, struct tally *tally,
				       const key_value *keys, struct time_range time,
				       const int64_t *amount)
{
	return amount ? tally_point(tally, takers->measure, keys, time.start, *amount)
		      : tally_stretch(tally, takers->measure, keys, time.start, time.end);
}

static __attribute__((noinline)) void give_to_others(const struct takers *takers, uint32_t others,
						     const key_value *keys, struct time_range time,
						     const int64_t *amount)
{
	while (others) {
		struct tally *tally = next_tally(takers, &others);

		if (amount || time.end - time.start >= tally->least_length)
			give(takers, tally, keys, time, amount);
	}
}

/* Subtotals only cost time where keys seldom come again, or buckets are short. */
static void start_afresh(struct takers *takers)
{
	takers_flush(takers);
	if (takers->hits * takers->count < 2 * takers->misses)
		map_deinit(&takers->subtotals);
	takers->hits = takers->misses = 0;
}

/* The tallies get this one at once, and the subtotal goes on in the cells that it has opened. */
static __attribute__((noinline)) void give_to_all(struct takers *takers, struct subtotal *subtotal,
						  const key_value *keys, struct time_range time,
						  const int64_t *amount)
{
	if (takers->misses == MISSES_MAX) {
		start_afresh(takers);
		subtotal = NULL;
	}
	if (!takers->subtotals.entries) {
		VECTOR_EACH(tally, takers) {
			if (tally_keeps(*tally, takers->measure, keys))
				give(takers, *tally, keys, time, amount);
		}
		return;
	}
	takers->misses++;
	subtotal = subtotal ?: add_subtotal(takers, keys);
	flush(takers, subtotal, keys);
	for (uint32_t left = subtotal->summing; left;) {
		const struct group *group =
			give(takers, next_tally(takers, &left), keys, time, amount);

		subtotal->time.start = MAX(subtotal->time.start, group ? group->open_start : 0);
		subtotal->time.end = MIN(subtotal->time.end, group ? group->open_end : 0);
	}
	give_to_others(takers, subtotal->others, keys, time, amount);
}

void takers_stretch(struct takers *takers, const key_value *keys, int64_t start, int64_t end)
{
	struct subtotal *subtotal = find(takers, keys);

	if (!covers(subtotal, start, end)) {
		give_to_all(takers, subtotal, keys, (struct time_range){ start, end }, NULL);
		return;
	}
	amounts_add(&subtotal->amounts, end - start);
	if (subtotal->others)
		give_to_others(takers, subtotal->others, keys, (struct time_range){ start, end },
			       NULL);
}

void takers_point(struct takers *takers, const key_value *keys, int64_t time, int64_t amount)
{
	struct subtotal *subtotal = find(takers, keys);

	if (!covers(subtotal, time, time)) {
		give_to_all(takers, subtotal, keys, (struct time_range){ time, time },
			    &(int64_t){ amount });
		return;
	}
	amounts_add(&subtotal->amounts, amount);
	if (subtotal->others)
		give_to_others(takers, subtotal->others, keys, (struct time_range){ time, time },
			       &(int64_t){ amount });
}
