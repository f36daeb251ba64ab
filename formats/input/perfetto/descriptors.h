/* Bundles describe the events that Perfetto has no number of its own for, as protobuf messages. */
#ifndef FORMATS_INPUT_PERFETTO_DESCRIPTORS_H
#define FORMATS_INPUT_PERFETTO_DESCRIPTORS_H

#include <pthread.h>

#include "formats/input/perfetto/file.h"

/* Adds those of BUNDLE to DESCRIPTIONS, which maps a number to its line as catalog.h has them. */
void descriptors_read(struct map *descriptions, struct wire bundle, struct names *names);

/* Those of the whole file, for an event whose own lane has not described it. */
struct all_descriptors {
	pthread_mutex_t lock;
	bool are_read;
	struct map descriptions;
};

void all_descriptors_init(struct all_descriptors *all);
void all_descriptors_deinit(struct all_descriptors *all);
/* The first call reads every bundle. Any thread may call it. Gives NULL if there is none. */
struct error *all_descriptors_find(struct all_descriptors *all, const struct perfetto_file *file,
				   uint32_t number, const char **ret) MUST_CHECK;

#endif
