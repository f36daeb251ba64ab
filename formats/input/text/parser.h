/* Turns a block of lines into a piece. */
#ifndef FORMATS_INPUT_TEXT_PARSER_H
#define FORMATS_INPUT_TEXT_PARSER_H

#include "formats/input/text/lines.h"
#include "formats/input/text/parsed_block.h"

struct parser;

/* One for each thread. PASS must outlive it. */
struct parser *parser_create(const struct text_pass *pass);
/* One for parser_understands(), which wants every field. Its arguments must outlive it. */
struct parser *parser_create_checker(struct recording *recording, const struct sniffed *sniffed);
void parser_destroy(struct parser *parser);
DEFINE_SCOPED(parser)

/*
 * Fills PIECE anew from the block that its index names. A time before FLOOR is held at FLOOR.
 * GARBLED may be NULL.
 */
void parser_read_block(struct parser *parser, struct text_piece *piece, int64_t floor,
		       const struct garbled_lines *garbled);
/* The lines that it has just read. */
const struct lines *parser_last_block(const struct parser *parser);
/* Whether LINE, with every wanted field, is a record or a line that the tools print beside them. */
bool parser_understands(struct parser *parser, struct scan line);

/* Frees what PIECE holds. */
void text_piece_release(struct text_piece *piece);

#endif
