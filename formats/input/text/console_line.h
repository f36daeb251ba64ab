/* Tells what one line of a console's log is: a record, a piece of one, or other output. */
#ifndef FORMATS_INPUT_TEXT_CONSOLE_LINE_H
#define FORMATS_INPUT_TEXT_CONSOLE_LINE_H

#include "formats/input/text/line_prefix.h"
#include "formats/input/text/sniffed.h"

struct console_line {
	enum {
		LINE_RECORD, /* it starts with a record's columns */
		LINE_BLANK,
		LINE_EXPECTED, /* a header, a stack frame or a mark of loss */
		LINE_MESSAGE, /* other output that has the kernel's time before it */
		LINE_STRAY,
	} kind;
	struct scan whole; /* without its line end, but with any blanks before that */
	struct scan text; /* the same without its stamps */
	struct line_prefix prefix; /* of a record */
	struct scan body; /* what follows the columns of a record */
};

struct console_line console_line_classify(struct prefix_parser *prefixes,
					  const struct sniffed *sniffed, struct scan line);

/* Whether TEXT has a task and a CPU as a record has them. */
bool console_line_find_cpu(struct scan text, uint64_t *ret);
/* Whether TEXT, which is no record, looks like what is left of one. */
bool console_line_is_remnant(struct scan text);
/* Whether TEXT is a log's own word that it has dropped lines. */
bool console_line_tells_of_drop(struct scan text);

#endif
