/* Inflates compressed packets on several threads, before the scan gets to them. */
#ifndef FORMATS_INPUT_PERFETTO_INFLATE_AHEAD_H
#define FORMATS_INPUT_PERFETTO_INFLATE_AHEAD_H

#include "formats/input/io/inflate.h"
#include "formats/input/perfetto/packet.h"

struct inflate_ahead;

/*
 * Takes the next compressed packet off REST. False at the end, and where the file is anything but
 * sound packets.
 */
typedef bool compressed_packet_finder(struct view *view, struct extent *rest, struct packet *ret);

/* Starts with the packet at ORIGIN. */
struct inflate_ahead *inflate_ahead_create(const struct perfetto_file *file, uint64_t origin,
					   compressed_packet_finder *find_next);
void inflate_ahead_destroy(struct inflate_ahead *ahead);

/*
 * What the packet at ORIGIN inflates to, which holds until the next call. It is NULL if that packet
 * is damaged, very large, or was not found.
 */
const struct inflated *inflate_ahead_take(struct inflate_ahead *ahead, uint64_t origin);

static inline enum compression packet_compression(const struct packet *packet)
{
	return packet->kind == PACKET_ZSTD   ? COMPRESSION_ZSTD
	       : packet->kind == PACKET_ZLIB ? COMPRESSION_ZLIB
					     : COMPRESSION_NONE;
}

#endif
