/*
 * A sequence of numbers that may be too long for memory. It is written once, and can then be read
 * any number of times. Each number takes a byte for every seven bits that it needs. The newest
 * bytes are in memory, and the rest in a temporary file. Where that file cannot be written, as on a
 * read-only system, they stay in memory.
 */
#ifndef UTIL_SPILL_H
#define UTIL_SPILL_H

#include <stdbool.h>
#include <stdint.h>

#include "util/bytes.h"
#include "util/error.h"

#define SPILL_NUMBER_ROOM 9
#define SPILL_PEEK_MAX 400

struct spill {
	uint8_t *buffer, *at, *end;
	size_t memory; /* how large the buffer may get */
	int fd;
	uint64_t filed; /* the bytes before the buffer's */
	int failure; /* the errno that keeps the bytes in memory */
};

/* Tests set FTALLY_SPILL_EARLY, to make even the smallest table spill. */
bool spill_is_early(void);

/* While this is on, new spills use no file. */
void spills_keep_in_memory(bool on);

void spill_init(struct spill *spill);
void spill_deinit(struct spill *spill);
void spill_make_room(struct spill *spill, size_t size);

static inline uint64_t spill_size(const struct spill *spill)
{
	return spill->filed + (spill->at - spill->buffer);
}

/* Room for COUNT numbers. Write them there with spill_encode(), then set `at` past them. */
static inline uint8_t *spill_reserve(struct spill *spill, size_t count)
{
	if ((size_t)(spill->end - spill->at) < count * SPILL_NUMBER_ROOM)
		spill_make_room(spill, count * SPILL_NUMBER_ROOM);
	return spill->at;
}

/*
 * The lowest bit that is set in a number's first byte gives its size, so neither side needs a loop
 * whose end the processor would have to guess. A first byte of 0 has all 64 bits after it.
 */
static inline uint8_t *spill_encode(uint8_t *to, uint64_t number)
{
	if (__builtin_expect(number >> 56 != 0, 0)) {
		*to = 0;
		store_u64(to + 1, number, false);
		return to + 9;
	}

	/* Multiplying by 37/256 divides these few values by seven. */
	unsigned int further = (63 - __builtin_clzll(number | 1)) * 37 >> 8;

	store_u64(to, (2 * number + 1) << further, false);
	return to + further + 1;
}

static inline void spill_put(struct spill *spill, uint64_t number)
{
	spill->at = spill_encode(spill_reserve(spill, 1), number);
}

/* Moves the sign to the lowest bit, so that small negative numbers are short too. */
static inline uint64_t zigzag(int64_t number)
{
	return (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
}

static inline int64_t unzigzag(uint64_t number)
{
	return (int64_t)(number >> 1 ^ -(number & 1));
}

/* After a failed read, every number is 0. */
struct spill_reader {
	const struct spill *spill;
	uint64_t offset; /* of the byte after the buffer's */
	const uint8_t *at, *end;
	int failure; /* an errno */
	uint8_t buffer[SPILL_PEEK_MAX * SPILL_NUMBER_ROOM];
};

/* OFFSET is what spill_size() was before the first number that is wanted. Release with free(). */
struct spill_reader *spill_reader_create(const struct spill *spill, uint64_t offset);
void spill_refill(struct spill_reader *reader);
/* NULL unless a read has failed. */
struct error *spill_reader_error(const struct spill_reader *reader) MUST_CHECK;

/*
 * The bytes of the next COUNT numbers, at most SPILL_PEEK_MAX. Read them with spill_decode(), then
 * set `at` past them.
 */
static inline const uint8_t *spill_peek(struct spill_reader *reader, size_t count)
{
	if ((size_t)(reader->end - reader->at) < count * SPILL_NUMBER_ROOM)
		spill_refill(reader);
	return reader->at;
}

static inline uint64_t spill_decode(const uint8_t **from)
{
	uint64_t word = load_u64(*from, false);

	if (__builtin_expect(!(word & 0xff), 0)) {
		*from += 9;
		return load_u64(*from - 8, false);
	}

	unsigned int size = __builtin_ctz(word) + 1;

	*from += size;
	return word << (64 - 8 * size) >> (64 - 7 * size);
}

static inline uint64_t spill_get(struct spill_reader *reader)
{
	spill_peek(reader, 1);
	return spill_decode(&reader->at);
}

#endif
