/* A comparison or a history in each of its formats. */
#ifndef ANALYZER_GATE_SHOW_H
#define ANALYZER_GATE_SHOW_H

#include "analyzer/gate/comparison.h"
#include "analyzer/gate/why.h"

struct history;

/* All that a row of a comparison or of a history can show. Each format has a choice of columns. */
enum shown_field {
	/* Words of our own, which are safe in any markup. */
	SHOWN_VERDICT,
	SHOWN_METRIC,
	SHOWN_UNIT,
	SHOWN_KIND,
	/* Raw names, from a trace or from the user. */
	SHOWN_SUBJECT,
	SHOWN_BUILD,
	SHOWN_UNTIL,
	SHOWN_RULE,
	/* Numbers in the steps of the metric. */
	SHOWN_BEFORE,
	SHOWN_AFTER,
	SHOWN_CHANGE,
	SHOWN_UNCERTAINTY,
	/* Shares. */
	SHOWN_CHANGE_PCT,
	SHOWN_CHANCE_PCT,
	SHOWN_FIELDS
};

static inline bool shown_is_number(enum shown_field field)
{
	return field >= SHOWN_BEFORE;
}

struct shown_columns {
	struct shown_column {
		const char *heading; /* NULL ends the list */
		enum shown_field field;
	} at[SHOWN_FIELDS + 1];
};

/* The columns with these HEADINGS, as in "metric,subject,base,new". */
struct shown_columns shown_columns(const char *headings);

struct shown_row {
	const struct gate_metric *metric;
	enum verdict verdict;
	bool fails;
	const char *texts[SHOWN_FIELDS]; /* or NULL */
	int64_t numbers[SHOWN_FIELDS]; /* or NO_VALUE */
};

static inline enum dimension shown_dimension(const struct shown_row *row, enum shown_field field)
{
	return field >= SHOWN_CHANGE_PCT ? DIMENSION_SHARE : row->metric->dimension;
}

struct showing {
	const struct comparison *comparison;
	struct output *output;
	bool noise; /* list the rows that noise could explain too */
	bool unchanged; /* list those, and the unchanged ones */
	const struct history *history; /* in place of the comparison */
	const struct settings *settings; /* that its traces were read with */
	/* Of either. */
	const char *title;
	enum outcome outcome;
	struct summary summary;
	const struct notes *reasons, *warnings;
	struct run_groups runs;
	char *window; /* raw; see runs_describe_window() */
	size_t row_count;
	struct why why; /* may be empty */
};

/* These take what is judged already. The caller fills in the output and the options. */
struct showing showing_of_comparison(const struct comparison *comparison);
struct showing showing_of_history(const struct history *history);
void showing_scope_end(struct showing *showing);
struct shown_row showing_row(const struct showing *showing, size_t index);

/* For people. */
void show_table(const struct showing *showing);
void show_markdown(const struct showing *showing);
/* For programs: these have every row. */
void show_csv(const struct showing *showing);
void show_json(const struct showing *showing);
/* A test case for each row that can fail the gate, and for each reason why it cannot decide. */
void show_junit(const struct showing *showing);

/* The same for a history. Even those for programs have the unchanged rows only on request. */
void show_history_table(const struct showing *showing);
void show_history_markdown(const struct showing *showing);
void show_history_csv(const struct showing *showing);
void show_history_json(const struct showing *showing);
void show_history_junit(const struct showing *showing);

#endif
