#include "tools/record/drain.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "formats/input/ring/pages.h"
#include "util/clock.h"
#include "util/temporary.h"

#define CHUNK_SIZE (64 << 10)
#define COMPRESSION_LEVEL 1
#define BUSY_PAUSE (20 * NS_PER_MS)

/* The usual soft limit is too low for two files per CPU and instance on a large machine. */
static void allow_files(rlim_t count)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= count)
		return;
	limit.rlim_cur = MIN(count, limit.rlim_max);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static struct error *open_stream(struct drain *drain, struct stream *stream)
{
	SCOPED(free) char *pipe = xasprintf("per_cpu/cpu%u/trace_pipe_raw", stream->cpu);

	stream->pipe = tracefs_instance_file_open(stream->instance, pipe,
						  O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (stream->pipe < 0)
		return error_errno("cannot open %s", pipe);
	if (!drain->folder)
		return NULL;
	stream->spool = temporary_open_in(drain->folder);
	if (stream->spool < 0)
		return error_errno("cannot create a temporary file in '%s' (see --temp-dir)",
				   drain->folder);
	return NULL;
}

struct error *drain_open(struct drain *drain, const struct tracing *tracing, const char *folder)
{
	drain->layout = tracing->layout;
	drain->chunk_size = MAX(CHUNK_SIZE / drain->layout.page_size, 1) * drain->layout.page_size;
	drain->buffer_size = (uint64_t)tracing->buffer_kb << 10;
	drain->folder = folder ? xstrdup(folder) : NULL;
	drain->packer = (struct chunk_packer){ drain->layout.big_endian, COMPRESSION_LEVEL };
	allow_files(4 * tracing->cpus.count + 64);
	for (int top = 0; top <= tracing->keeps_markers; top++) {
		VECTOR_EACH(cpu, &tracing->cpus) {
			struct stream *stream = VECTOR_PUSH(&drain->streams);

			*stream = (struct stream){ .instance = top ? tracing->top : tracing->own,
						   .is_top_level = top,
						   .cpu = *cpu,
						   .spool = -1,
						   .stored.cpu = *cpu };
			TRY(open_stream(drain, stream));
		}
	}
	return NULL;
}

static struct error *store_chunk(struct drain *drain, struct stream *stream)
{
	SCOPED(free)
	struct packed_chunk *chunk = chunk_pack(&drain->packer, stream->pages, stream->filled);

	stream->filled = 0;
	drain->packed += chunk->size;
	if (!drain->folder) {
		*VECTOR_PUSH(&stream->stored.chunks) = TAKE(chunk);
		return NULL;
	}
	if (!dat_stream_spool(&stream->stored, &stream->spool, chunk))
		return error_errno("cannot write a temporary file in '%s'", drain->folder);
	return NULL;
}

struct error *drain_flush(struct drain *drain)
{
	VECTOR_EACH(stream, &drain->streams) {
		if (stream->filled)
			TRY(store_chunk(drain, stream));
	}
	return NULL;
}

/*
 * A chunk ends where the next one begins. The last one has no known end, so it counts only if TIME
 * is INT64_MAX.
 */
size_t chunks_before(const struct packed_chunks *chunks, int64_t time)
{
	size_t count = COUNT_BEFORE(chunks->at, chunks->count, (int64_t)(*item)->stamp < time);

	return count - (count && time < INT64_MAX);
}

void drain_forget(struct drain *drain, int64_t time)
{
	VECTOR_EACH(stream, &drain->streams) {
		struct packed_chunks *chunks = &stream->stored.chunks;
		size_t count = chunks_before(chunks, time);

		for (size_t i = 0; i < count; i++) {
			drain->dropped += chunks->at[i]->size;
			free(chunks->at[i]);
		}
		chunks->count -= count;
		if (count)
			memmove(chunks->at, chunks->at + count, chunks->count * sizeof(void *));
	}
}

/* *COMMIT is that of the page's header, and 0 if the buffer is empty. */
static struct error *take_page(struct drain *drain, struct stream *stream, uint32_t *commit)
{
	const struct page_layout *layout = &drain->layout;
	uint8_t *page;
	ssize_t size;

	if (!stream->pages)
		stream->pages = xcalloc(1, drain->chunk_size);
	page = stream->pages + stream->filled;
	size = read(stream->pipe, page, layout->page_size);
	*commit = 0;
	/* A CPU that has never been online has no buffer yet. */
	if (!size || (size < 0 && (errno == EAGAIN || errno == ENODEV)))
		return NULL;
	if (size < 0)
		return error_errno("cannot read the buffer of CPU %u", stream->cpu);
	memset(page + size, 0, layout->page_size - size);
	*commit = page_commit(layout, page);
	stream->record_bytes += *commit & COMMIT_LENGTH;
	stream->filled += layout->page_size;
	return stream->filled == drain->chunk_size ? store_chunk(drain, stream) : NULL;
}

static void note_backlog(struct stream *stream, bool lost)
{
	uint64_t before = stream->overrun;

	if (!lost) {
		stream->behind = 0;
		return;
	}
	stream->overrun = tracing_statistic(stream->instance, stream->cpu, "overrun");
	stream->behind += stream->overrun - before;
	stream->most_behind = MAX(stream->most_behind, stream->behind);
}

/*
 * A live buffer is never empty for long, because the recorder itself causes events. So a CPU's turn
 * ends when we have caught up with the writer, or have read a whole buffer's worth while the other
 * CPUs waited. A short first page does not mean that we have caught up: its start may have been
 * read in the last turn.
 */
static struct error *take_turn(struct drain *drain, struct stream *stream, bool live,
			       uint64_t *taken)
{
	size_t page_size = drain->layout.page_size;
	bool lost = false;
	uint32_t commit;

	*taken = 0;
	do {
		TRY(take_page(drain, stream, &commit));
		lost |= commit & COMMIT_LOST;
		*taken += page_size;
		if (live && *taken > page_size &&
		    ((commit & COMMIT_LENGTH) < page_size / 2 || *taken > drain->buffer_size))
			break;
	} while (commit);
	note_backlog(stream, lost);
	return NULL;
}

struct error *drain_round(struct drain *drain, bool *hurry)
{
	uint64_t before = drain->packed;

	*hurry = false;
	VECTOR_EACH(stream, &drain->streams) {
		uint64_t taken;

		TRY(take_turn(drain, stream, true, &taken));
		*hurry |= taken > drain->buffer_size / 16 + 2 * drain->layout.page_size;
	}
	drain->largest_round = MAX(drain->largest_round, drain->packed - before);
	drain->last_round = clock_now(CLOCK_MONOTONIC);
	return NULL;
}

struct error *drain_if_due(struct drain *drain)
{
	bool hurry;

	return clock_now(CLOCK_MONOTONIC) - drain->last_round < BUSY_PAUSE
		       ? NULL
		       : drain_round(drain, &hurry);
}

bool drain_needs_room(const struct drain *drain, uint64_t spare)
{
	uint64_t largest = 0, room;
	struct statvfs disk;

	/* ramfs states no size. */
	if (!drain->folder || fstatvfs(drain->streams.at[0].spool, &disk) || !disk.f_blocks)
		return false;
	room = (uint64_t)(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize;
	/*
	 * Each temporary file is freed once it is copied, so only one at a time takes its space
	 * twice.
	 */
	VECTOR_EACH(stream, &drain->streams)
		largest = MAX(largest, stream->stored.spooled_size);
	return room < largest + 3 * drain->largest_round + spare;
}

struct error *drain_finish(struct drain *drain)
{
	static const char *const losses[] = { "overrun", "commit overrun", "dropped events" };

	VECTOR_EACH(stream, &drain->streams) {
		uint64_t size;

		TRY(take_turn(drain, stream, false, &size));
		free(stream->statistics);
		stream->stored.statistics = stream->statistics =
			tracing_read(stream->instance, "per_cpu/cpu%u/stats", stream->cpu);
		stream->records = tracing_statistic(stream->instance, stream->cpu, "read events");
		stream->lost = 0;
		for (size_t i = 0; i < COUNT_OF(losses); i++)
			stream->lost += tracing_statistic(stream->instance, stream->cpu, losses[i]);
	}
	return drain_flush(drain);
}

uint64_t drain_advised_kb(const struct drain *drain)
{
	uint64_t overflow = 0, advised = 1;

	VECTOR_EACH(stream, &drain->streams) {
		uint64_t record_size = stream->record_bytes / MAX(stream->records, 1) + 1;

		overflow = MAX(overflow, stream->most_behind * record_size);
	}
	while (advised << 10 < 2 * (drain->buffer_size + overflow))
		advised *= 2;
	return advised;
}

void drain_let_go(struct drain *drain)
{
	VECTOR_EACH(stream, &drain->streams) {
		if (stream->pipe >= 0)
			close(stream->pipe);
		stream->pipe = -1;
		stream->instance = NULL;
	}
}

void drain_deinit(struct drain *drain)
{
	drain_let_go(drain);
	VECTOR_EACH(stream, &drain->streams) {
		if (stream->spool >= 0)
			close(stream->spool);
		free(stream->pages);
		free(stream->statistics);
		packed_chunks_free(&stream->stored.chunks);
	}
	chunk_packer_scope_end(&drain->packer);
	free(drain->streams.at);
	free(drain->folder);
	*drain = (struct drain){};
}
