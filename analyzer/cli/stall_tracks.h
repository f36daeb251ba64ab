/* What the analyses add to a Perfetto export. */
#ifndef ANALYZER_CLI_STALL_TRACKS_H
#define ANALYZER_CLI_STALL_TRACKS_H

#include "analyzer/explain/stall.h"
#include "analyzer/tally/tally.h"
#include "formats/export/perfetto_tracks.h"

/* A track for each, with its pieces, which have to be kept. */
struct error *tracks_add_stalls(struct tracks *tracks, const struct stalls *stalls) MUST_CHECK;
/* If TALLY lists every wait for a lock: a track for each thread, with those in the window. */
struct error *tracks_add_lock_waits(struct tracks *tracks, const struct tally *tally,
				    const struct cutting *cutting) MUST_CHECK;

#endif
