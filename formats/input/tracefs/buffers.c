/* Finds the ring buffers in a copy of tracefs: per_cpu/cpuN/ at the top and in each instance. */
#include <inttypes.h>

#include "formats/input/io/format.h"
#include "formats/input/ring/page_probe.h"
#include "formats/input/tracefs/copy.h"
#include "formats/input/wrapper/wrapper.h"
#include "util/number.h"
#include "util/text.h"

#define RAW_FILE "trace_pipe_raw"
/* The byte order is judged from this many pages of each buffer. */
#define PAGES_POLLED 16

struct instance {
	char *prefix; /* of its files' paths; first, so that SCOPED(free) frees it */
	unsigned int number;
	size_t page_size;
	struct earlier_boot boot;
	bool has_data;
};

/*
 * Whether PATH lies in a CPU's folder. If so, this gives the lengths of two prefixes of PATH: the
 * instance's folder and the CPU's folder.
 */
static bool parse_path(const struct copy *copy, const char *path, size_t *instance_length,
		       size_t *folder_length, uint64_t *cpu)
{
	const char *at = text_after(path, copy->root);
	const char *name = at ? text_after(at, "instances/") : NULL;

	if (name)
		at = strchr(name, '/') ? strchr(name, '/') + 1 : NULL;
	if (!at)
		return false;
	*instance_length = at - path;
	at = text_after(at, "per_cpu/cpu");
	if (!at || !number_scan(&at, at + strlen(at), 10, cpu) || *at != '/')
		return false;
	*folder_length = at + 1 - path;
	return true;
}

/* Since Linux 6.8, each instance has a page size of its own. */
static struct error *read_page_size(struct copy *copy, struct instance *instance)
{
	SCOPED(free) char *header = NULL;
	SCOPED(free) char *kib = NULL;
	struct page_layout layout = copy->ring.layout;
	uint64_t number;

	TRY(copy_read_text(copy, instance->prefix, HEADER_PAGE, SETTING_MAX_SIZE, &header));
	TRY(copy_read_text(copy, instance->prefix, "buffer_subbuf_size_kb", SETTING_MAX_SIZE,
			   &kib));
	if (header && *header)
		TRY(page_layout_parse(header, strlen(header), &layout));
	instance->page_size = layout.page_size;

	const char *at = kib;

	if (!at || !number_scan(&at, at + strlen(at), 10, &number) || !number)
		return NULL;
	if (number > PAGE_MAX_SIZE >> 10)
		return error_new("pages of %" PRIu64 " KiB pass the limit of %d MiB", number,
				 PAGE_MAX_SIZE >> 20);
	instance->page_size = number << 10;
	return NULL;
}

static struct error *enter_instance(struct copy *copy, struct instance *instance, const char *path,
				    size_t length)
{
	if (instance->prefix && strlen(instance->prefix) == length &&
	    text_after(path, instance->prefix))
		return NULL;
	free(instance->prefix);
	*instance = (struct instance){ xstrndup(path, length), instance->number + 1 };
	if (instance->number > INSTANCES_MAX)
		return error_new("its instances pass the limit of %d", INSTANCES_MAX);

	SCOPED(free) char *boot = NULL;

	TRY(copy_read_text(copy, instance->prefix, "last_boot_info", SETTING_MAX_SIZE, &boot));
	instance->boot = earlier_boot_parse(boot ?: "");
	return read_page_size(copy, instance);
}

/* Only the clocks of instances that have data matter. */
static struct error *read_clock(struct copy *copy, struct instance *instance)
{
	SCOPED(free) char *clock = NULL;

	if (instance->has_data)
		return NULL;
	instance->has_data = true;
	TRY(copy_read_text(copy, instance->prefix, "trace_clock", SETTING_MAX_SIZE, &clock));
	return clock ? ring_add_clock(&copy->ring, clock) : NULL;
}

/*
 * Removes the carriage returns that terminals added when the buffer was copied through them. A
 * buffer that is a whole number of pages was not damaged, and is left alone.
 */
static struct error *mend_line_ends(struct copy *copy, struct ring_buffer *buffer)
{
	SCOPED(free) uint8_t *head = xcalloc(1, HEAD_SIZE);
	uint64_t allowance = UINT64_MAX; /* it can only shrink */

	for (int i = 0; i < WRAPPERS_MAX && buffer->source.size % buffer->page_size; i++) {
		size_t size = MIN(buffer->source.size, HEAD_SIZE);
		struct fileset *mended;

		TRY(source_read(&buffer->source, 0, head, size));
		if (!terminal_wrapper.recognize(head, size))
			break;
		TRY(wrapper_unpack(&terminal_wrapper, &buffer->source, &allowance, 1, &mended));
		*VECTOR_PUSH(&copy->mended) = mended;
		buffer->source = mended->members.at->source;
		notes_add(&copy->ring.recording->warnings, TERMINAL_WARNING);
	}
	return NULL;
}

static struct error *add_buffer(struct copy *copy, struct instance *instance, const char *folder,
				unsigned int cpu)
{
	struct ring_buffer buffer = { cpu, instance->number, .page_size = instance->page_size,
				      .boot = instance->boot };
	struct member *raw = fileset_find(copy->folder, folder, RAW_FILE);
	SCOPED(free) char *stats = NULL;

	TRY(copy_read_text(copy, folder, "stats", SETTING_MAX_SIZE, &stats));
	if (stats)
		buffer_stats_parse(stats, strlen(stats), &buffer.stats);
	buffer.promised = buffer.stats.entries;
	if (raw) {
		TRY(fileset_open(copy->folder, raw));
		buffer.source = raw->source;
		buffer.cut = raw->cut;
		TRY(mend_line_ends(copy, &buffer));
		buffer.size = buffer.source.size;
	} else {
		buffer.promised += buffer.stats.read;
		buffer.cut = copy->folder->incomplete;
	}
	if (buffer.size && !instance->has_data)
		copy_note_enabled(copy, instance->prefix);
	if (buffer.size)
		TRY(read_clock(copy, instance));
	else if (raw)
		fileset_close(copy->folder, raw);
	if (copy->ring.buffers.count == BUFFERS_MAX)
		return error_new("its buffers pass the limit of %d", BUFFERS_MAX);

	const char *name = text_after(instance->prefix + strlen(copy->root), "instances/");

	if (name)
		buffer.instance_name =
			names_intern(copy->ring.recording->names, name, strcspn(name, "/"));
	*VECTOR_PUSH(&copy->ring.buffers) = buffer;
	return NULL;
}

/* No file states the byte order, but a page's length is plausible in only one of the two. */
static void find_byte_order(struct ring *ring)
{
	size_t votes[2] = { 0 };

	VECTOR_EACH(buffer, &ring->buffers) {
		for (unsigned int i = 0; i < 2 * PAGES_POLLED; i++) {
			struct page_layout layout = ring->layout;
			uint64_t stamp;

			layout.page_size = buffer->page_size;
			layout.big_endian = i % 2;
			votes[i % 2] += page_peek(&buffer->source, i / 2 * layout.page_size,
						  &layout, &stamp);
		}
	}
	ring->layout.big_endian = votes[1] > votes[0];
}

/* The lowest CPU that has no buffer, or else the highest possible. */
static unsigned int first_absent_cpu(const struct ring *ring)
{
	SCOPED(free) bool *seen = xcalloc(CPUS_MAX, sizeof(*seen));
	unsigned int cpu = 0;

	VECTOR_EACH(buffer, &ring->buffers)
		seen[buffer->cpu] = true;
	while (cpu < CPUS_MAX - 1 && seen[cpu])
		cpu++;
	return cpu;
}

/*
 * An archive that is cut may have held more CPUs, and nothing tells how many. The first CPU number
 * that is absent stands for all of them, and gets a gap in which any event may be missing.
 */
static void add_unseen_cpu(struct ring *ring)
{
	unsigned int cpu = first_absent_cpu(ring);

	*VECTOR_PUSH(&ring->buffers) =
		(struct ring_buffer){ cpu, .page_size = ring->layout.page_size, .cut = true };
}

/* The kernel has a folder for each CPU, so one below the highest that is absent was not copied. */
static void warn_of_absent_cpus(struct copy *copy)
{
	unsigned int cpu = first_absent_cpu(&copy->ring);

	VECTOR_EACH(buffer, &copy->ring.buffers)
		copy->lacks_cpus |= buffer->cpu > cpu;
	if (copy->lacks_cpus)
		notes_add(&copy->ring.recording->warnings,
			  "the copy lacks per_cpu/cpu%u, and so all that this CPU logged: "
			  "sums and counts may be too low",
			  cpu);
}

struct error *copy_find_buffers(struct copy *copy)
{
	SCOPED(free) struct instance instance = { 0 };
	SCOPED(free) char *folder = NULL;
	bool has_pages = false;

	/* The members are sorted, so the files of each folder come together. */
	VECTOR_EACH(member, &copy->folder->members) {
		size_t instance_length, folder_length;
		uint64_t cpu;

		if (!parse_path(copy, member->path, &instance_length, &folder_length, &cpu))
			continue;
		has_pages |= text_equal(member->path + folder_length, RAW_FILE);
		if (folder && text_after(member->path, folder))
			continue;
		if (cpu >= CPUS_MAX)
			return error_new("CPU %" PRIu64 " is past the limit of %d CPUs", cpu,
					 CPUS_MAX);
		free(folder);
		folder = xstrndup(member->path, folder_length);
		TRY(enter_instance(copy, &instance, member->path, instance_length));
		TRY(add_buffer(copy, &instance, folder, cpu));
	}
	if (!has_pages)
		return error_new("this copy of tracefs lacks per_cpu/cpuN/" RAW_FILE
				 "; if it has the text file 'trace', name that");
	find_byte_order(&copy->ring);
	if (copy->folder->incomplete)
		add_unseen_cpu(&copy->ring);
	else
		warn_of_absent_cpus(copy);
	return NULL;
}
