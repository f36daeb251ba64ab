/* What the views of a tally share: the row being built, the buckets, and the groups in order. */
#ifndef ANALYZER_TALLY_ROWS_H
#define ANALYZER_TALLY_ROWS_H

#include "analyzer/tally/tally.h"

/* Release it with SCOPED(row). */
struct row {
	struct table_sink *sink;
	struct tally *const *tallies; /* these three are as for view_write() */
	const char *const *traces;
	size_t tally_count;
	const struct column_groups *groups; /* of a wide table */
	VECTOR(struct column) columns;
	struct cell *all_cells;
	struct cell *cells; /* those after `trace` */
	bool has_trace;
	bool stopped; /* the sink wants no more */
};

void row_scope_end(struct row *row);
void row_add_column(struct row *row, const char *name, enum column_type type, bool bare);
/* start, length and lost */
void row_add_bucket_columns(struct row *row);
void row_add_key_columns(struct row *row, const struct query *query);
/* After the last column: has SEND send the rows of each tally in turn. */
struct error *row_send_tallies(struct row *row,
			       struct error *(*send)(struct row *row,
						     const struct tally *tally)) MUST_CHECK;
/* Sets the bucket's columns, and returns its length. */
int64_t row_set_bucket(struct cell *cells, const struct tally *tally, int64_t bucket, int64_t lost);

static inline void row_set_keys(struct cell *cells, const struct query *query,
				const key_value *keys)
{
	for (size_t i = 0; i < query->key_count; i++)
		key_to_cell(&cells[i], shown_key(query, i), keys[i]);
}

/* False if every value is zero or empty. CELL is NULL where nothing happened. */
bool row_set_values(struct cell *cells, const struct tally *tally, const int64_t *cell,
		    int64_t length);

static inline void row_send(struct row *row)
{
	row->stopped = row->stopped || !row->sink->row(row->sink, row->all_cells);
}

/* The long table by bucket, for a sink that has print(). */
struct error *print_buckets(struct row *row, const struct tally *tally) MUST_CHECK;

struct error *view_wide(struct row *row) MUST_CHECK;
struct error *view_classic(struct row *row) MUST_CHECK;

#endif
