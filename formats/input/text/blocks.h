/*
 * The pieces of a text, parsed ahead by threads and handed over in order.
 *
 * Lines may be out of order within two neighbouring pieces. A line that is earlier than one still
 * further back is held at that one's time, the floor. This depends on the text alone, so every
 * table and any number of threads see the same times.
 */
#ifndef FORMATS_INPUT_TEXT_BLOCKS_H
#define FORMATS_INPUT_TEXT_BLOCKS_H

#include "formats/input/text/parsed_block.h"

struct blocks;

/* PASS must outlive it. */
struct blocks *blocks_create(const struct text_pass *pass);
void blocks_destroy(struct blocks *blocks);
DEFINE_SCOPED(blocks)

/* Gives NULL at the end. The piece holds until the next call; its tallies count lines from the top.
 */
struct error *blocks_next(struct blocks *blocks, struct text_piece **ret) MUST_CHECK;
/* No piece that is yet to come has an earlier time. It is -1 until two have had records. */
int64_t blocks_floor(const struct blocks *blocks);

#endif
