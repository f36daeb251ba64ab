#include "tools/record/image.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "formats/input/ring/pages.h"
#include "util/bytes.h"

struct recutting {
	struct page_writer writer;
	int64_t from;
};

static void copy_if_late(void *owner, const struct raw_record *record)
{
	struct recutting *recutting = owner;

	if (record->time >= recutting->from)
		page_writer_add(&recutting->writer, record);
}

/*
 * Rewrites CHUNK without its records from before the image's start. All CPUs have to start at the
 * same time, or a thread would seem to wait for a waking that another CPU has not kept.
 */
static void recut(struct image *image, const struct packed_chunk *chunk, struct packed_chunks *to)
{
	struct drain *drain = image->past->drain;
	struct recutting recutting = { { image->packer, drain->layout, &image->recut },
				       image->from };
	SCOPED(free) uint8_t *plain = xrealloc(NULL, drain->chunk_size, 1);
	size_t size = ZSTD_decompress(plain, drain->chunk_size, chunk->bytes + CHUNK_HEADER_SIZE,
				      chunk->size - CHUNK_HEADER_SIZE);
	size_t first = image->recut.count;
	struct pages pages = {};

	if (ZSTD_isError(size))
		out_of_memory();
	pages_visit(&pages, &(struct ring){ .layout = drain->layout }, drain->layout.page_size,
		    plain, size, copy_if_late, &recutting);
	pages_deinit(&pages);
	page_writer_finish(&recutting.writer);
	for (size_t i = first; i < image->recut.count; i++)
		*VECTOR_PUSH(to) = image->recut.at[i];
}

static void add_stream(struct image *image, const struct stream *stream)
{
	const struct packed_chunks *all = &stream->stored.chunks;
	struct dat_stream *copy = VECTOR_PUSH(&image->streams);

	*copy = stream->stored;
	copy->chunks = (struct packed_chunks){};
	/*
	 * The kernel's overrun counts cover the whole session, not just the time that is kept. The
	 * pages themselves show where records were overwritten.
	 */
	if (image->past->length)
		copy->statistics = image->streams.count == 1 ? image->statistics : NULL;
	if (image->has_only_top_level && !stream->is_top_level)
		return;
	for (size_t i = chunks_before(all, image->from); i < all->count; i++) {
		if ((int64_t)all->at[i]->stamp < image->from)
			recut(image, all->at[i], &copy->chunks);
		else
			*VECTOR_PUSH(&copy->chunks) = all->at[i];
	}
}

static bool have_records(const struct dat_stream *streams, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (streams[i].chunks.count || streams[i].spooled_chunks)
			return true;
	}
	return false;
}

bool image_has_records(const struct image *image)
{
	return have_records(image->streams.at, image->streams.count);
}

static void describe(const struct image *image, const struct checkpoint *start,
		     struct text *version)
{
	const struct metadata *metadata = image->metadata;
	int64_t from = MIN(image->from ?: image->past->began, image->until - 1);
	SCOPED(free) char *dates = dates_text(&metadata->dates);
	SCOPED(free)
	char *window = image->until ? cutting_text(&(struct cutting){ from, image->until, from,
								      from, image->until })
				    : NULL;

	text_add_string(version, OUR_VERSION_PREFIX FTALLY_VERSION);
	dat_attach(version, ATTACHED_TGIDS, image->tasks->tgids.at);
	dat_attach(version, ATTACHED_ENERGY_MODEL, metadata->energy_model);
	dat_attach(version, ATTACHED_CGROUPS_AT_START, start->cgroups);
	dat_attach(version, ATTACHED_CGROUPS_AT_END,
		   image->until ? NULL : metadata->cgroups_at_end);
	dat_attach(version, ATTACHED_SKIPPED_MARKERS, metadata->skips_markers ? "yes" : NULL);
	dat_attach(version, ATTACHED_DATES, dates);
	dat_attach(version, ATTACHED_WINDOW, window);
	/*
	 * A search needs the list of enabled events, so that a table counts a stall that has begun
	 * although no end has been logged yet.
	 */
	dat_attach(version, ATTACHED_EVENTS, image->until ? metadata->events.at : NULL);
}

void image_lay_out(struct image *image)
{
	const struct checkpoint *start = past_checkpoint_for(image->past, image->from);
	struct drain *drain = image->past->drain;
	SCOPED(free) struct text names = {}, version = {}, nothing = {};
	SCOPED(free) char *machine = NULL;
	struct text parts[TRACING_PARTS];
	struct utsname system;
	size_t own = 0;

	image->statistics =
		xasprintf("commit overrun: %" PRIu64 "\n",
			  image->until ? 0 : image->commit_overruns - start->commit_overruns);
	VECTOR_EACH(stream, &drain->streams) {
		add_stream(image, stream);
		own += !stream->is_top_level;
	}
	memcpy(parts, image->metadata->parts, sizeof(parts));
	dat_add_sized(&names, image->tasks->names.at ?: "", 8, HOST_IS_BIG_ENDIAN);
	dat_add_sized(&nothing, "", 4, HOST_IS_BIG_ENDIAN);
	parts[PART_COMMS] = names;
	if (image->until)
		parts[PART_SYMBOLS] = parts[PART_PRINTK] = nothing;
	describe(image, start, &version);
	if (!uname(&system))
		machine = xasprintf("%s %s %s %s", system.sysname, system.nodename, system.release,
				    system.machine);

	/* Our instance takes the place of the top level, because that is all that some programs
	 * read. */
	const struct dat_instance_data instances[] = {
		{ "", drain->layout.page_size, image->streams.at, own },
		{ "markers", drain->layout.page_size, image->streams.at + own,
		  image->streams.count - own },
	};

	dat_file_lay_out(
		&image->file,
		&(struct dat_contents){
			drain->layout, parts, image->metadata->clock, machine, &version,
			.cpu_count = drain->streams.at[own - 1].cpu + 1, .instances = instances,
			.instance_count =
				1 + have_records(instances[1].streams, instances[1].stream_count) },
		image->packer);
}

void image_scope_end(struct image *image)
{
	VECTOR_EACH(stream, &image->streams)
		free(stream->chunks.at);
	free(image->streams.at);
	free(image->statistics);
	packed_chunks_free(&image->recut);
	dat_file_scope_end(&image->file);
}

struct error *image_open(struct image *image, const struct settings *settings, struct trace **ret)
{
	image->source = (struct source){ -1, 0, image->file.size, dat_file_read, &image->file };
	return trace_open_source("the recording", &image->source, NULL, settings, ret);
}
