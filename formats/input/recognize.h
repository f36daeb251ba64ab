/* Tells from its first bytes what a file is: a trace in one of the formats, or a wrapper. */
#ifndef FORMATS_INPUT_RECOGNIZE_H
#define FORMATS_INPUT_RECOGNIZE_H

#include "formats/input/io/format.h"
#include "formats/input/wrapper/wrapper.h"

/* The first HEAD_SIZE bytes of a file, or the whole of a shorter one. */
struct file_head {
	size_t size;
	uint8_t bytes[HEAD_SIZE];
};

struct file_kind {
	const struct wrapper *wrapper; /* If this is set, it has to come off first. */
	const struct input_format *format;
};

extern const struct input_format dat_format, perf_format, perfetto_format, text_format;

struct error *file_head_read(struct file_head *head, const struct source *source) MUST_CHECK;

/* Refuses a file that is plainly no trace, with a message that says what it is instead. */
struct error *recognize_file(const struct file_head *head, struct file_kind *ret) MUST_CHECK;

/* Text has no magic number, so any file that is nothing else counts as text. */
static inline bool file_kind_is_text(struct file_kind kind)
{
	return !kind.wrapper && kind.format == &text_format;
}

#endif
