/* The columns at the start of a record's line: the task, the CPU and the time, in every layout. */
#ifndef FORMATS_INPUT_TEXT_LINE_PREFIX_H
#define FORMATS_INPUT_TEXT_LINE_PREFIX_H

#include "formats/events/event.h"
#include "formats/input/text/prefix_cache.h"

enum layout {
	LAYOUT_FTRACE, /* the kernel's and trace-cmd's, of any width */
	LAYOUT_LATENCY, /* the kernel's latency format, whose times count from the start */
	LAYOUT_GRAPH, /* the kernel's function_graph */
	LAYOUT_PERF,
	LAYOUT_PERF_NO_CPU,
};

struct line_prefix {
	int64_t time;
	const char *comm;
	const char *instance; /* what trace-cmd puts before the task; NULL for the top buffer */
	int32_t pid;
	int32_t tgid; /* 0 if there is no such column, and PID_UNKNOWN if it is not filled in */
	uint32_t cpu; /* as written, which may be past CPUS_MAX */
	enum layout layout;
	enum event_context context;
	bool is_crowded; /* more stands at the start of the line than the first column holds */
	bool is_wide; /* with its blanks, that column is wider than the kernel's */
};

/* One thread's working memory. Set `names`, and zero the rest. */
struct prefix_parser {
	struct name_cache *names;
	size_t point, decimals; /* where the last line had its time */
	struct known_prefix {
		struct prefix_cache_key key; /* all before the decimal point */
		struct line_prefix head; /* with the whole seconds only */
	} known[512];
};

/* Moves LINE past its columns. False, with LINE as it was, if it has none. */
bool line_prefix_parse(struct prefix_parser *prefixes, struct scan *line, struct line_prefix *ret);
/* Whether LINE has columns whose time is a bare count, from a clock that is not in nanoseconds. */
bool line_prefix_has_ticks(struct name_cache *names, struct scan line);

#endif
