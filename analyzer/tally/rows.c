#include "analyzer/tally/rows.h"

void row_scope_end(struct row *row)
{
	free(row->columns.at);
	free(row->all_cells);
}

void row_add_column(struct row *row, const char *name, enum column_type type, bool bare)
{
	*VECTOR_PUSH(&row->columns) = (struct column){ name, type, bare };
}

void row_add_bucket_columns(struct row *row)
{
	row_add_column(row, "start", COLUMN_INSTANT, false);
	row_add_column(row, "length", COLUMN_DURATION, false);
	row_add_column(row, "lost", COLUMN_DURATION, false);
}

void row_add_key_columns(struct row *row, const struct query *query)
{
	for (size_t i = 0; i < query->key_count; i++) {
		const struct key *key = shown_key(query, i);

		*VECTOR_PUSH(&row->columns) = (struct column){
			key->name,
			key->type != KEY_NUMBER || key->label ? COLUMN_TEXT : COLUMN_ID,
			.is_key = true,
			.has_frames = key->has_frames,
		};
	}
}

struct error *row_send_tallies(struct row *row,
			       struct error *(*send)(struct row *row, const struct tally *tally))
{
	row->all_cells = xcalloc(row->columns.count, sizeof(struct cell));
	row->cells = row->all_cells + row->has_trace;
	if (row->sink->begin)
		row->sink->begin(row->sink, row->columns.at, row->columns.count);
	for (size_t i = 0; i < row->tally_count; i++) {
		if (row->has_trace)
			row->all_cells[0] = cell_text(row->traces[i]);
		TRY(send(row, row->tallies[i]));
	}
	return NULL;
}

int64_t row_set_bucket(struct cell *cells, const struct tally *tally, int64_t bucket, int64_t lost)
{
	const struct window *window = &tally->window;
	int64_t start = tally->interval ? tally_bucket_start(tally, bucket) : window->start;
	int64_t end = tally->interval ? MIN(start + tally->interval, window->end) : window->end;

	cells[0] = cell_number(start - tally->zero);
	cells[1] = cell_number(end - MAX(start, window->start));
	cells[2] = cell_number(lost);
	return cells[1].number;
}

bool row_set_values(struct cell *cells, const struct tally *tally, const int64_t *cell,
		    int64_t length)
{
	const struct query *query = tally->query;
	bool any = false;

	for (size_t i = 0, count = query->value_count; i < count; i++) {
		struct stored_value stored = tally->layout.stored[i];

		if (tally->unavailable && tally->unavailable >> query->values[i].measure & 1)
			cell_set_number(&cells[i], NO_NUMBER);
		else if (stored.word)
			any |= cell_set_number(&cells[i], cell_stored_value(cell, stored));
		else
			any |= cell_set_derived(&cells[i], cell, &tally->layout, &query->values[i],
						length);
	}
	return any;
}
