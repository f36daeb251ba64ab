/* Keys as they are shown, and ordered. */
#ifndef ANALYZER_TALLY_KEYS_H
#define ANALYZER_TALLY_KEYS_H

#include "analyzer/tally/query.h"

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
	cell->is_unsigned = false;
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

/* The key in the query's column INDEX. */
static inline const struct key *shown_key(const struct query *query, size_t index)
{
	return &query->analysis->keys[query->keys[index]];
}

/* Picks the query's key columns out of all of an analysis's keys. */
static inline void keys_pick(const struct query *query, const key_value *all, key_value *shown)
{
	for (size_t i = 0; i < query->key_count; i++)
		shown[i] = all[query->keys[i]];
}

static inline int key_compare(const struct key *key, key_value a, key_value b)
{
	struct cell left = key_cell(key, a), right = key_cell(key, b);

	return a == b ? 0
		      : cell_compare(&left, &right,
				     key->type == KEY_FIELD ? COLUMN_TEXT : COLUMN_ID);
}

/* A and B hold the query's key columns. */
static inline int keys_compare(const struct query *query, const key_value *a, const key_value *b)
{
	int order = 0;

	for (size_t i = 0; i < query->key_count && !order; i++)
		order = key_compare(shown_key(query, i), a[i], b[i]);
	return order;
}

#endif
