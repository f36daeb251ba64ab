/*
 * Nearly every line of a long text starts as recent ones did, but for the fraction of its time.
 * Such a line is recognised here by a few whole words, in place of being parsed. The parser says
 * what to remember, and parses all other lines.
 */
#ifndef FORMATS_INPUT_TEXT_USUAL_LINES_H
#define FORMATS_INPUT_TEXT_USUAL_LINES_H

#include "formats/input/text/event_name.h"

/* The columns up to the decimal point are covered by 32 bytes from each end. */
#define USUAL_COLUMNS_MIN 32
#define USUAL_COLUMNS_MAX 64
#define USUAL_LABEL_MAX 32
/* No word is read past this much of a line. */
#define USUAL_REACH (USUAL_COLUMNS_MAX + 16 + USUAL_LABEL_MAX + 3)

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
	char text[USUAL_LABEL_MAX]; /* with its colon, and zeros after that */
	uint16_t type; /* the one that it shows the recording to hold, or EVENT_RECORD */
	bool is_wanted; /* If not, such a record only has to be counted. */
	bool may_be_span; /* Its text decides; see looks_like_span(). */
	struct event_name label;
};

/* One thread's working memory for one pass. Starts zeroed. */
struct usual_lines {
	size_t point, decimals; /* where the lines have their time; 0 until one is remembered */
	struct usual_columns columns[512];
	struct usual_label labels[256];
};

/* The thread, the CPU and the seconds lie in these words, whichever columns there are. */
SCAN_INLINE struct usual_columns *usual_columns_slot(struct usual_lines *usual, const char *line,
						     size_t point)
{
	const char *end = line + point;
	uint64_t hash = (lanes_at(line + 16) * 33 ^ lanes_at(end - 24)) * 0x6a09e667f3bcc909 +
			(lanes_at(end - 16) * 33 ^ lanes_at(end - 8));

	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
	return &usual->columns[hash / (UINT64_MAX / COUNT_OF(usual->columns) + 1)];
}

/* NULL unless LINE has columns that are remembered. */
SCAN_INLINE const struct usual_columns *usual_columns_find(struct usual_lines *usual,
							   const char *line, size_t point)
{
	const struct usual_columns *slot = usual_columns_slot(usual, line, point);
	sixteen_bytes difference = (SIXTEEN_AT(line) ^ SIXTEEN_AT(slot->head)) |
				   (SIXTEEN_AT(line + 16) ^ SIXTEEN_AT(slot->head + 16)) |
				   (SIXTEEN_AT(line + point - 32) ^ SIXTEEN_AT(slot->tail)) |
				   (SIXTEEN_AT(line + point - 16) ^ SIXTEEN_AT(slot->tail + 16));

	return SIXTEEN_ARE_ZERO(difference) && slot->point == point ? slot : NULL;
}

/* Reads ".FRACTION: " at POINT, where that has from 6 to 9 DECIMALS. False if it is not there. */
SCAN_INLINE bool usual_fraction(const char *point, size_t decimals, uint32_t *ret)
{
	uint64_t word = lanes_at(point + 1);
	size_t count = MIN(decimals, 8);

	if (*point != '.' || lanes_not_digits(word) << 8 * (8 - count) ||
	    load_u16(point + 1 + decimals, false) != (':' | ' ' << 8))
		return false;
	*ret = lanes_number(word, count);
	if (decimals == count)
		return true;
	*ret = *ret * 10 + (point[decimals] - '0');
	return is_digit(point[decimals]);
}

/* A text up to its first colon, with zeros after that. */
struct label_key {
	sixteen_bytes halves[2];
	size_t length; /* with the colon; if there is none, it has all bytes */
};

SCAN_INLINE void label_key_init(struct label_key *key, const char *text)
{
	static const uint8_t masks[2 * USUAL_LABEL_MAX] = { [0 ... USUAL_LABEL_MAX - 1] = 0xff };

	key->length = __builtin_ctz(sixteen_find(text, ':') | sixteen_find(text + 16, ':') << 16 |
				    1U << 31) +
		      1;
	key->halves[0] = SIXTEEN_AT(text) & SIXTEEN_AT(masks + USUAL_LABEL_MAX - key->length);
	key->halves[1] =
		SIXTEEN_AT(text + 16) & SIXTEEN_AT(masks + USUAL_LABEL_MAX + 16 - key->length);
}

SCAN_INLINE struct usual_label *usual_label_slot(struct usual_lines *usual,
						 const struct label_key *key)
{
	two_words sum = (two_words)key->halves[0] + (two_words)key->halves[1];
	uint64_t hash = (sum[0] * 33 ^ sum[1]) * 0x9e3779b97f4a7c15;

	return &usual->labels[hash / (UINT64_MAX / COUNT_OF(usual->labels) + 1)];
}

/* Moves *TEXT past a label that is remembered, or gives NULL. */
SCAN_INLINE const struct usual_label *usual_label_find(struct usual_lines *usual, const char **text)
{
	struct label_key key;

	label_key_init(&key, *text);

	const struct usual_label *slot = usual_label_slot(usual, &key);
	sixteen_bytes difference = (key.halves[0] ^ SIXTEEN_AT(slot->text)) |
				   (key.halves[1] ^ SIXTEEN_AT(slot->text + 16));

	*text += key.length;
	return SIXTEEN_ARE_ZERO(difference) && **text == ' ' ? slot : NULL;
}

/*
 * LINE was parsed as HEAD, with its time where PREFIXES says, and its part NAME as LABEL. Gives the
 * label's slot for the caller to finish, or NULL if such a line cannot be usual.
 */
struct usual_label *usual_lines_remember(struct usual_lines *usual,
					 const struct prefix_parser *prefixes, const char *line,
					 const struct line_prefix *head, struct scan name,
					 const struct event_name *label);

#endif
