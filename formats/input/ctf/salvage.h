/*
 * libbabeltrace2 refuses a whole trace if one packet is cut or has a corrupt header. This writes a
 * copy of a stream's file that it accepts.
 */
#ifndef FORMATS_INPUT_CTF_SALVAGE_H
#define FORMATS_INPUT_CTF_SALVAGE_H

#include "formats/input/ctf/scratch.h"

/* The magic number and the trace's UUID, with which every packet of LTTng and perf starts. */
#define SIGNATURE_SIZE 20

/* Only the metadata says where a packet states its size, so that is found from the files instead.
 */
struct packet_layout {
	uint8_t signature[SIGNATURE_SIZE];
	size_t size_at; /* of the size's low 32 bits; 0 until it is known */
	/*
	 * It is highest if a packet of that size was followed by another or by its file's end, one
	 * less for each damaged packet before that, and 1 if the file ends inside the packet.
	 */
	unsigned int fit;
};

/* Whether these four bytes are those with which a packet starts, in either byte order. */
bool is_packet_magic(const uint8_t *bytes);

/* Improves LAYOUT, which starts zeroed, from the first sound packet of STREAM. */
struct error *packet_layout_learn(struct packet_layout *layout,
				  const struct source *stream) MUST_CHECK;

struct salvage {
	const char *damage; /* the first, or NULL */
	uint64_t damage_offset, packets;
};

/*
 * Appends the sound packets of STREAM to SCRATCH's file. With KEEPS_CUT a cut one follows with what
 * it holds, though the library then reads no later file of that stream.
 */
struct error *salvage_stream(const struct packet_layout *layout, const struct source *stream,
			     bool keeps_cut, struct scratch *scratch,
			     struct salvage *ret) MUST_CHECK;

#endif
