/* Turns --from and --to into times on the trace clock. */
#ifndef ANALYZER_ENGINE_WINDOW_H
#define ANALYZER_ENGINE_WINDOW_H

#include "analyzer/declare/settings.h"
#include "formats/input/reader.h"

/* Below this, the tables could fill the memory before they met their limit of buckets. */
#define SHORT_INTERVAL (100 * NS_PER_US)

/* Copies of the settings' moments, of which those that took a search are clock times by now. */
struct bounds {
	struct moment from, to;
	struct cutting cutting;
};

/*
 * Takes a pass of its own for a marker or a time before the last record. It also takes one if
 * INTERVAL is short. INTERVAL is 0 if no table has buckets.
 */
struct error *bounds_find(struct bounds *bounds, struct reader *reader,
			  const struct recording *recording, const struct settings *settings,
			  int64_t interval) MUST_CHECK;
/* These need the first record's time. With no --to, the end is INT64_MAX. */
int64_t bounds_start(const struct bounds *bounds, const struct pass_summary *found);
int64_t bounds_end(const struct bounds *bounds, const struct pass_summary *found);
/* Once the last record is known: refuses a window that is not inside the recording. */
struct error *bounds_check(const struct bounds *bounds,
			   const struct pass_summary *found) MUST_CHECK;
/* Once the recording's first record is known. */
struct error *check_has_dates(const struct recording *recording) MUST_CHECK;

#endif
