/* The user's choices that hold for a whole pass over a trace, whichever tables it makes. */
#ifndef ANALYZER_DECLARE_SETTINGS_H
#define ANALYZER_DECLARE_SETTINGS_H

#include "analyzer/declare/option.h"
#include "formats/events/tracepoint.h"
#include "util/number.h"

#define DEFAULT_INTERVAL (100 * NS_PER_MS)

/* One end of the window, as the user gave it. */
struct moment {
	enum {
		MOMENT_UNSET,
		MOMENT_CLOCK,
		MOMENT_AFTER_FIRST,
		MOMENT_BEFORE_LAST,
		MOMENT_MARKER,
		MOMENT_DATE, /* in ns since 1970 */
		MOMENT_AFTER_START, /* of the window: a --length */
	} type;
	int64_t ns;
	const char *marker;
	const char *typed;
	const struct dates *dates; /* once a date has been put on the clock */
};

struct initial_frequency {
	unsigned int cpu;
	uint32_t khz;
};

struct settings {
	int64_t interval;
	struct moment from, to;
	unsigned int threads;
	const char *kallsyms; /* may be NULL: the path of a file with the kernel's symbols */
	const char *symfs; /* may be NULL: the folder with the recorded machine's programs */
	bool has_interval; /* the user gave it */
	bool all_tasks, bridge_gaps, follow_forks, classic;
	VECTOR(struct initial_frequency) initial_frequencies;
	VECTOR(struct option_values {
		const struct option_set *set;
		void *values;
	})
	options; /* see settings_options() */
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
};

/* The defaults: 100 ms, the whole recording, and a thread for each CPU that we may use. */
void settings_init(struct settings *settings);
void settings_scope_end(struct settings *settings);

/* The struct that the flags of SET filled in. It is all zero if the command does not take them. */
const void *settings_options(const struct settings *settings, const struct option_set *set);
/* The same, as the target of those flags. */
void *settings_options_to_fill(struct settings *settings, const struct option_set *set);

/* TEXT must outlive the moment. */
struct error *moment_parse(const char *text, struct moment *ret) MUST_CHECK;
/* "0-3=1416000" */
struct error *settings_add_initial_frequency(struct settings *settings,
					     const char *text) MUST_CHECK;

#endif
