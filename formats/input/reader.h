/* One interface to every input format. */
#ifndef FORMATS_INPUT_READER_H
#define FORMATS_INPUT_READER_H

#include "formats/events/recording.h"
#include "formats/events/request.h"
#include "formats/input/io/source.h"

struct reader;
struct ring;

/*
 * Recognises PATH by its content; "-" is standard input. A SOURCE that is not NULL is read in its
 * place. Describes it in RECORDING, which must outlive the reader. Errors here and below give the
 * cause, and the caller names the file.
 *
 * With a GUESS, which starts as GUESS_NONE, it may read gzipped text as a stream. What it gives
 * then holds only if there was no error, and *GUESS has become GUESS_RIGHT.
 */
struct error *reader_open(const char *path, const struct source *source, enum guess *guess,
			  struct recording *recording, struct reader **ret) MUST_CHECK;
void reader_destroy(struct reader *reader);
DEFINE_SCOPED(reader)

/*
 * One pass from the start, as often as needed; fills in recording->found. Damage is no error: what
 * cannot be read becomes a gap and a recording_damage(). A recording with no record is an error.
 */
struct error *reader_read(struct reader *reader, const struct request *request) MUST_CHECK;
/* NULL unless the recording holds the kernel's own pages. */
struct ring *reader_ring(const struct reader *reader);

#endif
