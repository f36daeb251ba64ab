#include "formats/input/text/feed.h"

#include <inttypes.h>

#include "formats/input/text/lines.h"
#include "formats/input/text/parser.h"
#include "util/prefetch.h"

struct feed {
	const struct text_pass *pass;
	struct parser *parsers[TEXT_THREADS_MAX];
	struct prefetch *prefetch;
	uint64_t claimed;
	uint64_t lines;
	int64_t floor, latest;
};

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct feed *feed = context;
	struct text_piece *piece = slot;

	piece->index = feed->claimed++;
	return piece->index < lines_block_count(&feed->pass->source);
}

static void parse(struct feed *feed, unsigned int thread, struct text_piece *piece, int64_t floor)
{
	if (!feed->parsers[thread])
		feed->parsers[thread] = parser_create(feed->pass);
	parser_read_block(feed->parsers[thread], piece, floor);
}

static void prepare(void *context, unsigned int thread, void *slot)
{
	parse(context, thread, slot, 0);
}

static void release(void *slot)
{
	text_piece_release(slot);
}

struct feed *feed_create(const struct text_pass *pass)
{
	struct feed *feed = NEW(struct feed);
	unsigned int threads = MIN(pass->request->threads, TEXT_THREADS_MAX);

	feed->pass = pass;
	feed->floor = feed->latest = -1;
	feed->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = feed,
		.lanes = 1,
		.depth = 2 * threads + 4,
		.slot_size = sizeof(struct text_piece),
		.threads = MIN(threads, MAX(lines_block_count(&pass->source), 1)),
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	return feed;
}

void feed_destroy(struct feed *feed)
{
	prefetch_destroy(feed->prefetch);
	for (size_t i = 0; i < COUNT_OF(feed->parsers); i++) {
		if (feed->parsers[i])
			parser_destroy(feed->parsers[i]);
	}
	free(feed);
}

struct error *feed_next(struct feed *feed, struct text_piece **ret)
{
	const struct request *request = feed->pass->request;
	struct text_piece *piece = *ret = prefetch_next(feed->prefetch, 0);

	if (!piece)
		return NULL;
	/* The threads cannot know the floor. It matters so seldom that the block is parsed again.
	 */
	if (piece->earliest < feed->floor)
		parse(feed, 0, piece, feed->floor);
	if (piece->error && piece->lines)
		return error_wrap(TAKE(piece->error), "line %" PRIu64, feed->lines + piece->lines);
	TRY(TAKE(piece->error));
	TRY(names_check(feed->pass->names));
	if (piece->cpus.count) {
		feed->floor = feed->latest;
		feed->latest = MAX(feed->latest, piece->latest);
	}
	piece->unread.first += feed->lines;
	piece->held.first += feed->lines;
	piece->holes.first += feed->lines;
	piece->headers.first += feed->lines;
	piece->unprinted.first += feed->lines;
	feed->lines += piece->lines;
	if (request->progress)
		request->progress(piece->index * BLOCK_SIZE, feed->pass->source.size);
	return NULL;
}

int64_t feed_floor(const struct feed *feed)
{
	return feed->floor;
}
