#include "formats/input/wrapper/gzip_stream.h"

#include <pthread.h>

#include "formats/input/io/quick_inflate.h"
#include "formats/input/wrapper/unpacking.h"
#include "util/bytes.h"
#include "util/prefetch.h"

#define PIECES_AHEAD 8
/* Less those, this is how far back it can be read. Eight threads that parse text need 6.5 MiB. */
#define RING_SIZE (64 * (size_t)WRAPPER_BLOCK)

struct piece {
	size_t size;
	enum quick_result result;
};

struct gzip_stream {
	struct source packed;
	uint64_t size; /* as stated */
	uint8_t *ring;

	/* For the thread that inflates. */
	struct quick_inflater inflater;
	uint64_t packed_offset, made;
	bool is_over;
	uint8_t packed_block[WRAPPER_BLOCK];

	pthread_mutex_t lock; /* guards all below */
	struct prefetch *prefetch;
	uint64_t reached; /* by the pieces that have been taken */
	enum guess *guess;
};

static bool claim(void *context, size_t lane UNUSED, void *slot UNUSED)
{
	return !((struct gzip_stream *)context)->is_over;
}

static enum quick_result inflate_more(struct gzip_stream *stream, struct piece *piece)
{
	struct quick_inflater *inflater = &stream->inflater;
	size_t size = WRAPPER_BLOCK - piece->size;

	if (!inflater->packed_size) {
		SCOPED(error)
		struct error *error = unpacking_read(&(struct unpacking){ &stream->packed },
						     &stream->packed_offset, stream->packed_block,
						     &inflater->packed_size);

		if (error || !inflater->packed_size)
			return QUICK_GIVES_UP;
		inflater->packed = stream->packed_block;
	}

	enum quick_result result =
		quick_inflate(inflater, stream->ring + stream->made % RING_SIZE, &size);

	piece->size += size;
	stream->made += size;
	if (result == QUICK_ENDED && (stream->made != stream->size || inflater->packed_size ||
				      stream->packed_offset != stream->packed.size))
		return QUICK_GIVES_UP;
	return stream->made > stream->size ? QUICK_GIVES_UP : result;
}

static void prepare(void *context, unsigned int thread UNUSED, void *slot)
{
	struct gzip_stream *stream = context;
	struct piece *piece = slot;

	*piece = (struct piece){ 0, QUICK_GOES_ON };
	while (piece->size < WRAPPER_BLOCK && piece->result == QUICK_GOES_ON)
		piece->result = inflate_more(stream, piece);
	stream->is_over = piece->result != QUICK_GOES_ON;
}

static void release(void *slot UNUSED)
{
}

struct gzip_stream *gzip_stream_create(const struct source *packed, uint64_t allowance,
				       unsigned int threads, enum guess *guess)
{
	uint8_t trailer[4];
	SCOPED(error)
	struct error *error =
		source_read(packed, packed->size - sizeof(trailer), trailer, sizeof(trailer));
	uint64_t size = error ? 0 : load_u32(trailer, false);

	if (size < packed->size || size > allowance)
		return NULL;

	struct gzip_stream *stream = NEW(struct gzip_stream);

	stream->packed = *packed;
	stream->size = size;
	stream->ring = xrealloc(NULL, MIN(RING_SIZE, size + WRAPPER_BLOCK), 1);
	stream->inflater.is_gzip = true;
	stream->guess = guess;
	*guess = GUESS_OPEN;
	pthread_mutex_init(&stream->lock, NULL);
	stream->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = stream,
		.lanes = 1,
		.depth = PIECES_AHEAD,
		.slot_size = sizeof(struct piece),
		.threads = threads > 1 && size > WRAPPER_BLOCK ? 2 : 1,
		.is_serial = true,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	return stream;
}

void gzip_stream_destroy(struct gzip_stream *stream)
{
	prefetch_destroy(stream->prefetch);
	pthread_mutex_destroy(&stream->lock);
	free(stream->inflater.state);
	free(stream->ring);
	free(stream);
}

/* Whether the ring has the bytes from START to END. The last ones come only with the checksum. */
static bool reach(struct gzip_stream *stream, uint64_t start, uint64_t end)
{
	while (*stream->guess == GUESS_OPEN && (stream->reached < end || end == stream->size)) {
		const struct piece *piece = prefetch_next(stream->prefetch, 0);

		stream->reached += piece->size;
		if (piece->result != QUICK_GOES_ON)
			*stream->guess = piece->result == QUICK_ENDED ? GUESS_RIGHT : GUESS_WRONG;
	}
	if (start + RING_SIZE < stream->reached + PIECES_AHEAD * (size_t)WRAPPER_BLOCK)
		*stream->guess = GUESS_WRONG;
	return *stream->guess != GUESS_WRONG;
}

static bool read_stream(void *file, uint64_t offset, void *to, size_t size)
{
	struct gzip_stream *stream = file;
	size_t at = offset % RING_SIZE, first = MIN(size, RING_SIZE - at);

	pthread_mutex_lock(&stream->lock);

	bool has_bytes = reach(stream, offset, offset + size);

	if (has_bytes) {
		memcpy(to, stream->ring + at, first);
		memcpy((uint8_t *)to + first, stream->ring, size - first);
	}
	pthread_mutex_unlock(&stream->lock);
	return has_bytes;
}

struct source gzip_stream_source(struct gzip_stream *stream)
{
	return (struct source){ -1, 0, stream->size, read_stream, stream, .is_stream = true };
}
