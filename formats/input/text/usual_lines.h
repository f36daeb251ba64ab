/*
 * Nearly every line of a long text starts as recent ones did, but for the fraction of its time.
 * Such a line is recognised here by a few whole words, in place of being parsed. The parser says
 * what to remember, and parses all other lines.
 */
#ifndef FORMATS_INPUT_TEXT_USUAL_LINES_H
#define FORMATS_INPUT_TEXT_USUAL_LINES_H

#include "formats/input/text/event_name.h"
#include "formats/input/text/parsed_block.h"

/* The columns up to the decimal point are covered by 32 bytes from each end. */
#define USUAL_COLUMNS_MIN 32
#define USUAL_COLUMNS_MAX 64
#define USUAL_LABEL_MAX 32
/* No word is read past this much of a line. */
#define USUAL_REACH (USUAL_COLUMNS_MAX + 16 + USUAL_LABEL_MAX + 3)
#define WANTED_LINES_MAX 32

struct usual_columns {
	char head[32], tail[32];
	uint32_t point; /* the length of the columns; 0 in a free slot */
	int32_t pid;
	int64_t seconds; /* in ns */
	const char *comm;
	uint16_t cpu;
	uint8_t context;
};

struct usual_label {
	/* With its colon and the blank after that. The mask has zeros for the bytes past those. */
	char text[USUAL_LABEL_MAX], mask[USUAL_LABEL_MAX];
	uint8_t length; /* with the colon; 0 in a free slot */
	uint8_t type; /* the one that it shows the recording to hold, or EVENT_RECORD */
	bool is_wanted; /* If not, such a record only has to be counted. */
	bool may_be_span; /* Its text decides; see looks_like_span(). */
	struct event_name label;
};

/* One thread's working memory for one pass. Starts zeroed. */
struct usual_lines {
	struct usual_columns columns[512];
	struct usual_label labels[256];
	/* By a hash of a label's first word, the longest text among those that start so. */
	uint8_t label_reach[4096];
	size_t point, decimals; /* where the lines have their time; 0 until one is remembered */
	bool seen[TYPES_MAX]; /* the `type` of each line's label; the parser clears it */
};

/* A usual line of which the pass wants something. */
struct wanted_line {
	const char *start, *feed;
	const struct usual_columns *columns;
	const struct usual_label *label;
	int64_t time;
	uint64_t number;
};

/*
 * LINE was parsed as HEAD, with its time where PREFIXES says, and its part NAME as LABEL. Gives the
 * label's slot for the caller to finish, or NULL if such a line cannot be usual.
 */
struct usual_label *usual_lines_remember(struct usual_lines *usual,
					 const struct prefix_parser *prefixes, const char *line,
					 const struct line_prefix *head, struct scan name,
					 const struct event_name *label);

/*
 * Takes lines off TEXT and counts them in PIECE, while they are usual, in order, and of a CPU that
 * has a place there. It only lists the wanted ones, up to WANTED_LINES_MAX, because a processor
 * cannot guess which those are. Returns how many there are. A zero has to come after TEXT.
 */
size_t usual_lines_list(struct usual_lines *usual, struct scan *text, struct text_piece *piece,
			const uint16_t *cpu_places, struct wanted_line *wanted);

/* What follows the label of LINE. */
static inline const char *wanted_line_body(const struct usual_lines *usual,
					   const struct wanted_line *line)
{
	return line->start + usual->point + usual->decimals + strlen(".: ") + line->label->length;
}

#endif
