/*
 * The longest stretches of each subject, with what is usual for it. A plain worst list would be
 * full of whichever subject is slow all the time.
 */
#ifndef ANALYZER_TALLY_OUTLIERS_H
#define ANALYZER_TALLY_OUTLIERS_H

#include "analyzer/tally/query.h"
#include "util/memo.h"

/* Fewer stretches than this do not show what is usual. */
#define USUAL_COUNT_MIN 5
/* The most keys that such a query shows. */
#define OUTLIER_KEYS 4

struct usual_length {
	int64_t count, median, upper_quartile;
	/* A stretch of about that length, of the thread in its first key. */
	int64_t example_start, example_end;
	key_value example_pid;
};

struct worst;

/* Starts zeroed. */
struct outliers {
	struct map subjects;
	struct memo stems; /* by a name, the hash of what comes before a number at its end */
};

/*
 * Android numbers each frame, as in "Choreographer#doFrame 191185". This gives such a name with a *
 * in place of its number, for the caller to free, and NULL for any other name.
 */
char *numbered_name_pattern(const char *name);

/* False if there are too many subjects already. The arguments are as for worst_offer(). */
bool outliers_offer(struct outliers *outliers, const struct query *query, const key_value *keys,
		    int64_t start, int64_t length, int64_t seen_until);
/* Appends the stretches to WORST. */
void outliers_list(const struct outliers *outliers, const struct query *query, struct worst *worst);
void outliers_deinit(struct outliers *outliers);

#endif
