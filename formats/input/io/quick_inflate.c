#include "formats/input/io/quick_inflate.h"

#ifdef HAVE_LIBISAL
#include <isa-l/igzip_lib.h>

enum quick_result quick_inflate(struct quick_inflater *inflater, void *plain, size_t *size)
{
	struct inflate_state *state = inflater->state ?: xrealloc(NULL, 1, sizeof(*state));

	inflater->state = state;
	if (inflater->packed_size > UINT32_MAX || *size > UINT32_MAX)
		return QUICK_GIVES_UP;
	if (!inflater->has_begun) {
		isal_inflate_init(state);
		state->crc_flag = inflater->is_gzip ? ISAL_GZIP : ISAL_ZLIB;
	}
	inflater->has_begun = true;
	state->next_in = (uint8_t *)inflater->packed;
	state->avail_in = inflater->packed_size;
	state->next_out = plain;
	state->avail_out = *size;
	if (isal_inflate(state) != ISAL_DECOMP_OK)
		return QUICK_GIVES_UP;
	inflater->packed = state->next_in;
	inflater->packed_size = state->avail_in;
	*size -= state->avail_out;
	if (state->block_state != ISAL_BLOCK_FINISH)
		return QUICK_GOES_ON;
	/* It may have taken a few bytes of what follows into its buffer of bits. */
	inflater->packed_size += state->read_in_length / 8;
	return QUICK_ENDED;
}
#else
enum quick_result quick_inflate(struct quick_inflater *inflater UNUSED, void *plain UNUSED,
				size_t *size UNUSED)
{
	return QUICK_GIVES_UP;
}
#endif
