/* What a perf.data says about itself: in its header and features, or in pipe mode in records. */
#ifndef FORMATS_INPUT_PERF_METADATA_H
#define FORMATS_INPUT_PERF_METADATA_H

#include "formats/input/perf/file.h"

#define ATTRS_MAX 65536
#define IDS_MAX 2000000

/* Each of these sets `overrun` on a cursor whose bytes make no sense. */
struct error *perf_add_attr(struct perf_file *file, struct cursor *attr,
			    struct cursor *ids) MUST_CHECK;
struct error *perf_add_id(struct perf_file *file, uint32_t attr, uint64_t number) MUST_CHECK;
void perf_read_feature(struct perf_file *file, uint64_t feature, struct cursor *body);
/* Takes a record of any type, and ignores those that describe nothing. */
struct error *perf_read_metadata(struct perf_file *file, uint32_t type,
				 struct cursor *body) MUST_CHECK;

/* Whether perf_read_feature() has a use for it. */
bool perf_feature_matters(unsigned int feature);
/* Tracing data that cannot be read is noted as damage. */
void perf_read_tracing_data(struct perf_file *file, const struct source *from, uint64_t offset,
			    uint64_t size);

#endif
