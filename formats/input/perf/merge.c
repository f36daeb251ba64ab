/* Merges the pieces by time, taking up each one when the merge reaches its earliest record. */
#include "formats/input/perf/deliver.h"
#include "util/heap.h"
#include "util/prefetch.h"

/* What the pieces that overlap in time may hold: about two pieces for each CPU in a real file. */
#define HELD_MAX_MIB 256

struct merge {
	struct perf_file *file;
	const struct request *request;
	struct request
		fields_request; /* for the decoders; EVENT_RECORD and its end are made later */
	VECTOR(struct piece_reader) readers;
	struct prefetch *prefetch;
	size_t claimed, taken; /* pieces */
	VECTOR(struct decoded_piece *) heap;
	size_t held;
	struct delivery delivery;
};

static void merge_scope_end(struct merge *merge)
{
	if (merge->prefetch)
		prefetch_destroy(merge->prefetch);
	VECTOR_EACH(reader, &merge->readers) {
		if (reader->decoder)
			decoder_destroy(reader->decoder);
		free(reader->bytes.at);
		free(reader->scratch.at);
		free(reader->stack_names);
		stack_namer_scope_end(&reader->stack);
	}
	VECTOR_EACH(decoded, &merge->heap)
		decoded_piece_destroy(*decoded);
	free(merge->readers.at);
	free(merge->heap.at);
	delivery_deinit(&merge->delivery);
}

/* A slot points to a decoded piece until the merge takes that over. */
static bool claim_piece(void *context, size_t lane UNUSED, void *slot)
{
	struct merge *merge = context;
	struct decoded_piece **decoded = slot;

	if (merge->claimed == merge->file->pieces.count)
		return false;
	*decoded = NEW(struct decoded_piece);
	(*decoded)->piece = merge->file->pieces.at[merge->claimed++];
	return true;
}

static void prepare_piece(void *context, unsigned int thread, void *slot)
{
	struct merge *merge = context;

	piece_decode(&merge->readers.at[thread], *(struct decoded_piece **)slot);
}

static void release_piece(void *slot)
{
	struct decoded_piece **decoded = slot;

	if (*decoded)
		decoded_piece_destroy(*decoded);
}

static struct error *start_readers(struct merge *merge)
{
	struct perf_file *file = merge->file;
	unsigned int threads = MAX(MIN(merge->request->threads, file->pieces.count), 1);
	bool wants_samples = false;
	unsigned int cgroup_type = tracepoints_type(&file->recording->tracepoints, &cgroup_sample);

	VECTOR_EACH(attr, &file->attrs)
		wants_samples |=
			attr->is_cpu_sample && request_wants(merge->request, EVENT_CPU_SAMPLE);
	merge->fields_request = *merge->request;
	type_set_remove(&merge->fields_request.wanted, EVENT_RECORD);
	type_set_remove(&merge->fields_request.wanted, EVENT_RECORD_END);
	for (unsigned int i = 0; i < threads; i++) {
		struct piece_reader *reader = VECTOR_REACH(&merge->readers, i);

		reader->file = file;
		if (cgroup_type != TYPE_UNLISTED && request_wants(merge->request, cgroup_type))
			reader->cgroup_type = cgroup_type;
		reader->system_wide = tracepoints_with_trait(&file->recording->tracepoints,
							     TRACEPOINT_SYSTEM_WIDE);
		reader->wants_all_stacks = request_wants(merge->request, EVENT_RECORD_END);
		reader->wants_symbols = merge->request->wants_symbols &&
					(reader->wants_all_stacks || wants_samples);
		if (reader->wants_all_stacks || wants_samples) {
			reader->stack_names = NEW(struct name_cache);
			reader->stack_names->names = file->recording->names;
		}
		if (file->schema)
			TRY(decoder_create(file->schema, &merge->fields_request, file->recording,
					   &reader->decoder));
		if (file->schema && !reader->cgroup_type && !reader->wants_all_stacks &&
		    !request_wants(merge->request, EVENT_RECORD)) {
			reader->unwanted = decoder_unwanted(reader->decoder);
			reader->data_place = perf_common_data_place(file);
		}
	}
	merge->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = merge,
		.lanes = 1,
		.depth = 8 * threads,
		.slot_size = sizeof(struct decoded_piece *),
		.threads = threads,
		.claim = claim_piece,
		.prepare = prepare_piece,
		.release = release_piece,
	});
	return NULL;
}

static const struct item *head_of(const struct decoded_piece *decoded)
{
	return &decoded->items.at[decoded->next];
}

/* By time, then CPU, then place in the file. */
static bool precedes(const struct decoded_piece *a, const struct decoded_piece *b)
{
	const struct item *left = head_of(a), *right = head_of(b);

	if (left->time != right->time)
		return left->time < right->time;
	if (left->cpu != right->cpu)
		return left->cpu < right->cpu;
	if (a->piece.unpacked != b->piece.unpacked)
		return b->piece.unpacked;
	return a->piece.offset < b->piece.offset;
}

DEFINE_HEAP(pieces, struct decoded_piece *, precedes)

static size_t memory_of(const struct decoded_piece *decoded)
{
	return decoded->items.count * sizeof(struct item) +
	       decoded->batch.count * sizeof(struct event) +
	       (decoded->bytes ? decoded->piece.size : 0);
}

static struct error *take_piece(struct merge *merge)
{
	struct decoded_piece **slot = prefetch_next(merge->prefetch, 0);
	struct decoded_piece *decoded = TAKE(*slot);
	struct error *error = TAKE(decoded->error);
	uint64_t size = merge->file->source.size;

	merge->taken++;
	if (merge->request->progress && merge->taken % 64 == 0)
		merge->request->progress(size / merge->file->pieces.count * merge->taken, size);
	type_set_unite(&merge->file->recording->found.present, &decoded->batch.present);
	if (!decoded->items.count) {
		decoded_piece_destroy(decoded);
		return error;
	}
	merge->held += memory_of(decoded);
	VECTOR_RESERVE(&merge->heap, 1);
	pieces_push(merge->heap.at, merge->heap.count++, decoded);
	if (merge->held >> 20 >= HELD_MAX_MIB)
		return error_new("its records are so far out of order that sorting them would take "
				 "more than %d MiB, which is the limit",
				 HELD_MAX_MIB);
	return NULL;
}

static struct error *deliver_earliest(struct merge *merge)
{
	struct decoded_piece *top = merge->heap.at[0];

	TRY(delivery_add(&merge->delivery, head_of(top), top));
	if (++top->next == top->items.count) {
		merge->held -= memory_of(top);
		pieces_pop(merge->heap.at, merge->heap.count--);
		decoded_piece_destroy(top);
	} else {
		pieces_replace_top(merge->heap.at, merge->heap.count, top);
	}
	return NULL;
}

static bool piece_is_due(const struct merge *merge)
{
	const struct perf_file *file = merge->file;

	return merge->taken < file->pieces.count &&
	       (!merge->heap.count ||
		file->pieces.at[merge->taken].earliest <= head_of(merge->heap.at[0])->time);
}

static void count_samples(const struct perf_file *file, unsigned int cpu,
			  const struct cpu_summary *samples)
{
	if (samples->records)
		recording_count(file->recording, cpu, samples->records, samples->first,
				samples->last);
}

struct error *perf_merge(struct perf_file *file, const struct request *request)
{
	SCOPED(merge) struct merge merge = { .file = file, .request = request };

	delivery_init(&merge.delivery, file, request);
	if (file->first > file->last)
		return NULL;
	file->recording->found.first = file->first;
	for (size_t cpu = 0; cpu < file->cpus.count; cpu++)
		count_samples(file, cpu, &file->cpus.at[cpu]);
	count_samples(file, CPU_UNKNOWN, &file->cpuless);
	TRY(start_readers(&merge));
	while (merge.taken < file->pieces.count || merge.heap.count)
		TRY(piece_is_due(&merge) ? take_piece(&merge) : deliver_earliest(&merge));
	VECTOR_EACH(reader, &merge.readers) {
		if (reader->decoder)
			decoder_report(reader->decoder, file->recording);
	}
	return delivery_finish(&merge.delivery);
}
