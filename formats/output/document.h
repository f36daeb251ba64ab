/*
 * A report as the workbook and the page take it: findings, charts and short lists. It knows nothing
 * of traces. A document owns all that it points to, and its text is raw: writers escape it.
 */
#ifndef FORMATS_OUTPUT_DOCUMENT_H
#define FORMATS_OUTPUT_DOCUMENT_H

#include "formats/output/chart_style.h"
#include "formats/output/grid.h"
#include "util/number.h"

enum series_kind {
	SERIES_NAMED,
	SERIES_OTHER, /* all that were too small to be shown by name */
	SERIES_UNKNOWN,
};

struct series {
	char *name;
	enum series_kind kind;
	double level; /* among shares: its place from the lowest, 0, to the highest, 1 */
	uint32_t colour; /* 0xRRGGBB; see document_colour() */
	double *values; /* one for each step; NAN where there is none */
	double whole; /* the same over the whole window */
};

struct chart {
	char *title;
	char *part; /* NULL, or what tells it from its neighbours of the same title: "CPU 2" */
	enum chart_style style;
	enum quantity quantity;
	VECTOR(struct series) series;
	const char *why_empty; /* not owned; set if it has no series */
};

/* Steps of equal width that cover a window. The first and the last may reach out of it. */
struct timeline {
	int64_t start, end;
	int64_t first, step; /* step N starts at first + N * step */
	size_t count;
	int64_t *lost; /* for each step */
};

/* With the columns `start` and `duration` first, each row is a stretch that a reader can go to. */
struct listing {
	char *title;
	struct grid *grid;
	bool of_stretches;
	size_t chart; /* of its section: the one that shows these stretches */
};

struct section {
	char *name; /* one word, fit to name a sheet */
	char *title;
	struct timeline timeline;
	VECTOR(struct chart) charts;
	VECTOR(struct listing) listings;
	struct notes notes; /* what was folded or widened to fit */
};

/* Something that stands out. */
struct highlight {
	char *label, *detail;
	enum quantity quantity;
	int64_t amount;
	bool is_stretch; /* then it lasts `amount` from `start`, and is seen in this chart */
	int64_t start;
	size_t section, chart;
};

struct fact {
	char *label, *text;
};

struct document {
	char *title;
	char *health;
	bool healthy;
	VECTOR(struct fact) facts;
	struct notes warnings;
	VECTOR(struct highlight) highlights;
	VECTOR(struct section) sections;
	VECTOR(struct fact) absent; /* a section that is not there, and how to get it */
};

/* How much of a chart a writer can show. */
struct document_limits {
	size_t steps, series, levels, parts;
};

void document_destroy(struct document *document);
DEFINE_SCOPED(document)

/* Colours every series. As far as it can, a name keeps its colour from one chart to the next. */
void document_colour(struct document *document);

/* With commas between the thousands: "12,345". */
struct short_text count_text(uint64_t count);

/* The part of step INDEX that lies in the window. */
int64_t timeline_length(const struct timeline *timeline, size_t index);

#endif
