/* The stack samples of the data source linux.perf, on the clock of the kernel's events. */
#ifndef FORMATS_INPUT_PERFETTO_SAMPLES_H
#define FORMATS_INPUT_PERFETTO_SAMPLES_H

#include "formats/events/batch.h"
#include "formats/input/perfetto/callstacks.h"
#include "formats/input/perfetto/file.h"

struct stored_sample {
	int64_t time; /* on its sampler's clock */
	struct stored_stack stack;
	int32_t pid;
	uint32_t cpu;
};

/* Releases what the scan has gathered. */
void samplers_deinit(struct perfetto_file *file);

/* What the sample lanes of one pass share. */
struct sample_pass {
	const struct perfetto_file *file;
	const struct request *request;
	struct map stacks; /* from the offset of a stored stack to its struct stack_trace */
	bool has_started;
	bool are_records; /* The trace has no kernel events, so the samples make its window. */
	uint64_t outside; /* the window */
};

void sample_pass_init(struct sample_pass *pass, const struct perfetto_file *file,
		      const struct request *request);
void sample_pass_deinit(struct sample_pass *pass);
void sample_pass_report(const struct sample_pass *pass);

/* Set `sampler` and `cursor.index`, zero the rest, and free `batch.at`. */
struct sample_stream {
	const struct sampler *sampler;
	struct index_cursor cursor;
	struct batch batch;
	int64_t last;
	bool is_uncounted; /* the sample at `last` */
};

/*
 * Fills `batch` with the events of the next sample, and leaves it empty at the end. The recording's
 * first record has to be known, and the events before must have been consumed.
 */
struct error *sample_stream_next(struct sample_stream *stream, struct sample_pass *pass) MUST_CHECK;

#endif
