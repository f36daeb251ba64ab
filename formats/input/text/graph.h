/*
 * The drawing that the kernel and trace-cmd make of function_graph records:
 *
 *                   |  outer() {
 *     + 44.208 us   |    leaf();
 *                   |    (a comment that holds any other record)
 *     ! 597.952 us  |  }
 */
#ifndef FORMATS_INPUT_TEXT_GRAPH_H
#define FORMATS_INPUT_TEXT_GRAPH_H

#include "formats/input/text/scan.h"

struct graph_line {
	enum {
		GRAPH_ENTRY,
		GRAPH_LEAF, /* an entry and its exit in one */
		GRAPH_EXIT,
		GRAPH_COMMENT,
		GRAPH_ARROW, /* points out an interrupt, and is no record */
	} shape;
	struct scan text; /* the comment, or the function's name, which an exit may lack */
	int64_t duration; /* -1 if there is none */
	int32_t depth;
};

/* TEXT starts with the duration column. */
bool graph_parse(struct scan text, struct graph_line *ret);

#endif
