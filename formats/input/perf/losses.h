/* Works out the gaps, and each CPU's span, from the records in the order of the file. */
#ifndef FORMATS_INPUT_PERF_LOSSES_H
#define FORMATS_INPUT_PERF_LOSSES_H

#include "formats/input/perf/sample_runs.h"

#define GAPS_MAX 1000000

struct buffer_losses {
	bool open; /* a gap that the buffer's next sample will end */
	uint64_t lost_in_gap;
	uint64_t reported,
		final; /* the events lost by the kernel's records, and by perf's totals */
	unsigned int breaks; /* those of the file that its gaps already cover */
};

/* Set `file`, and zero the rest. */
struct losses {
	struct perf_file *file;
	VECTOR(struct buffer_losses) cpus;
	unsigned int breaks; /* places where the file is damaged */
	/* All buffers were drained up to `settled`, and will be up to `settling` after this round.
	 */
	int64_t settled, settling;

	/* For buffers that belong to no CPU that we can tell. */
	struct buffer_losses elsewhere;
	bool sampled_elsewhere;
	uint64_t reported_in_all;
	int64_t lossy_until, lossy_from;
};

static inline void losses_scope_end(struct losses *losses)
{
	free(losses->cpus.at);
}

void losses_add_samples(struct losses *losses, const struct sample_run *run);
/* From a LOST or LOST_SAMPLES record. */
void losses_add_lost(struct losses *losses, const struct perf_sample *trailer, uint64_t count);
/* Records of any CPU may be missing here. */
void losses_add_break(struct losses *losses);
void losses_end_round(struct losses *losses);
/* Completes file->gaps. */
void losses_finish(struct losses *losses);

#endif
