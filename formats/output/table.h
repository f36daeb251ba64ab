/* A table as every writer takes it: its columns once, then its rows one at a time. */
#ifndef FORMATS_OUTPUT_TABLE_H
#define FORMATS_OUTPUT_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/int128.h"
#include "util/text.h"

enum column_type {
	COLUMN_TEXT, /* a key with names, and perhaps numbers among them */
	COLUMN_ID, /* a key with unsigned numbers */
	COLUMN_COUNT,
	COLUMN_BAR, /* a count that the aligned format also draws */
	COLUMN_DECIMAL, /* in thousandths */
	COLUMN_PERCENT, /* in thousandths of a percent */
	COLUMN_DURATION, /* in ns; the writer adds its unit to the name */
	COLUMN_INSTANT, /* the same, for a time on the clock */
};

static inline bool column_is_time(enum column_type type)
{
	return type == COLUMN_DURATION || type == COLUMN_INSTANT;
}

struct column {
	const char *name; /* raw, like the text of a cell: writers escape it */
	enum column_type type;
	bool bare; /* a time whose name gets no unit */
	bool is_key; /* It tells rows apart, where the other columns measure them. */
	bool has_frames; /* Its text is a stack, with semicolons between the frames. */
	/* If not 0, the aligned format pads cells to this width at most. */
	uint8_t aligned_max;
};

/* Zeroed, a cell is empty. */
struct cell {
	const char *text; /* raw; if not NULL, the cell is text */
	int64_t number;
	bool is_number;
	bool is_negative; /* The number is below 0, in a key whose numbers are otherwise unsigned.
			   */
	bool is_unsigned; /* The number is 2^63 or more, in a column that may also have negative
			     ones. */
};

static inline struct cell cell_number(int64_t number)
{
	return (struct cell){ .number = number, .is_number = true };
}

/* NUMBER fits in 64 bits. */
static inline struct cell cell_integer(struct int128 number)
{
	return (struct cell){ .number = (int64_t)number.low,
			      .is_number = true,
			      .is_negative = number.high < 0,
			      .is_unsigned = !number.high && number.low >> 63 };
}

/* The type to print the number of CELL as, in a column of TYPE. */
static inline enum column_type cell_type(const struct cell *cell, enum column_type type)
{
	return cell->is_unsigned ? COLUMN_ID : type;
}

static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .text = text };
}

static inline bool cell_is_empty(const struct cell *cell)
{
	return !cell->text && !cell->is_number;
}

/* Empty first, then numbers by value, then text by bytes. */
int cell_compare(const struct cell *a, const struct cell *b, enum column_type type);

/* A sink copies what it keeps. Each kind embeds this as its first member. */
struct table_sink {
	/* Only the first call counts, so that the tables of several traces can follow one another.
	 */
	void (*begin)(struct table_sink *sink, const struct column *columns, size_t count);
	/* False if no more rows are of use, as after a failed write. */
	bool (*row)(struct table_sink *sink, const struct cell *cells);
	/* After the last row. */
	void (*end)(struct table_sink *sink);
	void (*destroy)(struct table_sink *sink);

	/*
	 * These two may be NULL. They are for formats in which a row is the text of its cells, one
	 * after another. print() appends that of COUNT cells from column FIRST on, and any thread
	 * may call it. write() takes whole rows of such text, and is otherwise like row().
	 */
	void (*print)(const struct table_sink *sink, struct text *to, size_t first,
		      const struct cell *cells, size_t count);
	bool (*write)(struct table_sink *sink, const char *rows, size_t size);
};

static inline void table_sink_destroy(struct table_sink *sink)
{
	sink->destroy(sink);
}

DEFINE_SCOPED(table_sink)

#endif
