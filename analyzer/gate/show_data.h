/* The formats for programs. Numbers are exact, in the unit of the metrics file. */
#ifndef ANALYZER_GATE_SHOW_DATA_H
#define ANALYZER_GATE_SHOW_DATA_H

#include "analyzer/gate/show.h"

/* The first COUNT rows. WITH_NOTES, further rows have the window, the warnings and the reasons. */
void put_csv(const struct showing *showing, const struct shown_column *columns, size_t count,
	     bool with_notes);

/* Opens a JSON object with the outcome, and all that is said about the runs. */
void put_json_head(const struct showing *showing);
/* Ends it with the first COUNT rows. PUT_REST adds the members that are no columns to each. */
void put_json_rows(const struct showing *showing, const struct shown_column *columns, size_t count,
		   void (*put_rest)(const struct showing *showing, size_t index));
void put_json_values(struct output *output, const int64_t *values, size_t count,
		     enum dimension dimension);

struct junit_cases {
	struct junit_case {
		const char *metric, *subject; /* raw, like the finding */
		char *finding;
		bool fails, is_skipped;
	} * at;
	size_t count, capacity;
};

/* Frees CASES. Each reason why the gate cannot decide is a further case, with an error. */
void junit_write(const struct showing *showing, struct junit_cases *cases);

#endif
