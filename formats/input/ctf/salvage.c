#include "formats/input/ctf/salvage.h"

#include "util/bytes.h"

#define PACKET_MAGIC 0xc1fc1fc1
/* A packet's header and context end within this. */
#define HEADER_SIZE 128
/* Both writers pad their packets to whole pages. */
#define PACKET_ALIGNMENT 4096
#define FILL_MAX (64 << 20)
#define CERTAIN 16
#define SEARCH_STEP (64 << 10)

static struct error *has_signature(const uint8_t *signature, const struct source *stream,
				   uint64_t offset, bool *ret)
{
	uint8_t bytes[SIGNATURE_SIZE];

	*ret = false;
	if (offset > stream->size || stream->size - offset < sizeof(bytes))
		return NULL;
	TRY(source_read(stream, offset, bytes, sizeof(bytes)));
	*ret = memcmp(bytes, signature, sizeof(bytes)) == 0;
	return NULL;
}

/* The number at AT as a size in bits, given in bytes. It is 0 if no packet could have it. */
static uint64_t packet_size(const uint8_t *header, size_t at)
{
	uint32_t bits = load_u32(header + at, load_u32(header, true) == PACKET_MAGIC);

	return bits % (8 * PACKET_ALIGNMENT) ? 0 : bits / 8;
}

bool is_packet_magic(const uint8_t *bytes)
{
	return load_u32(bytes, true) == PACKET_MAGIC || load_u32(bytes, false) == PACKET_MAGIC;
}

/* How well SIZE fits the packet with HEADER, as struct packet_layout has that. */
static struct error *rate_size(const uint8_t *header, const struct source *stream, uint64_t size,
			       unsigned int *ret)
{
	*ret = size > stream->size;
	for (unsigned int count = 1; size && !*ret && count < CERTAIN; count++) {
		bool is_followed = count * size == stream->size;

		if (!is_followed)
			TRY(has_signature(header, stream, count * size, &is_followed));
		if (is_followed)
			*ret = CERTAIN + 1 - count;
	}
	return NULL;
}

/* STREAM starts with HEADER. */
static struct error *learn_from(struct packet_layout *layout, const struct source *stream,
				const uint8_t *header)
{
	/* The size of the content comes first and may be the same, so the last that fits is taken.
	 */
	for (size_t at = SIGNATURE_SIZE; at < HEADER_SIZE; at += 4) {
		uint64_t size = packet_size(header, at);
		unsigned int fit;

		TRY(rate_size(header, stream, size, &fit));
		if (fit > layout->fit || (fit == layout->fit && fit > 1)) {
			memcpy(layout->signature, header, SIGNATURE_SIZE);
			layout->size_at = at;
			layout->fit = fit;
		}
	}
	return NULL;
}

struct error *packet_layout_learn(struct packet_layout *layout, const struct source *stream)
{
	uint8_t header[HEADER_SIZE];

	for (uint64_t at = 0;
	     layout->fit < CERTAIN && at + sizeof(header) <= MIN(stream->size, FILL_MAX);
	     at += PACKET_ALIGNMENT) {
		TRY(source_read(stream, at, header, sizeof(header)));
		if (is_packet_magic(header))
			return learn_from(layout,
					  &(struct source){ stream->fd, stream->start + at,
							    stream->size - at },
					  header);
	}
	return NULL;
}

/* Moves OFFSET on to the next packet after it, or to the end. */
static struct error *find_next_packet(const struct packet_layout *layout,
				      const struct source *stream, uint64_t *offset)
{
	SCOPED(free) uint8_t *block = xrealloc(NULL, SEARCH_STEP, 1);

	for (uint64_t at = *offset + 1; at + SIGNATURE_SIZE <= stream->size;) {
		size_t size = MIN(stream->size - at, SEARCH_STEP);

		TRY(source_read(stream, at, block, size));

		const uint8_t *found = memmem(block, size, layout->signature, SIGNATURE_SIZE);

		if (found) {
			*offset = at + (found - block);
			return NULL;
		}
		at += size - SIGNATURE_SIZE + 1;
	}
	*offset = stream->size;
	return NULL;
}

static void note_damage(struct salvage *salvage, uint64_t offset, const char *cause)
{
	if (!salvage->damage)
		*salvage = (struct salvage){ cause, offset, salvage->packets };
}

struct error *salvage_stream(const struct packet_layout *layout, const struct source *stream,
			     bool keeps_cut, struct scratch *scratch, struct salvage *ret)
{
	*ret = (struct salvage){ 0 };
	for (uint64_t offset = 0, next = 0; offset < stream->size; offset = next) {
		uint8_t header[HEADER_SIZE] = { 0 };
		uint64_t size = 0;

		if (stream->size - offset >= sizeof(header))
			TRY(source_read(stream, offset, header, sizeof(header)));
		if (layout->size_at && memcmp(header, layout->signature, SIGNATURE_SIZE) == 0)
			size = packet_size(header, layout->size_at);
		TRY(find_next_packet(layout, stream, &next));

		uint64_t left = next - offset;
		bool is_cut = next == stream->size && size > left && size - left <= FILL_MAX;

		if (size != left)
			note_damage(ret, offset,
				    is_cut ? "the file ends inside a packet"
					   : "a packet is malformed");
		if (!size || (size > left && !(is_cut && keeps_cut)))
			continue;
		TRY(scratch_copy(scratch, stream, offset, MIN(size, left)));
		/* No event has an ID of all ones, so the library stops at the cut. */
		if (is_cut)
			TRY(scratch_fill(scratch, 0xff, size - left));
		ret->packets++;
	}
	return NULL;
}
