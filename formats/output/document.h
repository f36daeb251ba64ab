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
	double *weights; /* of means, how much each step counts; else NULL */
};

struct chart {
	char *title;
	char *part; /* NULL, or what tells it from its neighbours of the same title: "CPU 2" */
	enum chart_style style;
	enum quantity quantity;
	VECTOR(struct series) series;
	const char *why_empty; /* not owned; set if it has no series */
	const char *plural; /* not owned; what its series are, as in "tasks" */
	bool is_detail; /* of less interest than the others */
};

/* Steps of equal width that cover a window. The first and the last may reach out of it. */
struct time_axis {
	int64_t start, end;
	int64_t first, step; /* step N starts at first + N * step */
	size_t count;
	int64_t *lost; /* for each step */
	bool is_relative; /* its times count from the start of a recording, not on its clock */
};

struct period {
	int64_t start, end;
};

struct heading {
	char *text; /* without the unit of a time or of its quantity */
	bool has_quantity; /* Its numbers are shown as the charts show that quantity. */
	enum quantity quantity;
};

struct listed_stretch {
	char *caption; /* who and where, in a few words */
	size_t stall; /* its explanation among the document's, counted from 1; or 0 */
};

/* With the columns `start` and `duration` first, each row is a stretch that a reader can go to. */
struct listing {
	char *title;
	struct grid *grid;
	VECTOR(struct heading) headings; /* one for each column */
	bool of_stretches;
	size_t chart; /* of its section: the one that shows these stretches */
	VECTOR(struct listed_stretch) stretches; /* one for each row */
	bool has_causes; /* Those are stalls, and a last column gives their main causes. */
	uint64_t
		lower_bounds; /* a bit for each column whose figures lost events may have lowered */
};

struct section {
	char *name; /* one word, fit to name a sheet */
	char *title;
	struct time_axis axis;
	VECTOR(struct chart) charts;
	VECTOR(struct listing) listings;
	struct notes notes; /* what was folded or widened to fit */
	VECTOR(struct period) marks; /* stretches to shade in its charts */
	const char *marks_name; /* not owned */
};

/* Something that stands out. */
struct highlight {
	char *label, *detail;
	enum quantity quantity;
	int64_t amount;
	bool is_stretch; /* then it lasts `amount` from `start`, and is seen in this chart */
	int64_t start;
	size_t section, chart;
	size_t listing; /* of that section; the stretch is its first row */
	size_t stall; /* as in struct listed_stretch */
	bool is_lower_bound; /* events were lost, so the true amount may be higher */
};

/* What a thread was doing. */
enum thread_state {
	THREAD_RUNNING,
	THREAD_WOKEN,
	THREAD_PREEMPTED,
	THREAD_SLEEPING,
	THREAD_BLOCKED,
	THREAD_STOPPED,
	THREAD_CHANGING, /* many stays that are too short to tell apart */
	THREAD_UNKNOWN,
	THREAD_STATES
};

struct thread_stay {
	struct period period;
	enum thread_state state;
};

struct chain_thread {
	char *name;
	VECTOR(struct thread_stay) stays;
	VECTOR(struct period) on_path; /* when the stall was waiting for this thread */
};

/* The part of a stall that one culprit accounts for. */
struct blame {
	char *text; /* "preempted by hog (212)" */
	char *task; /* NULL, or the culprit's name as the charts have it */
	enum series_kind kind;
	int64_t amount;
	uint32_t colour;
	int64_t misses_led; /* in a sum of missed deadlines: of how many it is the main cause */
};

/* The parts of a bar: the largest culprits, and one for all the rest. */
#define BLAMES_MAX 7

/* Largest first. */
struct blames {
	struct blame at[BLAMES_MAX];
	size_t count;
	int64_t total;
};

/* The spans of one name that lie within a stall, or within another step. */
struct stall_step {
	char *name, *cause; /* the latter as in struct explained_stall */
	unsigned int depth;
	int64_t amount; /* with that of the steps inside it */
	int64_t by_blame[BLAMES_MAX]; /* of its stall */
};

/* The value of one series for just the time of a stall, which is often far less than a step. */
struct stall_figure {
	size_t section, chart, series;
	double value;
};

#define NOTHING_STANDS_OUT \
	"No stall stands out: no deadline was missed, and none is far longer than usual."
#define CAUSE_HEADING "Main cause"

/* A stretch, and why it took so long. */
struct explained_stall {
	char *sentence;
	char *cause; /* "80% preempted by hog (212)" */
	struct blames blames; /* They add up to the stall. */
	VECTOR(struct chain_thread) threads; /* the stalled one first */
	VECTOR(struct stall_figure) figures;
};

/* One of the few stalls that a report opens with. */
struct finding {
	struct highlight stretch;
	const char *note; /* NULL, or what is left out; not owned */
	char *command; /* for a shell: it exports this stall */
	VECTOR(struct stall_step)
	steps; /* each followed by those inside it, in the order of time */
};

struct missed_deadlines {
	VECTOR(struct late_thread {
		char *sentence;
		struct blames blames; /* of all its misses; none if each miss has a row */
	})
	threads;
	struct listing listing; /* It has no grid if there are none. */
	size_t section; /* that shows them */
	char *note;
};

struct fact {
	char *label, *text;
};

/* A cell is text, or else a number; NAN leaves it empty. */
struct data_cell {
	char *text;
	double number;
};

/* Rows to sort and filter. The first has the headings. */
struct data_table {
	const char *name; /* not owned; one word, fit to name a sheet */
	size_t column_count;
	VECTOR(struct data_cell) cells;
};

struct document {
	char *title;
	char *health;
	bool healthy;
	VECTOR(struct fact) facts;
	struct notes warnings;
	VECTOR(struct explained_stall) stalls;
	VECTOR(struct finding) findings;
	struct missed_deadlines misses;
	VECTOR(struct highlight) highlights;
	VECTOR(struct section) sections;
	VECTOR(struct fact) absent; /* a section that is not there, and how to get it */
	/* Of a comparison or a history: a verdict and a sentence; a word and its meaning. */
	VECTOR(struct fact) conclusions, glossary;
	VECTOR(struct fact) why; /* A sentence has no label, and a part of it has its figures. */
	VECTOR(struct data_table) tables;
};

/* How much of a chart a writer can show. */
struct document_limits {
	size_t steps, series, levels, parts;
	bool zooms_to_stalls; /* so it needs their threads and their figures */
};

void chart_drop_series(struct chart *chart);
void chart_release(struct chart *chart);
void highlight_release(struct highlight *highlight);
void listing_release(struct listing *listing);
void document_destroy(struct document *document);
DEFINE_SCOPED(document)

/* Colours every series and blame. A name has one colour, which no other of its kind has. */
void document_colour(struct document *document);

/* The same for a bar on a page that has no charts of tasks. */
void blames_colour(struct blames *blames);

struct state_look {
	const char *name;
	uint32_t colour;
};

extern const struct state_look state_looks[THREAD_STATES];

/* STALL is counted from 1, and is not 0. */
static inline struct explained_stall *document_stall(const struct document *document, size_t stall)
{
	return &document->stalls.at[stall - 1];
}

/* For the last column of a listing that has causes. A stall of no length has none. */
static inline const char *listed_cause(const struct document *document,
				       const struct listing *listing, size_t row)
{
	size_t stall = listing->stretches.at[row].stall;

	return stall ? document_stall(document, stall)->cause : "";
}

/* For people, with its unit: "12.50 ms". */
struct short_text amount_text(int64_t amount, enum quantity quantity);

/* ", the main cause of 3 misses", or "" if BLAME led none. For the caller to free. */
char *blame_note(const struct blame *blame);

/* With commas between the thousands: "12,345". */
struct short_text count_text(uint64_t count);

/* Whether it has a value in STEP, and none in the steps on either side. */
bool series_value_is_alone(const struct series *series, size_t step, size_t steps);

/* The part of step INDEX that lies in the window. */
int64_t time_axis_length(const struct time_axis *axis, size_t index);

#endif
