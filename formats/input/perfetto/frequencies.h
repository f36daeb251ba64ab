/* Gives the frequencies that Perfetto polled as samples, on the clock of the kernel's events. */
#ifndef FORMATS_INPUT_PERFETTO_FREQUENCIES_H
#define FORMATS_INPUT_PERFETTO_FREQUENCIES_H

#include "formats/events/batch.h"
#include "formats/input/perfetto/file.h"

/* Set `cursor.index`, and zero the rest. */
struct frequency_polls {
	struct index_cursor cursor;
	struct entry_bytes bytes;
	struct batch batch;
	VECTOR(bool) was_known; /* by CPU */
	int64_t last;
	bool are_records; /* the trace holds nothing else, so they make its window */
};

void frequency_polls_deinit(struct frequency_polls *polls);
/*
 * Fills `batch` with the samples of the next poll that has any, and leaves it empty at the end.
 * The recording's first record has to be known: the last poll before it is moved there.
 */
struct error *frequency_polls_next(struct frequency_polls *polls, const struct perfetto_file *file,
				   const struct request *request) MUST_CHECK;

#endif
