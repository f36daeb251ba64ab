/* A comparison or a history in each of its formats. */
#ifndef ANALYZER_GATE_SHOW_H
#define ANALYZER_GATE_SHOW_H

#include "analyzer/gate/comparison.h"
#include "util/output.h"

struct history;

struct showing {
	const struct comparison *comparison;
	struct output *output;
	bool noise; /* list the rows that noise could explain too */
	bool unchanged; /* list those, and the unchanged ones */
	const struct history *history; /* in place of the comparison */
	const struct settings *settings; /* that its traces were read with */
	/* Of either. */
	enum outcome outcome;
	const struct notes *reasons, *warnings;
	struct run_groups runs;
	char *window; /* raw; see runs_describe_window() */
};

/* These take what is judged already. The caller fills in the output and the options. */
struct showing showing_of_comparison(const struct comparison *comparison);
struct showing showing_of_history(const struct history *history);

static inline void showing_scope_end(struct showing *showing)
{
	free(showing->window);
}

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

/* These write VALUE in the unit of the metrics file. NO_VALUE is an empty cell, or null. */
typedef void put_value_fn(struct output *output, int64_t value, enum dimension dimension);
put_value_fn put_csv_value, put_json_value;
/* Opens a JSON object with the outcome, and all that is said about the runs. */
void put_json_head(const struct showing *showing);
/* The window and the warnings, as the last rows of a CSV that has COLUMNS. */
void put_csv_notes(const struct showing *showing, size_t columns);
/* Raw text as a CSV cell. With GUARD, a spreadsheet also leaves "007" or "1-2" as they are. */
void put_csv_name(struct output *output, const char *name, bool guard);

#endif
