/* The layout is that of trace-cmd.dat.v7(5). */
#include "formats/output/dat/dat_file.h"

#include <unistd.h>

#include "util/temporary.h"

/* Each section names itself by an offset into these. The first are those of the parts. */
enum description {
	ABOUT_STRINGS = TRACING_PARTS,
	ABOUT_OPTIONS,
	ABOUT_BUFFER,
	DESCRIPTIONS
};
static const char *const descriptions[DESCRIPTIONS] = {
	"headers",	 "ftrace events", "events format", "kallsyms",	       "printk",
	"command lines", "strings",	  "options",	   "buffer flyrecord",
};

struct layout {
	const struct dat_contents *contents;
	struct chunk_packer *packer;
	bool big_endian;
	uint64_t parts_at[TRACING_PARTS];
};

void dat_add_sized(struct text *part, const char *content, size_t size_size, bool big_endian)
{
	text_add_number(part, strlen(content), size_size, big_endian);
	text_add(part, content, strlen(content));
}

void dat_attach(struct text *version, const char *name, const char *text)
{
	if (!text)
		return;
	text_add_string(version, name);
	text_add_string(version, text);
}

void dat_add_option(struct text *options, enum dat_option id, const void *content, size_t size,
		    bool big_endian)
{
	text_add_number(options, id, 2, big_endian);
	text_add_number(options, size, 4, big_endian);
	text_add(options, content, size);
}

static void add_section_header(struct text *to, const struct layout *layout, enum dat_option id,
			       unsigned int about, uint64_t size)
{
	uint32_t description = 0;

	for (unsigned int i = 0; i < about; i++)
		description += strlen(descriptions[i]) + 1;
	text_add_number(to, id, 2, layout->big_endian);
	text_add_number(to, id != OPTION_DONE, 2, layout->big_endian); /* compressed */
	text_add_number(to, description, 4, layout->big_endian);
	text_add_number(to, size, 8, layout->big_endian);
}

static void add_section(struct text *to, const struct layout *layout, enum dat_option id,
			unsigned int about, const struct text *content)
{
	SCOPED(free)
	struct packed_chunk *packed = chunk_pack(layout->packer, content->at, content->count);

	add_section_header(to, layout, id, about, packed->size);
	text_add(to, (const char *)packed->bytes, packed->size);
}

/* Takes ownership of TEXT. */
static void add_text_option(struct text *to, const struct layout *layout, enum dat_option id,
			    char *text)
{
	dat_add_option(to, id, text, strlen(text) + 1, layout->big_endian);
	free(text);
}

static void add_number_option(struct text *to, const struct layout *layout, enum dat_option id,
			      uint64_t number, size_t size)
{
	SCOPED(free) struct text content = { 0 };

	text_add_number(&content, number, size, layout->big_endian);
	dat_add_option(to, id, content.at, size, layout->big_endian);
}

bool dat_stream_spool(struct dat_stream *stream, int *spool, const struct packed_chunk *chunk)
{
	if (!temporary_append(*spool, chunk->bytes, chunk->size))
		return false;
	stream->spool = spool;
	stream->spooled_size += chunk->size;
	stream->spooled_chunks++;
	return true;
}

static uint64_t stream_size(const struct dat_stream *stream)
{
	uint64_t size = stream->spooled_size;

	VECTOR_EACH(chunk, &stream->chunks)
		size += (*chunk)->size;
	return size ? CHUNK_COUNT_SIZE + size : 0;
}

static uint64_t instance_size(const struct dat_instance_data *instance)
{
	uint64_t size = 0;

	for (size_t i = 0; i < instance->stream_count; i++)
		size += stream_size(&instance->streams[i]);
	return size;
}

static void add_statistics(struct text *to, const struct layout *layout,
			   const struct dat_instance_data *instance)
{
	if (*instance->name)
		add_text_option(to, layout, OPTION_CPUSTAT,
				xasprintf("\nBuffer: %s\n\n", instance->name));
	for (const struct dat_stream *stream = instance->streams;
	     stream < instance->streams + instance->stream_count; stream++) {
		if (stream->statistics)
			add_text_option(to, layout, OPTION_CPUSTAT,
					xasprintf("CPU: %u\n%s", stream->cpu, stream->statistics));
	}
}

/* AT is where the instance's section will start. */
static void add_buffer_option(struct text *to, const struct layout *layout,
			      const struct dat_instance_data *instance, uint64_t at)
{
	SCOPED(free) struct text option = { 0 }, cpus = { 0 };
	bool big_endian = layout->big_endian;
	uint32_t with_data = 0;

	text_add_number(&option, at, 8, big_endian);
	text_add_string(&option, instance->name);
	text_add_string(&option, layout->contents->clock ?: "");
	text_add_number(&option, instance->page_size, 4, big_endian);
	at += SECTION_HEADER_SIZE;
	for (size_t i = 0; i < instance->stream_count; i++) {
		uint64_t size = stream_size(&instance->streams[i]);

		if (!size)
			continue;
		text_add_number(&cpus, instance->streams[i].cpu, 4, big_endian);
		text_add_number(&cpus, at, 8, big_endian);
		text_add_number(&cpus, size, 8, big_endian);
		at += size;
		with_data++;
	}
	text_add_number(&option, with_data, 4, big_endian);
	text_add(&option, cpus.at ?: "", cpus.count);
	dat_add_option(to, OPTION_BUFFER, option.at, option.count, big_endian);
}

/* DATA_AT is where the first instance's section will start. */
static void add_options(struct text *to, const struct layout *layout, uint64_t data_at)
{
	const struct dat_contents *contents = layout->contents;

	for (size_t i = 0; i < TRACING_PARTS; i++)
		add_number_option(to, layout, OPTION_FIRST_PART + i, layout->parts_at[i], 8);
	if (contents->clock)
		add_text_option(to, layout, OPTION_TRACECLOCK,
				xasprintf("[%s]\n", contents->clock));
	if (contents->uname)
		add_text_option(to, layout, OPTION_UNAME, xstrdup(contents->uname));
	dat_add_option(to, OPTION_VERSION, contents->version->at, contents->version->count,
		       layout->big_endian);
	add_number_option(to, layout, OPTION_CPUCOUNT, contents->cpu_count, 4);
	if (contents->more_options && contents->more_options->count)
		text_add(to, contents->more_options->at, contents->more_options->count);
	for (size_t i = 0; i < contents->instance_count; i++)
		add_statistics(to, layout, &contents->instances[i]);
	for (size_t i = 0; i < contents->instance_count; i++) {
		add_buffer_option(to, layout, &contents->instances[i], data_at);
		data_at += SECTION_HEADER_SIZE + instance_size(&contents->instances[i]);
	}
	add_number_option(to, layout, OPTION_DONE, 0, 8);
}

/* All that comes before the pages. */
static void make_head(struct text *head, struct layout *layout)
{
	const struct dat_contents *contents = layout->contents;
	SCOPED(free) struct text strings = { 0 }, trial = { 0 }, pointer = { 0 };
	size_t pointer_at;

	text_add_string(head, TRACING_MAGIC "7");
	text_add_number(head, layout->big_endian, 1, false);
	/*
	 * This is the size of the kernel's long, which readers print pointers by. A 32-bit recorder
	 * may run on a 64-bit kernel.
	 */
	text_add_number(head, contents->layout.long_size, 1, false);
	text_add_number(head, contents->layout.page_size, 4, layout->big_endian);
	text_add_string(head, "zstd");
	text_add_string(head, ZSTD_versionString());
	pointer_at = head->count;
	text_add_number(head, 0, 8, false);

	for (size_t i = 0; i < TRACING_PARTS; i++) {
		layout->parts_at[i] = head->count;
		add_section(head, layout, OPTION_FIRST_PART + i, i, &contents->parts[i]);
	}
	for (size_t i = 0; i < DESCRIPTIONS; i++)
		text_add_string(&strings, descriptions[i]);
	add_section(head, layout, OPTION_STRINGS, ABOUT_STRINGS, &strings);
	text_add_number(&pointer, head->count, 8, layout->big_endian);
	memcpy(head->at + pointer_at, pointer.at, pointer.count);
	/*
	 * The options hold the offset of the data that follows them. A trial run gives their size,
	 * which does not depend on that offset.
	 */
	add_options(&trial, layout, 0);
	add_section_header(head, layout, OPTION_DONE, ABOUT_OPTIONS, trial.count);
	add_options(head, layout, head->count + trial.count);
}

static void add_segment(struct dat_file *file, struct dat_segment segment, uint64_t size)
{
	segment.end = file->size += size;
	*VECTOR_PUSH(&file->segments) = segment;
}

/* Makes a segment of what was last added to the frame. */
static void add_framing(struct dat_file *file)
{
	if (file->frame.count > file->framed)
		add_segment(file, (struct dat_segment){ .in_frame = file->framed },
			    file->frame.count - file->framed);
	file->framed = file->frame.count;
}

void dat_file_lay_out(struct dat_file *file, const struct dat_contents *contents,
		      struct chunk_packer *packer)
{
	struct layout layout = { contents, packer, contents->layout.big_endian };

	make_head(&file->frame, &layout);
	for (const struct dat_instance_data *instance = contents->instances;
	     instance < contents->instances + contents->instance_count; instance++) {
		add_section_header(&file->frame, &layout, OPTION_BUFFER, ABOUT_BUFFER,
				   instance_size(instance));
		for (const struct dat_stream *stream = instance->streams;
		     stream < instance->streams + instance->stream_count; stream++) {
			if (!stream_size(stream))
				continue;
			text_add_number(&file->frame, stream->chunks.count + stream->spooled_chunks,
					CHUNK_COUNT_SIZE, layout.big_endian);
			add_framing(file);
			VECTOR_EACH(chunk, &stream->chunks)
				add_segment(file, (struct dat_segment){ .bytes = (*chunk)->bytes },
					    (*chunk)->size);
			if (stream->spooled_size)
				add_segment(file, (struct dat_segment){ .spool = stream->spool },
					    stream->spooled_size);
		}
	}
	add_framing(file);
}

void dat_file_scope_end(struct dat_file *file)
{
	free(file->frame.at);
	free(file->segments.at);
}

static uint64_t start_of(const struct dat_file *file, const struct dat_segment *segment)
{
	return segment == file->segments.at ? 0 : segment[-1].end;
}

static const uint8_t *bytes_of(const struct dat_file *file, const struct dat_segment *segment)
{
	return segment->bytes ?: (const uint8_t *)file->frame.at + segment->in_frame;
}

static struct error *copy_spool(struct output *output, int *spool, uint64_t whole)
{
	for (uint64_t done = 0; done < whole && !output->failure;) {
		char *to = output_reserve(output, OUTPUT_ROOM);
		ssize_t size = pread(*spool, to, OUTPUT_ROOM, (off_t)done);

		if (size <= 0)
			return error_errno("cannot read back a temporary file");
		output->at = to + size;
		done += size;
	}
	close(*spool);
	*spool = -1;
	return NULL;
}

struct error *dat_file_write(const struct dat_file *file, struct output *output)
{
	VECTOR_EACH(segment, &file->segments) {
		uint64_t size = segment->end - start_of(file, segment);

		if (segment->spool)
			TRY(copy_spool(output, segment->spool, size));
		else
			output_write(output, bytes_of(file, segment), size);
	}
	return NULL;
}

bool dat_file_read(void *whole, uint64_t offset, void *to, size_t size)
{
	const struct dat_file *file = whole;
	const struct dat_segment *segment =
		file->segments.at +
		COUNT_BEFORE(file->segments.at, file->segments.count, item->end <= offset);

	for (size_t done = 0; done < size; segment++) {
		size_t part = MIN(size - done, segment->end - offset);

		memcpy((char *)to + done,
		       bytes_of(file, segment) + (offset - start_of(file, segment)), part);
		done += part;
		offset += part;
	}
	return true;
}
