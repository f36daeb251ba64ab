/*
 * Finds lines whose time is garbled, as by a serial line. Such a line stands alone: the lines
 * before and after it agree with each other and not with it. After a true pause, time goes on from
 * where it has got to.
 */
#ifndef FORMATS_INPUT_TEXT_GARBLED_H
#define FORMATS_INPUT_TEXT_GARBLED_H

#include "formats/input/text/parsed_block.h"

struct garbled_search;

/* PASS must outlive it. */
struct garbled_search *garbled_search_create(const struct text_pass *pass);
void garbled_search_destroy(struct garbled_search *search);

/*
 * Gives the garbled lines in the block of PIECE, which hold until the next call. LATEST is the
 * latest time before that block. It is quick where the lines are in order.
 */
struct error *garbled_find(struct garbled_search *search, const struct text_piece *piece,
			   int64_t latest, const struct garbled_lines **ret) MUST_CHECK;

#endif
