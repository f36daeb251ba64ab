/* A set of event types. A type is a tracepoint's place in the recording's list of them. */
#ifndef FORMATS_EVENTS_TYPE_SET_H
#define FORMATS_EVENTS_TYPE_SET_H

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

#define TYPES_MAX 256
#define TYPE_SET_WORDS (TYPES_MAX / 64)

/* Zeroed, it is empty. */
struct type_set {
	uint64_t words[TYPE_SET_WORDS];
};

#define ALL_TYPES ((struct type_set){ { [0 ... TYPE_SET_WORDS - 1] = UINT64_MAX } })

static inline bool type_set_has(const struct type_set *set, unsigned int type)
{
	return set->words[type / 64] >> type % 64 & 1;
}

static inline void type_set_add(struct type_set *set, unsigned int type)
{
	set->words[type / 64] |= 1ULL << type % 64;
}

static inline void type_set_remove(struct type_set *set, unsigned int type)
{
	set->words[type / 64] &= ~(1ULL << type % 64);
}

static inline struct type_set type_set_of(unsigned int type)
{
	struct type_set set = { 0 };

	type_set_add(&set, type);
	return set;
}

static inline void type_set_unite(struct type_set *set, const struct type_set *more)
{
	for (size_t i = 0; i < TYPE_SET_WORDS; i++)
		set->words[i] |= more->words[i];
}

static inline struct type_set type_set_common(const struct type_set *a, const struct type_set *b)
{
	struct type_set common;

	for (size_t i = 0; i < TYPE_SET_WORDS; i++)
		common.words[i] = a->words[i] & b->words[i];
	return common;
}

/* Whether A and B have a type in common. */
static inline bool type_sets_meet(const struct type_set *a, const struct type_set *b)
{
	uint64_t common = 0;

	for (size_t i = 0; i < TYPE_SET_WORDS; i++)
		common |= a->words[i] & b->words[i];
	return common;
}

static inline bool type_set_is_empty(const struct type_set *set)
{
	return !type_sets_meet(set, set);
}

/* The lowest type in SET from FROM on, or TYPES_MAX. */
static inline unsigned int type_set_next(const struct type_set *set, unsigned int from)
{
	for (; from < TYPES_MAX; from = (from | 63) + 1) {
		uint64_t rest = set->words[from / 64] >> from % 64;

		if (rest)
			return from + __builtin_ctzll(rest);
	}
	return TYPES_MAX;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TYPE_SET_EACH(type, set)                                          \
	for (unsigned int type = type_set_next(set, 0); type < TYPES_MAX; \
	     type = type_set_next(set, type + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
