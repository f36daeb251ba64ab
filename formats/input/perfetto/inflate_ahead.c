#include "formats/input/perfetto/inflate_ahead.h"

#include "util/prefetch.h"

/* Perfetto compresses half a MiB at a time. This bounds what the slots hold. */
#define PLAIN_MAX (2 << 20)
/* The scan cannot keep more busy. */
#define THREADS_MAX 4

struct inflated_packet {
	struct packet packet;
	VECTOR(uint8_t) packed;
	struct inflated plain;
	bool is_sound;
};

struct inflate_ahead {
	struct view view;
	struct extent rest;
	compressed_packet_finder *find_next;
	struct prefetch *prefetch;
	const struct inflated_packet *latest; /* NULL at the end */
};

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct inflate_ahead *ahead = context;

	return ahead->find_next(&ahead->view, &ahead->rest,
				&((struct inflated_packet *)slot)->packet);
}

static struct error *inflate_packet(const struct source *source, struct inflated_packet *slot,
				    size_t size)
{
	VECTOR_RESERVE(&slot->packed, size);
	TRY(source_read(source, slot->packet.data.start, slot->packed.at, size));
	slot->plain.count = 0;
	return inflate_stream(packet_compression(&slot->packet), slot->packed.at, size, PLAIN_MAX,
			      &slot->plain);
}

static void prepare(void *context, unsigned int thread UNUSED, void *data)
{
	const struct inflate_ahead *ahead = context;
	struct inflated_packet *slot = data;
	uint64_t size = slot->packet.data.end - slot->packet.data.start;
	SCOPED(error)
	struct error *error =
		size <= PLAIN_MAX ? inflate_packet(ahead->view.source, slot, size) : NULL;

	slot->is_sound = size <= PLAIN_MAX && !error && slot->plain.count <= PLAIN_MAX;
}

static void release(void *slot)
{
	free(((struct inflated_packet *)slot)->packed.at);
	free(((struct inflated_packet *)slot)->plain.at);
}

struct inflate_ahead *inflate_ahead_create(const struct perfetto_file *file, uint64_t origin,
					   compressed_packet_finder *find_next)
{
	struct inflate_ahead *ahead = NEW(struct inflate_ahead);
	unsigned int threads = MIN(MAX(file->recording->threads, 1), THREADS_MAX);

	*ahead = (struct inflate_ahead){ view_of_source(&file->source),
					 { origin, file->source.size },
					 find_next };
	ahead->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = ahead,
		.lanes = 1,
		.depth = threads + 2,
		.slot_size = sizeof(struct inflated_packet),
		.threads = threads,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	ahead->latest = prefetch_next(ahead->prefetch, 0);
	return ahead;
}

void inflate_ahead_destroy(struct inflate_ahead *ahead)
{
	prefetch_destroy(ahead->prefetch);
	view_scope_end(&ahead->view);
	free(ahead);
}

const struct inflated *inflate_ahead_take(struct inflate_ahead *ahead, uint64_t origin)
{
	while (ahead->latest && ahead->latest->packet.origin < origin)
		ahead->latest = prefetch_next(ahead->prefetch, 0);
	return ahead->latest && ahead->latest->packet.origin == origin && ahead->latest->is_sound
		       ? &ahead->latest->plain
		       : NULL;
}
