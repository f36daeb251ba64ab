#include "formats/input/text/pieces.h"

#include <inttypes.h>

#include "formats/input/text/lines.h"
#include "formats/input/text/parser.h"
#include "util/prefetch.h"

struct pieces {
	const struct text_pass *pass;
	struct parser *parsers[TEXT_THREADS_MAX];
	struct prefetch *prefetch;
	uint64_t claimed;
	uint64_t lines;
	int64_t floor, latest;
};

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct pieces *pieces = context;
	struct piece *piece = slot;

	piece->index = pieces->claimed++;
	return piece->index < lines_block_count(&pieces->pass->source);
}

static void parse(struct pieces *pieces, unsigned int thread, struct piece *piece, int64_t floor)
{
	if (!pieces->parsers[thread])
		pieces->parsers[thread] = parser_create(pieces->pass);
	parser_read_block(pieces->parsers[thread], piece, floor);
}

static void prepare(void *context, unsigned int thread, void *slot)
{
	parse(context, thread, slot, 0);
}

static void release(void *slot)
{
	piece_release(slot);
}

struct pieces *pieces_create(const struct text_pass *pass)
{
	struct pieces *pieces = NEW(struct pieces);
	unsigned int threads = MIN(pass->request->threads, TEXT_THREADS_MAX);

	pieces->pass = pass;
	pieces->floor = pieces->latest = -1;
	pieces->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = pieces,
		.lanes = 1,
		.depth = 2 * threads + 4,
		.slot_size = sizeof(struct piece),
		.threads = MIN(threads, MAX(lines_block_count(&pass->source), 1)),
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	return pieces;
}

void pieces_destroy(struct pieces *pieces)
{
	prefetch_destroy(pieces->prefetch);
	for (size_t i = 0; i < COUNT_OF(pieces->parsers); i++) {
		if (pieces->parsers[i])
			parser_destroy(pieces->parsers[i]);
	}
	free(pieces);
}

struct error *pieces_next(struct pieces *pieces, struct piece **ret)
{
	const struct request *request = pieces->pass->request;
	struct piece *piece = *ret = prefetch_next(pieces->prefetch, 0);

	if (!piece)
		return NULL;
	/* The threads cannot know the floor. It matters so seldom that the block is parsed again.
	 */
	if (piece->earliest < pieces->floor)
		parse(pieces, 0, piece, pieces->floor);
	if (piece->error && piece->lines)
		return error_wrap(TAKE(piece->error), "line %" PRIu64,
				  pieces->lines + piece->lines);
	TRY(TAKE(piece->error));
	TRY(names_check(pieces->pass->names));
	if (piece->cpus.count) {
		pieces->floor = pieces->latest;
		pieces->latest = MAX(pieces->latest, piece->latest);
	}
	piece->unread.first += pieces->lines;
	piece->held.first += pieces->lines;
	piece->holes.first += pieces->lines;
	piece->unprinted.first += pieces->lines;
	pieces->lines += piece->lines;
	if (request->progress)
		request->progress(piece->index * BLOCK_SIZE, pieces->pass->source.size);
	return NULL;
}

int64_t pieces_floor(const struct pieces *pieces)
{
	return pieces->floor;
}
