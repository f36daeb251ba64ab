/* A comparison in each of its formats. */
#ifndef ANALYZER_GATE_SHOW_H
#define ANALYZER_GATE_SHOW_H

#include "analyzer/gate/comparison.h"
#include "util/output.h"

struct showing {
	const struct comparison *comparison;
	struct output *output;
	bool unchanged; /* the formats for people list the unchanged rows too */
};

/* For people. */
void show_table(const struct showing *showing);
void show_markdown(const struct showing *showing);
/* For programs: these have every row. */
void show_csv(const struct showing *showing);
void show_json(const struct showing *showing);
/* A test case for each row that can fail the gate, and for each reason why it cannot decide. */
void show_junit(const struct showing *showing);

/* Raw text as a CSV cell. With GUARD, a spreadsheet also leaves "007" or "1-2" as they are. */
void put_csv_name(struct output *output, const char *name, bool guard);

#endif
