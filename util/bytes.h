/* Numbers in a file's byte order, and a cursor that cannot leave its bytes. */
#ifndef UTIL_BYTES_H
#define UTIL_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint16_t load_u16(const void *at, bool big_endian)
{
	uint16_t number;

	memcpy(&number, at, sizeof(number));
	return big_endian == HOST_IS_BIG_ENDIAN ? number : __builtin_bswap16(number);
}

static inline uint32_t load_u32(const void *at, bool big_endian)
{
	uint32_t number;

	memcpy(&number, at, sizeof(number));
	return big_endian == HOST_IS_BIG_ENDIAN ? number : __builtin_bswap32(number);
}

static inline uint64_t load_u64(const void *at, bool big_endian)
{
	uint64_t number;

	memcpy(&number, at, sizeof(number));
	return big_endian == HOST_IS_BIG_ENDIAN ? number : __builtin_bswap64(number);
}

static inline void store_u64(void *at, uint64_t number, bool big_endian)
{
	number = big_endian == HOST_IS_BIG_ENDIAN ? number : __builtin_bswap64(number);
	memcpy(at, &number, sizeof(number));
}

/* A SIZE other than 1, 2, 4 or 8 gives 0. */
static inline uint64_t load_unsigned(const void *at, size_t size, bool big_endian)
{
	if (size == 8)
		return load_u64(at, big_endian);
	if (size == 4)
		return load_u32(at, big_endian);
	if (size == 2)
		return load_u16(at, big_endian);
	return size == 1 ? *(const uint8_t *)at : 0;
}

/* NUMBER, which was loaded from SIZE bytes, with its sign carried into the upper bits. */
static inline uint64_t sign_extend(uint64_t number, size_t size)
{
	uint64_t sign_bit = size - 1 < 7 ? 1ULL << (size * 8 - 1) : 0;

	return (number ^ sign_bit) - sign_bit;
}

/* A read past the end gives 0 or NULL and sets `overrun`, so one check can follow many reads. */
struct cursor {
	const uint8_t *at;
	size_t left;
	bool big_endian, overrun;
};

static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *taken = cursor->at;

	if (cursor->overrun || size > cursor->left) {
		cursor->overrun = true;
		return NULL;
	}
	if (size)
		cursor->at += size;
	cursor->left -= size;
	return taken;
}

static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
	const void *at = cursor_take(cursor, size);

	return at ? load_unsigned(at, size, cursor->big_endian) : 0;
}

/* Text up to its NUL; "" on overrun. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const char *text = cursor_take(cursor, length + 1);

	return text ? text : "";
}

#endif
