#include "formats/input/dat/infer.h"

#include <inttypes.h>

#include "formats/input/ring/chunks.h"
#include "formats/input/ring/pages.h"

struct inference {
	VECTOR(uint32_t) expected; /* the CPUs that should have data */
	struct dat_table runs; /* the data that is there, one CPU's in each */
	struct dat *dat;
	const struct dat_instance *instance;
	struct dat_region region;
};

static void inference_scope_end(struct inference *inference)
{
	free(inference->expected.at);
	free(inference->runs.at);
}

static void list_expected_cpus(struct inference *inference)
{
	const struct dat_instance *instance = inference->instance;
	bool counted = dat_counts_records(instance);
	size_t cpus = instance->stats.count ?: MIN(inference->dat->cpus, CPUS_MAX);

	for (size_t cpu = 0; cpu < MAX(cpus, 1); cpu++) {
		if (!counted || dat_counted_records(instance, cpu))
			*VECTOR_PUSH(&inference->expected) = cpu;
	}
}

/* The first boundary from OFFSET on where data starts, or the region's end. */
static uint64_t next_start(const struct inference *inference, uint64_t offset)
{
	const struct dat_region *region = &inference->region;

	for (offset = region_align(region, offset); offset < region->end;
	     offset = region_align(region, offset + 1)) {
		if (dat_data_starts(inference->dat, region, offset))
			return offset;
	}
	return region->end;
}

/* Each CPU's chunks follow a count, and are followed by padding. */
static void find_chunk_runs(struct inference *inference)
{
	const struct dat_region *region = &inference->region;
	uint64_t start = next_start(inference, region->start);

	while (start < region->end && inference->runs.count <= CPUS_MAX) {
		struct dat_place run = { 0, start };
		struct ring_buffer buffer = dat_buffer(inference->dat, 0, region, run);
		uint64_t at = buffer.offset, last = at;
		uint32_t chunks = 0;

		for (struct chunk chunk; at < region->end && chunk_peek(&buffer, at, &chunk);
		     chunks++) {
			last = at;
			at = chunk.offset + chunk.stored_size;
		}

		/*
		 * If chunks are missing, the size of the last one may be wrong, so the search for
		 * the next CPU starts from that chunk.
		 */
		bool whole = chunks == buffer.chunks && at <= region->end;

		start = next_start(inference, whole ? at : last);
		run.size = (whole ? at : MAX(start, buffer.offset)) - buffer.offset;
		*VECTOR_PUSH(&inference->runs) = run;
	}
}

static struct error *decode_page(const struct ring *ring, struct decoder *decoder,
				 const struct ring_buffer *buffer, uint64_t offset, uint8_t *page,
				 struct pages *pages)
{
	size_t size = MIN(buffer->page_size, buffer->source.size - offset);

	TRY(source_read(&buffer->source, offset, page, size));
	pages_reset(pages);
	pages_decode(pages, ring, buffer, decoder, page, size, 0);
	return NULL;
}

static void pages_scope_end(struct pages *pages)
{
	pages_deinit(pages);
}

/*
 * Uncompressed pages do not name their CPU. The next CPU begins where time jumps back, or where a
 * CPU has as many records as its statistics count.
 */
static struct error *find_page_runs(struct inference *inference)
{
	struct dat *dat = inference->dat;
	const struct dat_region *region = &inference->region;
	const struct ring ring = { .layout = dat->data.layout };
	const struct ring_buffer buffer = dat_buffer(dat, 0, region, (struct dat_place){ 0 });
	const struct request nothing = { .threads = 1 };
	SCOPED(free) uint8_t *page = xcalloc(1, region->page_size);
	SCOPED(decoder) struct decoder *decoder = NULL;
	SCOPED(pages) struct pages pages = { 0 };
	struct dat_table *runs = &inference->runs;
	uint64_t records = 0, counted = 0;
	int64_t last = INT64_MAX, before_last = INT64_MAX;

	TRY(decoder_create(dat->data.schema, &nothing, dat->ring.recording, &decoder));
	for (uint64_t at = next_start(inference, region->start);
	     at < region->end && runs->count <= CPUS_MAX; at += region->page_size) {
		TRY(decode_page(&ring, decoder, &buffer, at, page, &pages));

		/*
		 * If this page is later than the one before the last, time did not start over: the
		 * last page's time is corrupt.
		 */
		bool starts_over =
			pages.first < last && (pages.first < before_last || pages.damage);

		if (!runs->count ||
		    (pages.records && (starts_over || (counted && records == counted)))) {
			counted = runs->count < inference->expected.count
					  ? dat_counted_records(inference->instance,
								inference->expected.at[runs->count])
					  : 0;
			*VECTOR_PUSH(runs) = (struct dat_place){ 0, at };
			records = 0;
			last = INT64_MAX;
		}
		records += pages.records;
		if (pages.records) {
			before_last = last;
			last = pages.last;
		}

		struct dat_place *run = &runs->at[runs->count - 1];

		run->size = MIN(at + region->page_size, region->end) - run->offset;
	}
	return NULL;
}

static struct error *add_buffers(struct inference *inference, size_t instance, bool cut)
{
	struct dat *dat = inference->dat;
	size_t found = inference->runs.count, expected = inference->expected.count;

	for (size_t i = 0; i < MAX(found, expected); i++) {
		struct ring_buffer buffer = { .instance = instance,
					      .page_size = inference->region.page_size };

		if (i < found)
			buffer = dat_buffer(dat, instance, &inference->region,
					    inference->runs.at[i]);
		buffer.cpu = found > expected ? i : inference->expected.at[i];
		/*
		 * Compressed data has a count of chunks, so its reader notices a cut without this
		 * flag.
		 */
		buffer.cut = i >= found || (cut && i + 1 == found && !buffer.chunks);
		TRY(dat_add_buffer(dat, buffer));
	}
	return NULL;
}

struct error *dat_infer_buffers(struct dat *dat, size_t instance, const struct dat_region *region)
{
	SCOPED(inference)
	struct inference inference = { .dat = dat, &dat->instances.at[instance], *region };

	if (region->page_size > PAGE_MAX_SIZE)
		return error_new("pages of %zu bytes pass the limit of %d", region->page_size,
				 PAGE_MAX_SIZE);
	dat->instances.at[instance].located = true;
	inference.region.end = MIN(region->end, dat->source.size);
	list_expected_cpus(&inference);
	if (region->compressed)
		find_chunk_runs(&inference);
	else
		TRY(find_page_runs(&inference));
	if (inference.runs.count)
		notes_add(
			&dat->ring.recording->warnings,
			"the CPU numbers are inferred from the order of the data, since the table "
			"that gives them is lost");
	return add_buffers(&inference, instance, region->end > dat->source.size);
}

struct error *dat_lose_instance(struct dat *dat, size_t instance)
{
	return dat_infer_buffers(dat, instance,
				 &(struct dat_region){ .page_size = dat->data.layout.page_size });
}
