#include "formats/input/text/usual_lines.h"

/* The slot of TABLE that the top bits of HASH pick. */
#define SLOT(table, hash) (&(table)[(hash) / (UINT64_MAX / COUNT_OF(table) + 1)])

/* The thread, the CPU and the seconds lie in these words, whichever columns there are. */
SCAN_INLINE struct usual_columns *columns_slot(struct usual_lines *usual, const char *line,
					       size_t point)
{
	const char *end = line + point;
	uint64_t hash = (lanes_at(line + 16) * 9 ^ lanes_at(end - 24)) * 0x6a09e667f3bcc909 +
			(lanes_at(end - 16) * 9 ^ lanes_at(end - 8));

	return SLOT(usual->columns, (hash ^ hash >> 32) * 0x9e3779b97f4a7c15);
}

SCAN_INLINE sixteen_bytes columns_difference(const struct usual_columns *slot, const char *line,
					     size_t point)
{
	return (SIXTEEN_AT(line) ^ SIXTEEN_AT(slot->head)) |
	       (SIXTEEN_AT(line + 16) ^ SIXTEEN_AT(slot->head + 16)) |
	       (SIXTEEN_AT(line + point - 32) ^ SIXTEEN_AT(slot->tail)) |
	       (SIXTEEN_AT(line + point - 16) ^ SIXTEEN_AT(slot->tail + 16));
}

/* USUAL_LABEL_MAX bytes, of which the first LENGTH are all ones. */
static inline const uint8_t *mask_of(size_t length)
{
	static const uint8_t masks[2 * USUAL_LABEL_MAX] = { [0 ... USUAL_LABEL_MAX - 1] = 0xff };

	return masks + USUAL_LABEL_MAX - length;
}

SCAN_INLINE uint8_t *reach_of(struct usual_lines *usual, const char *text)
{
	return SLOT(usual->label_reach, lanes_at(text) * 0x9e3779b97f4a7c15);
}

/*
 * Finding a label's end would take longer than all the rest. So the hash covers enough to tell it
 * from those that start alike, and may take in the start of its first field.
 */
SCAN_INLINE struct usual_label *label_slot(struct usual_lines *usual, const char *text)
{
	const uint8_t *mask = mask_of(*reach_of(usual, text));
	two_words sum = (two_words)(SIXTEEN_AT(text) & SIXTEEN_AT(mask)) +
			(two_words)(SIXTEEN_AT(text + 16) & SIXTEEN_AT(mask + 16));

	return SLOT(usual->labels, (sum[0] * 9 ^ sum[1]) * 0x9e3779b97f4a7c15);
}

SCAN_INLINE sixteen_bytes label_difference(const struct usual_label *slot, const char *text)
{
	return ((SIXTEEN_AT(text) ^ SIXTEEN_AT(slot->text)) & SIXTEEN_AT(slot->mask)) |
	       ((SIXTEEN_AT(text + 16) ^ SIXTEEN_AT(slot->text + 16)) &
		SIXTEEN_AT(slot->mask + 16));
}

/* Reads ".FRACTION: " at POINT, where that has 6 or 9 DECIMALS. False if it is not there. */
SCAN_INLINE bool read_fraction(const char *point, size_t decimals, uint32_t *ret)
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

/* The tools print microseconds or nanoseconds. */
static bool has_usual_columns(const struct prefix_parser *prefixes, const char *line,
			      const struct line_prefix *head, const char *end)
{
	return head->layout == LAYOUT_FTRACE && !head->is_crowded && head->cpu < CPUS_MAX &&
	       prefixes->point >= USUAL_COLUMNS_MIN && prefixes->point <= USUAL_COLUMNS_MAX &&
	       (prefixes->decimals == 6 || prefixes->decimals == 9) &&
	       end == line + prefixes->point + prefixes->decimals + strlen(".: ");
}

struct usual_label *usual_lines_remember(struct usual_lines *usual,
					 const struct prefix_parser *prefixes, const char *line,
					 const struct line_prefix *head, struct scan name,
					 const struct event_name *label)
{
	size_t point = prefixes->point, length = scan_left(&name);
	uint32_t fraction;

	if (!has_usual_columns(prefixes, line, head, name.at) || !label->is_by_name_alone ||
	    !read_fraction(line + point, prefixes->decimals, &fraction) ||
	    length >= USUAL_LABEL_MAX || memchr(name.at, ':', length) != name.end - 1 ||
	    *name.end != ' ')
		return NULL;

	uint8_t *reach = reach_of(usual, name.at);

	*reach = MAX(*reach, length);

	struct usual_columns *columns = columns_slot(usual, line, point);
	struct usual_label *slot = label_slot(usual, name.at);

	usual->point = point;
	usual->decimals = prefixes->decimals;
	*columns = (struct usual_columns){ .point = point,
					   .pid = head->pid,
					   .seconds = head->time - head->time % NS_PER_S,
					   .comm = head->comm,
					   .cpu = head->cpu,
					   .context = head->context };
	memcpy(columns->head, line, sizeof(columns->head));
	memcpy(columns->tail, line + point - sizeof(columns->tail), sizeof(columns->tail));
	memcpy(slot->text, name.at, sizeof(slot->text));
	memcpy(slot->mask, mask_of(length + 1), sizeof(slot->mask));
	slot->length = length;
	slot->label = *label;
	return slot;
}

SCAN_INLINE size_t list_lines(struct usual_lines *usual, struct scan *text,
			      struct text_piece *piece, const uint16_t *cpu_places,
			      struct wanted_line *wanted, size_t decimals)
{
	const size_t point = usual->point;
	const char *line = text->at, *end = text->end;
	struct wanted_line *next = wanted;

	while (end - line >= USUAL_REACH && next < wanted + WANTED_LINES_MAX) {
		const char *name = line + point + decimals + strlen(".: ");
		const struct usual_columns *columns = columns_slot(usual, line, point);
		const struct usual_label *label = label_slot(usual, name);
		/* It stops at a zero too, so a line with a hole is not usual. */
		const char *feed = strchrnul(name, '\n');
		sixteen_bytes difference =
			columns_difference(columns, line, point) | label_difference(label, name);
		uint32_t fraction;

		if (!SIXTEEN_ARE_ZERO(difference) || columns->point != point || !label->length ||
		    feed >= end || !*feed || !read_fraction(line + point, decimals, &fraction))
			break;

		int64_t time = columns->seconds + fraction * (decimals == 6 ? NS_PER_US : 1);
		size_t place = cpu_places[columns->cpu];

		if (time < piece->latest || !place)
			break;

		struct piece_cpu *cpu = &piece->cpus.at[place - 1];
		const char *body = name + label->length;
		uint64_t number = ++piece->lines;

		piece->latest_line = time > piece->latest ? number : piece->latest_line;
		cpu->last = piece->latest = time;
		cpu->records++;
		usual->seen[label->type] = true;
		*next = (struct wanted_line){ line, feed, columns, label, time, number };
		next += label->is_wanted |
			(label->may_be_span & ((body[1] == 'E') | (body[2] == '|')));
		line = feed + 1;
	}
	text->at = line;
	return next - wanted;
}

size_t usual_lines_list(struct usual_lines *usual, struct scan *text, struct text_piece *piece,
			const uint16_t *cpu_places, struct wanted_line *wanted)
{
	return usual->decimals == 6 ? list_lines(usual, text, piece, cpu_places, wanted, 6)
				    : list_lines(usual, text, piece, cpu_places, wanted, 9);
}
