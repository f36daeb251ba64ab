/* Which part of a subject's change to name as its cause. */
#ifndef ANALYZER_DIFF_MAIN_PART_H
#define ANALYZER_DIFF_MAIN_PART_H

#include "analyzer/diff/changes.h"

/* A part, with the keys that are known to hold for most of its change. */
struct named_part {
	struct part_change part;
	key_mask keys; /* 0 if there is no such part */
	key_mask mostly; /* those that hold for most of it, but for less than 95% */
};

/* The keys to split a subject by: BY, or the defaults for KIND if BY is 0. */
key_mask keys_for_kind(const struct split_kind *kind, key_mask by);

/* Whether the change of PART is more than noise, as far as the runs can tell. */
bool part_stands_out(const struct subject_change *subject, const struct part_change *part);
/* Whether its KEYS tell more than the subject's own name does. */
bool part_tells_something(const struct subject_change *subject, const struct part_change *part,
			  key_mask keys);

/*
 * Finds a part that has 70% of the change, or failing that half of it. It tries all KEYS together
 * first, and then ever fewer, so the part is as specific as possible.
 */
struct error *find_main_part(const struct subject_change *subject, key_mask keys,
			     struct named_part *ret) MUST_CHECK;
/* Makes NAMED more specific: adds each further key in which one value has 70% of its change. */
struct error *refine_part(const struct subject_change *subject,
			  struct named_part *named) MUST_CHECK;

#endif
