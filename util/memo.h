/*
 * Remembers a small answer for each of the keys that were asked about lately, such as what kind of
 * thing an interned name stands for. It spares a search of the name at each event.
 */
#ifndef UTIL_MEMO_H
#define UTIL_MEMO_H

#include "util/map.h"

#define MEMO_BITS 7

/* Starts zeroed, and needs no release. */
struct memo {
	struct memo_slot {
		uint64_t key;
		bool is_known;
		int answer;
	} slots[1 << MEMO_BITS];
};

static inline struct memo_slot *memo_slot(struct memo *memo, uint64_t key)
{
	return &memo->slots[map_hash(0, MAP_KEY(key)) >> (64 - MEMO_BITS)];
}

/* The answer for KEY. WORK_OUT is evaluated only if that is not remembered. */
#define MEMO(memo, key_, work_out)                                             \
	({                                                                     \
		uint64_t asked = (key_);                                       \
		struct memo_slot *slot = memo_slot(memo, asked);               \
		if (slot->key != asked || !slot->is_known)                     \
			*slot = (struct memo_slot){ asked, true, (work_out) }; \
		slot->answer;                                                  \
	})

static inline void memo_forget(struct memo *memo, uint64_t key)
{
	memo_slot(memo, key)->is_known = false;
}

#endif
