/* The value of one key, as a number or as a cell. */
#ifndef ANALYZER_TALLY_KEY_CELL_H
#define ANALYZER_TALLY_KEY_CELL_H

#include "analyzer/declare/keys.h"
#include "formats/output/table.h"
#include "util/number.h"

/* False if VALUE is text or unknown. */
static inline bool key_number(const struct key *key, key_value value, struct int128 *ret)
{
	if (key->type == KEY_FIELD)
		return value_number(value, ret);
	*ret = (struct int128){ value };
	return key->type == KEY_NUMBER && value != KEY_UNKNOWN;
}

/* Writes a VALUE that is a number, and a NUL, into NUMBER_ROOM + 1 bytes. */
static inline void key_put_digits(char *to, const struct key *key, key_value value)
{
	struct int128 number;

	key_number(key, value, &number);
	*to = '-';
	*number_put(to + (number.high < 0), int128_magnitude(number).low) = '\0';
}

/* In place, because copying a cell that was just put together stalls the processor. */
static inline void key_to_cell(struct cell *cell, const struct key *key, key_value value)
{
	bool is_known = value != KEY_UNKNOWN;
	struct int128 number;

	if (key->type == KEY_FIELD) {
		*cell = value_number(value, &number) ? cell_integer(number)
						     : cell_text(value_text(value));
		return;
	}
	cell->is_negative = cell->is_unsigned = false;
	if (key->type == KEY_TEXT)
		cell->text = is_known ? (const char *)(uintptr_t)value : NULL;
	else
		cell->text = key->label && is_known ? key->label(value) : NULL;
	cell->is_number = is_known && !cell->text;
	cell->number = cell->is_number ? (int64_t)value : 0;
}

static inline struct cell key_cell(const struct key *key, key_value value)
{
	struct cell cell;

	key_to_cell(&cell, key, value);
	return cell;
}

#endif
