#include "formats/input/text/blocks.h"

#include <inttypes.h>

#include "formats/input/text/garbled.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/parser.h"
#include "formats/input/text/quick_search.h"
#include "util/prefetch.h"

struct blocks {
	const struct text_pass *pass;
	struct parser *parsers[TEXT_THREADS_MAX];
	struct searcher *searchers[TEXT_THREADS_MAX];
	struct prefetch *prefetch;
	struct garbled_search *garbled;
	uint64_t claimed;
	uint64_t lines;
	int64_t floor, latest;
	uint64_t latest_line;
};

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct blocks *blocks = context;
	struct text_piece *piece = slot;

	piece->index = blocks->claimed++;
	return piece->index < lines_block_count(&blocks->pass->source);
}

static void parse(struct blocks *blocks, unsigned int thread, struct text_piece *piece,
		  int64_t floor, const struct garbled_lines *garbled)
{
	if (!blocks->parsers[thread])
		blocks->parsers[thread] = parser_create(blocks->pass);
	parser_read_block(blocks->parsers[thread], piece, floor, garbled);
	/* Records with the usual columns have nothing that the search could find. */
	if (!blocks->pass->is_unsearched || !piece->has_odd_line)
		return;
	if (!blocks->searchers[thread])
		blocks->searchers[thread] = NEW(struct searcher);
	piece->is_suspect =
		suspicions_any(quick_search_lines(blocks->searchers[thread], blocks->pass,
						  parser_last_block(blocks->parsers[thread])));
}

static void prepare(void *context, unsigned int thread, void *slot)
{
	parse(context, thread, slot, 0, NULL);
}

static void release(void *slot)
{
	text_piece_release(slot);
}

struct blocks *blocks_create(const struct text_pass *pass)
{
	struct blocks *blocks = NEW(struct blocks);
	unsigned int threads = MIN(pass->request->threads, TEXT_THREADS_MAX);

	blocks->pass = pass;
	blocks->garbled = garbled_search_create(pass);
	blocks->floor = blocks->latest = -1;
	blocks->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = blocks,
		.lanes = 1,
		.depth = 2 * threads + 4,
		.slot_size = sizeof(struct text_piece),
		.threads = MIN(threads, MAX(lines_block_count(&pass->source), 1)),
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	return blocks;
}

void blocks_destroy(struct blocks *blocks)
{
	prefetch_destroy(blocks->prefetch);
	garbled_search_destroy(blocks->garbled);
	for (size_t i = 0; i < COUNT_OF(blocks->parsers); i++) {
		if (blocks->parsers[i])
			parser_destroy(blocks->parsers[i]);
		free(blocks->searchers[i]);
	}
	free(blocks);
}

static struct step_back largest_step_back(const struct blocks *blocks,
					  const struct text_piece *piece)
{
	struct step_back inside = piece->step_back;

	if (blocks->latest - piece->earliest > inside.size)
		return (struct step_back){ blocks->latest - piece->earliest,
					   blocks->lines + piece->earliest_line,
					   blocks->latest_line };
	return (struct step_back){ inside.size, blocks->lines + inside.line,
				   blocks->lines + inside.line_above };
}

struct error *blocks_next(struct blocks *blocks, struct text_piece **ret)
{
	const struct request *request = blocks->pass->request;
	struct text_piece *piece = *ret = prefetch_next(blocks->prefetch, 0);
	const struct garbled_lines *garbled;

	if (!piece)
		return NULL;
	TRY(garbled_find(blocks->garbled, piece, blocks->latest, &garbled));
	if (garbled->count)
		parse(blocks, 0, piece, 0, garbled);

	struct step_back step_back = largest_step_back(blocks, piece);

	/*
	 * The threads parse ahead, before the floor is known. A block seldom has a line below the
	 * floor, so such a block is simply parsed again.
	 */
	if (piece->earliest < blocks->floor)
		parse(blocks, 0, piece, blocks->floor, garbled);
	if (piece->error && piece->lines)
		return error_wrap(TAKE(piece->error), "line %" PRIu64,
				  blocks->lines + piece->lines);
	TRY(TAKE(piece->error));
	TRY(names_check(blocks->pass->names));
	if (piece->cpus.count)
		blocks->floor = blocks->latest;
	if (piece->cpus.count && piece->latest > blocks->latest) {
		blocks->latest = piece->latest;
		blocks->latest_line = blocks->lines + piece->latest_line;
	}
	piece->step_back = step_back;
	piece->unread.first += blocks->lines;
	piece->held.first += blocks->lines;
	piece->holes.first += blocks->lines;
	piece->headers.first += blocks->lines;
	piece->unprinted.first += blocks->lines;
	for (size_t kind = 0; kind < GARBLINGS; kind++)
		piece->garbled[kind].first += blocks->lines;
	blocks->lines += piece->lines;
	if (request->progress)
		request->progress(piece->index * BLOCK_SIZE, blocks->pass->source.size);
	return NULL;
}

int64_t blocks_floor(const struct blocks *blocks)
{
	return blocks->floor;
}
