#include "formats/input/dat/file.h"

#include <inttypes.h>

#include "util/text.h"

struct error *dat_instance(struct dat *dat, const char *name, size_t *ret)
{
	for (*ret = 0; *ret < dat->instances.count; ++*ret) {
		if (text_equal(dat->instances.at[*ret].name, name))
			return NULL;
	}
	if (dat->instances.count == INSTANCES_MAX)
		return error_new("its instances pass the limit of %d", INSTANCES_MAX);
	VECTOR_REACH(&dat->instances, *ret)->name = xstrdup(name);
	return NULL;
}

struct error *dat_nameless_instance(struct dat *dat, uint64_t offset, size_t *ret)
{
	SCOPED(free) char *name = xasprintf("at %#" PRIx64, offset);

	return dat_instance(dat, name, ret);
}

uint64_t dat_counted_records(const struct dat_instance *instance, size_t cpu)
{
	const struct buffer_stats *stats = instance->stats.at;

	return cpu < instance->stats.count ? stats[cpu].entries + stats[cpu].read : 0;
}

bool dat_counts_records(const struct dat_instance *instance)
{
	for (size_t cpu = 0; cpu < instance->stats.count; cpu++) {
		if (dat_counted_records(instance, cpu))
			return true;
	}
	return false;
}

struct error *dat_add_buffer(struct dat *dat, struct ring_buffer buffer)
{
	if (dat->ring.buffers.count == BUFFERS_MAX)
		return error_new("its buffers pass the limit of %d", BUFFERS_MAX);
	*VECTOR_PUSH(&dat->ring.buffers) = buffer;
	return NULL;
}

bool dat_survive(struct dat *dat, struct error *error, const char *cost)
{
	if (!error)
		return false;
	recording_damage(dat->ring.recording, "%s%s%s", error->message, cost ? "; " : "",
			 cost ?: "");
	error_destroy(error);
	return true;
}

/* The recorder's own sizes, in the file's header, are nearly always the kernel's. */
struct error *dat_guess_layout(struct dat *dat, struct error *cause)
{
	struct page_layout *layout = &dat->data.layout;
	struct header_reader input = dat_header_reader(dat, 0);

	header_skip(&input, strlen(TRACING_MAGIC) + strlen(dat->data.version) + 2);
	layout->long_size = header_number(&input, 1);
	layout->page_size = header_number(&input, 4);
	layout->data_offset = 8 + layout->long_size;
	error_destroy(header_check(&input));
	if ((layout->long_size != 4 && layout->long_size != 8) ||
	    !is_page_size(layout->page_size) || layout->page_size > PAGE_MAX_SIZE)
		return cause;
	dat_survive(dat, cause, "the layout of its pages is inferred");
	dat->data.schema = schema_create(layout->big_endian, layout->long_size);
	return NULL;
}
