/* What the reader of each input format provides. */
#ifndef FORMATS_INPUT_IO_FORMAT_H
#define FORMATS_INPUT_IO_FORMAT_H

#include "formats/events/recording.h"
#include "formats/events/request.h"
#include "formats/input/io/source.h"

struct ring;

struct input_format {
	/* HEAD is the first HEAD_SIZE bytes, or the whole of a shorter file. */
	bool (*recognize)(const uint8_t *head, size_t size);
	/* Sets *STATE first: close() is called after a failure too. */
	struct error *(*open)(const struct source *source, struct recording *recording,
			      void **state);
	struct error *(*read)(void *state, const struct request *request);
	void (*close)(void *state);
	/* May be NULL. Called once, before the first read. Sets *RET if several instances may hold
	 * one record; see copies.h. */
	struct error *(*may_hold_copies)(void *state, unsigned int threads, bool *ret);
	/*
	 * May be NULL. Whether REQUEST can be read before may_hold_copies(). That read fails if the
	 * call would have found anything to do.
	 */
	bool (*can_check_as_it_reads)(const void *state, const struct request *request);
	/* NULL unless it holds the kernel's own pages. */
	struct ring *(*ring)(void *state);
};

#define HEAD_SIZE (64 << 10)

#endif
