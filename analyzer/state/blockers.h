/* Who last released each btrfs block, to tell whom a wait was for. */
#ifndef ANALYZER_STATE_BLOCKERS_H
#define ANALYZER_STATE_BLOCKERS_H

#include "analyzer/model/analysis.h"
#include "formats/events/locking.h"

struct release {
	int64_t time;
	const char *comm;
	int32_t pid;
	bool happened;
};

struct blockers {
	/* Two generations of at most OPEN_MAX blocks: when the newer is full, the older is dropped.
	 */
	struct map newer, older;
	int64_t older_until, forgotten_until;
};

void blockers_init(struct blockers *blockers);
void blockers_deinit(struct blockers *blockers);
void blockers_on_release(struct blockers *blockers, const struct event *event, bool write,
			 const char *comm);
/* The last release since START by another task that ACQUISITION had to wait for, or NULL. */
const struct release *blockers_find(const struct blockers *blockers,
				    const struct event *acquisition, bool write, int64_t start);

#endif
