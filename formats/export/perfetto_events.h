/* Writes events as the bundles of a Perfetto trace. */
#ifndef FORMATS_EXPORT_PERFETTO_EVENTS_H
#define FORMATS_EXPORT_PERFETTO_EVENTS_H

#include "formats/events/recording.h"
#include "formats/export/perfetto_tracks.h"

struct bundles;

struct bundles *bundles_create(const struct recording *recording, struct tracks *tracks);
void bundles_destroy(struct bundles *bundles);
DEFINE_SCOPED(bundles)

/* The kernel's events that Perfetto has a message for. */
struct type_set bundles_types(const struct bundles *bundles);
/* The events of one CPU come in the order of their times. One of another type is passed over. */
void bundles_add(struct bundles *bundles, const struct event *event);
/* A marker with TEXT, logged where and when ORIGIN was. */
void bundles_add_marker(struct bundles *bundles, const struct event *origin, const char *text);
/* Events of CPU were lost between the last one and the next. */
void bundles_lose(struct bundles *bundles, unsigned int cpu);
void bundles_finish(struct bundles *bundles);

#endif
