/*
 * Nearly all of a perf.data is samples, and the scan needs only a summary of each run of them. So
 * threads make those ahead. They have to guess where a record starts, and the scan uses a run only
 * if it gets to that very offset itself.
 */
#ifndef FORMATS_INPUT_PERF_SAMPLE_RUNS_H
#define FORMATS_INPUT_PERF_SAMPLE_RUNS_H

#include "formats/input/perf/record.h"

#define PIECE_SIZE (32 << 10)

/* An event that a task had a sample of. */
struct sampled {
	uint32_t attr;
	int32_t tid, tgid;
};

/* Sound samples that follow one another in one buffer, and have times. */
struct sample_run {
	uint64_t offset;
	uint32_t size;
	uint16_t cpu;
	bool shares_buffer;
	int64_t opening; /* the time of the first */
	struct cpu_summary times;
	/* Those whose tracepoint numbers the task as perf does. It has none that differ. */
	uint32_t same_ids;
	uint32_t first_sampled, sampled_count;
};

/* The id that SAMPLE's tracepoint gives its task. False if there is none to compare with perf's. */
bool sample_outer_id(const struct perf_file *file, const struct perf_sample *sample, int32_t *ret);
/* The run of SAMPLE alone, which lies at OFFSET. */
struct sample_run sample_run_of(const struct perf_sample *sample, uint64_t offset, uint32_t size);

struct sample_runs;

/* Looks at SOURCE from START to END. FILE's attrs and ids must not change until it is destroyed. */
struct sample_runs *sample_runs_create(const struct perf_file *file, const struct source *source,
				       uint64_t start, uint64_t end);
void sample_runs_destroy(struct sample_runs *runs);
/*
 * The run that starts at OFFSET, or NULL. Offsets have to rise from call to call. *SAMPLED gets the
 * run's part of that list. Both hold until the next call.
 */
const struct sample_run *sample_runs_find(struct sample_runs *runs, uint64_t offset,
					  const struct sampled **sampled);

#endif
