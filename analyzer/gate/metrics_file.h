/* The metrics file: one run as a CSV that people commit, diff, and open in spreadsheets. */
#ifndef ANALYZER_GATE_METRICS_FILE_H
#define ANALYZER_GATE_METRICS_FILE_H

#include "analyzer/gate/metrics.h"
#include "util/output.h"

/* See metrics_read.c for the earlier ones. */
#define METRICS_VERSION 4
#define METRICS_FILE_MAX_MIB 64
/* How much of a file metrics_recognize() is shown. */
#define METRICS_HEAD_SIZE (64 << 10)

void metrics_write(const struct metrics *metrics, struct output *output);
/* Whether a file that starts with these bytes is one. */
bool metrics_recognize(const char *head, size_t size);
/*
 * Reads a file of any version, also as a spreadsheet saves it, and adds the user's metrics that it
 * defines to CATALOGUE. The caller names the file.
 */
struct error *metrics_parse(struct catalogue *catalogue, const char *bytes, size_t size,
			    struct notes *warnings, struct metrics **ret) MUST_CHECK;

/* Raw text as a CSV cell. With GUARD, a spreadsheet also leaves "007" or "1-2" as they are. */
void put_csv_name(struct output *output, const char *name, bool guard);

/* Small enough for any spreadsheet to keep, and blind to the order of the rows. */
struct checksums {
	int64_t subjects, values;
};

struct checksums metrics_checksums(const struct metrics *metrics);
/* A number below 10^9 that follows from SEED and NUMBER. */
int64_t checksum_add(int64_t seed, int64_t number);

#endif
