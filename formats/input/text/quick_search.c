#include "formats/input/text/quick_search.h"

#include "formats/input/text/console.h"
#include "formats/input/text/nonrecord_lines.h"
#include "util/prefetch.h"

struct search {
	const struct text_pass *pass;
	uint64_t claimed;
	struct searcher *searchers[TEXT_THREADS_MAX];
	struct lines lines[TEXT_THREADS_MAX];
};

struct searched {
	uint64_t index;
	struct suspicions found;
};

struct suspicions quick_search_lines(struct searcher *searcher, const struct text_pass *pass,
				     const struct lines *lines)
{
	const struct sniffed *sniffed = pass->sniffed;
	uint64_t start = lines_position(lines);
	struct scan later = lines->text;
	struct suspicions found = { 0 };

	searcher->names.names = pass->names;
	searcher->prefixes.names = &searcher->names;
	if (start < sniffed->first_record)
		later.at += MIN(sniffed->first_record - start, scan_left(&later));
	found.of_console = console_may_need_repair(&searcher->prefixes, sniffed, lines->text,
						   &found.of_instances);
	found.of_loss = nonrecord_may_tell_of_loss(lines->text) || nonrecord_has_header(later);
	return found;
}

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct search *search = context;
	struct searched *block = slot;

	block->index = search->claimed++;
	return block->index < lines_block_count(&search->pass->source);
}

static void prepare(void *context, unsigned int thread, void *slot)
{
	struct search *search = context;
	struct searched *block = slot;
	struct searcher *searcher = search->searchers[thread] ?: NEW(struct searcher);
	struct lines *lines = &search->lines[thread];
	/* gap_scan_run() will meet the same error, and report it. */
	SCOPED(error) struct error *error = lines_load(lines, &search->pass->source, block->index);

	search->searchers[thread] = searcher;
	block->found = quick_search_lines(searcher, search->pass, lines);
	block->found.of_loss |= error != NULL;
}

static void release(void *slot UNUSED)
{
}

struct suspicions quick_search(const struct text_pass *pass)
{
	struct search search = { pass };
	unsigned int threads = pass->source.size > BLOCK_SIZE ? pass->request->threads : 1;
	struct prefetch *prefetch = prefetch_create(&(struct prefetch_plan){
		.context = &search,
		.lanes = 1,
		.depth = 256,
		.slot_size = sizeof(struct searched),
		.threads = MIN(threads, TEXT_THREADS_MAX),
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	struct suspicions found = { .of_loss = pass->sniffed->has_wrapped };

	for (const struct searched *block; (block = prefetch_next(prefetch, 0));) {
		found.of_loss |= block->found.of_loss;
		found.of_instances |= block->found.of_instances;
		found.of_console |= block->found.of_console;
	}
	prefetch_destroy(prefetch);
	for (size_t i = 0; i < COUNT_OF(search.searchers); i++) {
		free(search.lines[i].buffer);
		free(search.searchers[i]);
	}
	return found;
}
