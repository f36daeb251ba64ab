/* The layout is that of trace-cmd.dat.v7(5). */
#include "tools/record/dat.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "formats/input/dat/numbers.h"
#include "formats/input/ring/chunks.h"
#include "util/bytes.h"

/* Each section names itself by an offset into these. The first are in the order of enum section. */
enum description {
	ABOUT_STRINGS = SECTIONS,
	ABOUT_OPTIONS,
	ABOUT_BUFFER,
	DESCRIPTIONS
};
static const char *const descriptions[DESCRIPTIONS] = {
	"headers",	 "ftrace events", "events format", "kallsyms",	       "printk",
	"command lines", "strings",	  "options",	   "buffer flyrecord",
};

/*
 * One instance's streams. Ours takes the place of the top level in the file, because that is all
 * that some programs read.
 */
struct buffer {
	const char *name;
	struct stream *first, *end;
};

struct layout {
	struct drain *drain;
	const struct metadata *metadata;
	struct buffer buffers[2];
	size_t buffer_count;
	uint64_t metadata_at[SECTIONS];
};

static void add_section_header(struct text *to, enum dat_option id, unsigned int about,
			       uint64_t size)
{
	uint32_t description = 0;

	for (unsigned int i = 0; i < about; i++)
		description += strlen(descriptions[i]) + 1;
	ADD_NUMBER(to, uint16_t, id);
	ADD_NUMBER(to, uint16_t, id != OPTION_DONE); /* compressed */
	ADD_NUMBER(to, uint32_t, description);
	ADD_NUMBER(to, uint64_t, size);
}

static struct error *add_section(struct text *to, struct drain *drain, enum dat_option id,
				 unsigned int about, const struct text *content)
{
	TRY(drain_pack(drain, content->at, content->count));
	add_section_header(to, id, about, drain->packed.count);
	text_add(to, (const char *)drain->packed.at, drain->packed.count);
	return NULL;
}

static void add_option(struct text *to, enum dat_option id, const void *content, size_t size)
{
	ADD_NUMBER(to, uint16_t, id);
	ADD_NUMBER(to, uint32_t, size);
	text_add(to, content, size);
}

/* Takes ownership of TEXT. */
static void add_text_option(struct text *to, enum dat_option id, char *text)
{
	add_option(to, id, text, strlen(text) + 1);
	free(text);
}

static void attach(struct text *option, const char *name, const char *text)
{
	if (!text)
		return;
	add_string(option, name);
	add_string(option, text);
}

static void add_version_option(struct text *to, const struct metadata *metadata)
{
	SCOPED(free) struct text option = {};

	add_string(&option, OUR_VERSION_PREFIX FTALLY_VERSION);
	attach(&option, ATTACHED_TGIDS, metadata->tasks.tgids.at);
	attach(&option, ATTACHED_ENERGY_MODEL, metadata->energy_model);
	attach(&option, ATTACHED_CGROUPS_AT_START, metadata->cgroups_at_start);
	attach(&option, ATTACHED_CGROUPS_AT_END, metadata->cgroups_at_end);
	attach(&option, ATTACHED_SKIPPED_MARKERS, metadata->skips_markers ? "yes" : NULL);
	add_option(to, OPTION_VERSION, option.at, option.count);
}

static uint64_t stored_size(const struct stream *stream)
{
	return stream->chunks ? CHUNK_COUNT_SIZE + stream->spooled : 0;
}

static uint64_t buffer_size(const struct buffer *buffer)
{
	uint64_t size = 0;

	for (const struct stream *stream = buffer->first; stream < buffer->end; stream++)
		size += stored_size(stream);
	return size;
}

static void add_statistics(struct text *to, const struct buffer *buffer)
{
	if (*buffer->name)
		add_text_option(to, OPTION_CPUSTAT, xasprintf("\nBuffer: %s\n\n", buffer->name));
	for (const struct stream *stream = buffer->first; stream < buffer->end; stream++)
		add_text_option(to, OPTION_CPUSTAT,
				xasprintf("CPU: %u\n%s", stream->cpu, stream->statistics));
}

/* AT is where the buffer's section will start. */
static void add_buffer_option(struct text *to, const struct layout *layout,
			      const struct buffer *buffer, uint64_t at)
{
	SCOPED(free) struct text option = {};
	uint32_t with_data = 0;

	for (const struct stream *stream = buffer->first; stream < buffer->end; stream++)
		with_data += stream->chunks > 0;
	ADD_NUMBER(&option, uint64_t, at);
	add_string(&option, buffer->name);
	add_string(&option, layout->metadata->clock);
	ADD_NUMBER(&option, uint32_t, layout->drain->layout.page_size);
	ADD_NUMBER(&option, uint32_t, with_data);
	at += SECTION_HEADER_SIZE;
	for (const struct stream *stream = buffer->first; stream < buffer->end; stream++) {
		if (!stream->chunks)
			continue;
		ADD_NUMBER(&option, uint32_t, stream->cpu);
		ADD_NUMBER(&option, uint64_t, at);
		ADD_NUMBER(&option, uint64_t, stored_size(stream));
		at += stored_size(stream);
	}
	add_option(to, OPTION_BUFFER, option.at, option.count);
}

/* DATA_AT is where the first buffer's section will start. */
static void add_options(struct text *to, const struct layout *layout, uint64_t data_at)
{
	const struct metadata *metadata = layout->metadata;
	uint32_t cpu_count = layout->buffers[0].end[-1].cpu + 1;
	struct utsname system;

	for (size_t i = 0; i < SECTIONS; i++)
		add_option(to, OPTION_FIRST_PART + i, &layout->metadata_at[i], sizeof(uint64_t));
	add_text_option(to, OPTION_TRACECLOCK, xasprintf("[%s]\n", metadata->clock));
	if (!uname(&system))
		add_text_option(to, OPTION_UNAME,
				xasprintf("%s %s %s %s", system.sysname, system.nodename,
					  system.release, system.machine));
	add_version_option(to, metadata);
	add_option(to, OPTION_CPUCOUNT, &cpu_count, sizeof(cpu_count));
	for (size_t i = 0; i < layout->buffer_count; i++)
		add_statistics(to, &layout->buffers[i]);
	for (size_t i = 0; i < layout->buffer_count; i++) {
		add_buffer_option(to, layout, &layout->buffers[i], data_at);
		data_at += SECTION_HEADER_SIZE + buffer_size(&layout->buffers[i]);
	}
	add_option(to, OPTION_DONE, &(uint64_t){ 0 }, sizeof(uint64_t));
}

static void add_options_section(struct text *head, const struct layout *layout)
{
	SCOPED(free) struct text trial = {};

	/*
	 * The options hold the offset of the data that follows them. A trial run gives their size,
	 * which does not depend on that offset.
	 */
	add_options(&trial, layout, 0);
	add_section_header(head, OPTION_DONE, ABOUT_OPTIONS, trial.count);
	add_options(head, layout, head->count + trial.count);
}

/* All that comes before the pages. */
static struct error *make_head(struct text *head, struct layout *layout)
{
	SCOPED(free) struct text strings = {};
	size_t pointer_at;

	add_string(head, "\x17\x08\x44tracing7");
	ADD_NUMBER(head, uint8_t, HOST_IS_BIG_ENDIAN);
	/*
	 * This is the size of the kernel's long, which readers print pointers by. A 32-bit recorder
	 * may run on a 64-bit kernel.
	 */
	ADD_NUMBER(head, uint8_t, layout->drain->layout.long_size);
	ADD_NUMBER(head, uint32_t, layout->drain->layout.page_size);
	add_string(head, "zstd");
	add_string(head, ZSTD_versionString());
	pointer_at = head->count;
	ADD_NUMBER(head, uint64_t, 0);

	for (size_t i = 0; i < SECTIONS; i++) {
		layout->metadata_at[i] = head->count;
		TRY(add_section(head, layout->drain, OPTION_FIRST_PART + i, i,
				&layout->metadata->sections[i]));
	}
	for (size_t i = 0; i < DESCRIPTIONS; i++)
		add_string(&strings, descriptions[i]);
	TRY(add_section(head, layout->drain, OPTION_STRINGS, ABOUT_STRINGS, &strings));
	memcpy(head->at + pointer_at, &(uint64_t){ head->count }, sizeof(uint64_t));
	add_options_section(head, layout);
	return NULL;
}

static struct error *copy_stream(struct output *output, struct stream *stream)
{
	output_write(output, &stream->chunks, CHUNK_COUNT_SIZE);
	for (uint64_t done = 0; done < stream->spooled && !output->failure;) {
		char *to = output_reserve(output, OUTPUT_ROOM);
		ssize_t size = pread(stream->spool, to, OUTPUT_ROOM, (off_t)done);

		if (size <= 0)
			return error_errno("cannot read back a temporary file");
		output->at = to + size;
		done += size;
	}
	close(stream->spool);
	stream->spool = -1;
	return NULL;
}

static struct error *write_buffer(struct output *output, const struct buffer *buffer)
{
	SCOPED(free) struct text header = {};

	add_section_header(&header, OPTION_BUFFER, ABOUT_BUFFER, buffer_size(buffer));
	output_write(output, header.at, header.count);
	for (struct stream *stream = buffer->first; stream < buffer->end; stream++)
		if (stream->chunks)
			TRY(copy_stream(output, stream));
	return NULL;
}

struct error *dat_write(struct output *output, const struct metadata *metadata, struct drain *drain,
			uint64_t *size)
{
	struct stream *first = drain->streams.at, *end = first + drain->streams.count, *top = first;
	struct layout layout = { .drain = drain, .metadata = metadata };
	SCOPED(free) struct text head = {};

	while (top < end && !top->is_top_level)
		top++;
	layout.buffers[0] = (struct buffer){ "", first, top };
	layout.buffers[1] = (struct buffer){ "markers", top, end };
	layout.buffer_count = buffer_size(&layout.buffers[1]) ? 2 : 1;

	TRY(make_head(&head, &layout));
	output_write(output, head.at, head.count);
	*size = head.count;
	for (size_t i = 0; i < layout.buffer_count; i++) {
		TRY(write_buffer(output, &layout.buffers[i]));
		*size += SECTION_HEADER_SIZE + buffer_size(&layout.buffers[i]);
	}
	return NULL;
}
