#include "analyzer/tally/sketch.h"

#include <stdbool.h>

#include "util/memory.h"
#include "util/uint128.h"

#define PRECISION_BITS 6
#define BINS_PER_OCTAVE (1U << PRECISION_BITS)

struct sketch {
	int64_t count;
	uint64_t least, most;
	uint32_t first_bin, room;
	uint64_t items[]; /* the lengths; past SKETCH_EXACT, the counts of `room` bins */
};

static bool is_binned(const struct sketch *sketch)
{
	return sketch->count > SKETCH_EXACT;
}

static uint32_t bin_of(uint64_t length)
{
	unsigned int shift = 63 - __builtin_clzll(length | BINS_PER_OCTAVE) - PRECISION_BITS;

	return shift * BINS_PER_OCTAVE + (uint32_t)(length >> shift);
}

static uint64_t middle_of(uint32_t bin)
{
	unsigned int shift = bin < BINS_PER_OCTAVE ? 0 : bin / BINS_PER_OCTAVE - 1;

	return ((uint64_t)(bin - shift * BINS_PER_OCTAVE) << shift) + (1ULL << shift) / 2;
}

/* Whole octaves of bins, from the sketch's least length to its most. Frees OLD. */
static struct sketch *rebin(struct sketch *old, bool was_binned)
{
	uint32_t first = bin_of(old->least) & ~(BINS_PER_OCTAVE - 1);
	uint32_t room = (bin_of(old->most) | (BINS_PER_OCTAVE - 1)) + 1 - first;
	struct sketch *sketch = xcalloc(1, sizeof(*sketch) + room * sizeof(int64_t));

	*sketch = (struct sketch){ old->count, old->least, old->most, first, room };
	if (was_binned)
		memcpy(sketch->items + (old->first_bin - first), old->items,
		       old->room * sizeof(int64_t));
	for (int64_t i = 0; !was_binned && i < old->count; i++)
		sketch->items[bin_of(old->items[i]) - first]++;
	free(old);
	return sketch;
}

static struct sketch *add_exact(struct sketch *sketch, uint64_t length)
{
	if (sketch->count == sketch->room) {
		sketch->room *= 2;
		sketch = xrealloc(sketch, 1, sizeof(*sketch) + sketch->room * sizeof(int64_t));
	}
	sketch->items[sketch->count++] = length;
	return is_binned(sketch) ? rebin(sketch, false) : sketch;
}

struct sketch *sketch_add(struct sketch *sketch, uint64_t length)
{
	if (!sketch) {
		sketch = xcalloc(1, sizeof(*sketch) + 2 * sizeof(int64_t));
		*sketch = (struct sketch){ .least = length, .room = 2 };
	}
	sketch->least = MIN(sketch->least, length);
	sketch->most = MAX(sketch->most, length);
	if (!is_binned(sketch))
		return add_exact(sketch, length);

	uint32_t bin = bin_of(length);

	if (bin - sketch->first_bin >= sketch->room)
		sketch = rebin(sketch, true);
	sketch->items[bin - sketch->first_bin]++;
	sketch->count++;
	return sketch;
}

static uint64_t bin_value(const struct sketch *sketch, uint32_t index)
{
	uint64_t middle = middle_of(sketch->first_bin + index);

	return MIN(MAX(middle, sketch->least), sketch->most);
}

struct sketch *sketch_merge(struct sketch *sketch, const struct sketch *other)
{
	if (!other)
		return sketch;
	if (!is_binned(other)) {
		for (int64_t i = 0; i < other->count; i++)
			sketch = sketch_add(sketch, other->items[i]);
		return sketch;
	}
	if (!sketch) {
		sketch = NEW(struct sketch);
		sketch->least = other->least;
	}
	sketch->least = MIN(sketch->least, other->least);
	sketch->most = MAX(sketch->most, other->most);
	sketch = rebin(sketch, is_binned(sketch));
	for (uint32_t i = 0; i < other->room; i++)
		sketch->items[other->first_bin - sketch->first_bin + i] += other->items[i];
	sketch->count += other->count;
	return sketch;
}

void sketch_save(const struct sketch *sketch, struct spill *spill)
{
	spill_put(spill, sketch_count(sketch));
	if (!sketch)
		return;
	if (is_binned(sketch)) {
		spill_put(spill, sketch->least);
		spill_put(spill, sketch->most);
	}
	for (int64_t i = 0; i < (is_binned(sketch) ? sketch->room : sketch->count); i++)
		spill_put(spill, sketch->items[i]);
}

struct sketch *sketch_load(struct spill_reader *reader)
{
	int64_t count = (int64_t)spill_get(reader);
	struct sketch *sketch = NULL;

	if (count <= SKETCH_EXACT) {
		while (count--)
			sketch = sketch_add(sketch, spill_get(reader));
		return sketch;
	}
	sketch = NEW(struct sketch);
	sketch->least = spill_get(reader);
	sketch->most = spill_get(reader);
	/* A failed read gives zeros. */
	sketch->most = MAX(sketch->most, sketch->least);
	sketch = rebin(sketch, false);
	sketch->count = count;
	for (uint32_t i = 0; i < sketch->room; i++)
		sketch->items[i] = spill_get(reader);
	return sketch;
}

static int by_length(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

int64_t percentile_rank(int64_t count, int64_t millionths)
{
	uint64_t remainder;
	struct uint128 rank =
		uint128_divide(uint128_multiply(count, millionths), 1000000, &remainder);

	return (int64_t)rank.low + (remainder > 0);
}

int64_t sketch_count(const struct sketch *sketch)
{
	return sketch ? sketch->count : 0;
}

uint64_t sketch_at_rank(struct sketch *sketch, int64_t rank)
{
	uint32_t index = 0;

	if (rank == sketch->count)
		return sketch->most;
	if (!is_binned(sketch)) {
		qsort(sketch->items, sketch->count, sizeof(int64_t), by_length);
		return sketch->items[rank - 1];
	}
	while ((rank -= (int64_t)sketch->items[index]) > 0)
		index++;
	return bin_value(sketch, index);
}
