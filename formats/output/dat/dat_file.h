/*
 * Lays out a trace.dat of version 7, which can then be written from its first byte to its last, so
 * that a pipe can take it. All that describes the pages comes before them: a file that was cut on
 * its way can still be read.
 */
#ifndef FORMATS_OUTPUT_DAT_DAT_FILE_H
#define FORMATS_OUTPUT_DAT_DAT_FILE_H

#include "formats/output/dat/chunk_packer.h"
#include "util/output.h"

/* One CPU's pages in one instance. The first are in memory, and any others in a temporary file. */
struct dat_stream {
	unsigned int cpu;
	struct packed_chunks chunks;
	int *spool; /* May be NULL. It is closed, and set to -1, once it is written. */
	uint64_t spooled_size;
	uint32_t spooled_chunks;
	const char *statistics; /* as per_cpu/cpuN/stats has them; may be NULL */
};

/* Appends CHUNK to *SPOOL, which becomes the stream's. False, with errno set, if that fails. */
bool dat_stream_spool(struct dat_stream *stream, int *spool, const struct packed_chunk *chunk);

struct dat_instance_data {
	const char *name; /* "" for the first, which is the top level */
	size_t page_size;
	const struct dat_stream *streams;
	size_t stream_count;
};

/* It owns nothing. */
struct dat_contents {
	struct page_layout layout;
	const struct text
		*parts; /* by enum tracing_part, as the file has them before compression */
	const char *clock, *uname; /* either may be NULL */
	const struct text *version; /* see dat_attach() */
	const struct text *more_options; /* may be NULL; see dat_add_option() */
	uint32_t cpu_count;
	const struct dat_instance_data *instances;
	size_t instance_count;
};

/* With its NUL. */
static inline void text_add_string(struct text *text, const char *string)
{
	text_add(text, string, strlen(string) + 1);
}

/* Appends CONTENT after its size, which takes SIZE_SIZE bytes. */
void dat_add_sized(struct text *part, const char *content, size_t size_size, bool big_endian);
/* VERSION starts with the writer's version and its NUL. A TEXT that is NULL is left out. */
void dat_attach(struct text *version, const char *name, const char *text);
void dat_add_option(struct text *options, enum dat_option id, const void *content, size_t size,
		    bool big_endian);

/* Starts zeroed; declare it SCOPED(dat_file). The chunks of its streams must outlive it. */
struct dat_file {
	struct text frame; /* all but the chunks */
	VECTOR(struct dat_segment {
		uint64_t end; /* in the file */
		const uint8_t *bytes; /* or NULL, and then it is in a spool or else in `frame`: */
		int *spool;
		size_t in_frame;
	})
	segments;
	size_t framed; /* how much of `frame` is in segments */
	uint64_t size;
};

void dat_file_lay_out(struct dat_file *file, const struct dat_contents *contents,
		      struct chunk_packer *packer);
void dat_file_scope_end(struct dat_file *file);
struct error *dat_file_write(const struct dat_file *file, struct output *output) MUST_CHECK;
/* For a struct source. It has no spools. */
bool dat_file_read(void *file, uint64_t offset, void *to, size_t size);

#endif
