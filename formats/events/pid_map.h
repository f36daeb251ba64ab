/* A map from one task id to another, with an int32_t for each. */
#ifndef FORMATS_EVENTS_PID_MAP_H
#define FORMATS_EVENTS_PID_MAP_H

#include "formats/events/event.h"
#include "util/map.h"

/* No kernel gives out higher pids, which bounds such a map. */
#define HIGHEST_PID (1 << 22)

/* Numbers that are no task's are passed over. An id that was reused maps to PID_UNKNOWN. */
static inline void pid_map_add(struct map *map, int32_t from, int32_t to)
{
	if (from <= 0 || to <= 0 || MAX(from, to) > HIGHEST_PID)
		return;

	int32_t *known = map_insert(map, MAP_KEY(from));

	*known = !*known || *known == to ? to : PID_UNKNOWN;
}

static inline int32_t pid_map_find(const struct map *map, int32_t from)
{
	const int32_t *to = map_find(map, MAP_KEY(from));

	return to ? *to : PID_UNKNOWN;
}

#endif
