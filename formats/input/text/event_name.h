/* What follows a line's columns and tells which event it is. */
#ifndef FORMATS_INPUT_TEXT_EVENT_NAME_H
#define FORMATS_INPUT_TEXT_EVENT_NAME_H

#include "formats/events/tracepoint.h"
#include "formats/input/text/line_prefix.h"
#include "formats/input/text/tracer_lines.h"

struct event_name {
	const char *name; /* as the binary formats name the event */
	struct type_set types; /* the listed tracepoints of that name */
	unsigned int first_type; /* of those, or TYPES_MAX */
	bool has_more_types;
	struct type_set types_if_probe; /* further ones, if the line shows it to be our probe */
	bool may_be_probe; /* There are any of those. */
	int64_t period; /* of a perf sample; else -1 */
	bool is_by_name_alone; /* Nothing after its colon had a say in what it is. */
	bool is_cpu_sample;
	bool is_marker;
	bool is_bare_marker; /* its text follows at once, without who wrote it */
};

/* One thread's working memory. Set `names` and `tracepoints`, and zero the rest. */
struct event_names {
	struct name_cache *names;
	const struct tracepoints *tracepoints;
	struct event_name latest;
	char fields[TRACER_FIELDS_SIZE]; /* of the last line that a tracer printed in its own way */
	struct known_name {
		struct prefix_cache_key key;
		bool is_perf;
		struct event_name label;
	} known[256];
};

/* These give a label that holds until the next call. */

/* Moves LINE past its label. NULL, with LINE as it was, if it has none. */
const struct event_name *event_name_parse(struct event_names *labels, struct scan *line,
					  enum layout layout);
/* For a record whose line does not name it. */
const struct event_name *event_name_named(struct event_names *labels, const char *name);

#endif
