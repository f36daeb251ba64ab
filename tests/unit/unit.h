/* cmocka, with the headers that it needs before it, and what several suites share. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/memory.h"

/* The same numbers on every host. *STATE is the seed, which must not be 0. */
static inline uint64_t next_random(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

/* A number of any magnitude, where next_random() nearly always gives a large one. */
static inline uint64_t next_random_size(uint64_t *state)
{
	unsigned int shift = next_random(state) % 64;

	return next_random(state) >> shift;
}

#endif
