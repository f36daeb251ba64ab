/*
 * An analysis only pairs events. It declares its keys and measures here, and hands stretches and
 * points to its feed. It knows no file format, no bucket and no output.
 */
#ifndef ANALYZER_MODEL_ANALYSIS_H
#define ANALYZER_MODEL_ANALYSIS_H

#include "analyzer/model/settings.h"
#include "formats/events/recording.h"

#define KEYS_MAX MAP_KEY_WORDS_MAX
#define MEASURES_MAX 6
/* Holds, spans, requests and the like that one analysis keeps open at a time. */
#define OPEN_MAX 250000

/* A key's value: an unsigned number, or the address of a name that is the only one of its text. */
typedef uint64_t key_value;
typedef uint32_t key_mask;
#define KEY_UNKNOWN ((key_value)1 << 63)
#define KEY_BIT(index) ((key_mask)1 << (index))

static inline key_value key_text(const char *name)
{
	return name ? (uintptr_t)name : KEY_UNKNOWN;
}

static inline key_value key_pid(int32_t pid)
{
	return pid < 0 ? KEY_UNKNOWN : (key_value)pid;
}

/* No kernel gives out higher pids, which bounds whatever is kept for each task. */
static inline bool pid_is_possible(int32_t pid)
{
	return pid >= 0 && pid <= 1 << 22;
}

/* Tells tasks apart: every CPU has an idle task of its own, and all have pid 0. */
static inline uint64_t task_identity(const struct event *event)
{
	return event->pid ? (uint32_t)event->pid : 1ULL << 32 | event->cpu;
}

enum key_type {
	KEY_NUMBER,
	KEY_TEXT,
};

struct key {
	const char *name;
	enum key_type type;
	const char *help;
	const char *const *choices; /* may be NULL: all the names that it takes, then NULL */
	/* May be NULL. The name that some numbers go by, and NULL for the others. */
	const char *(*label)(key_value number);
};

enum measure_type {
	/* Gives NAME_ns, NAME_pct, NAME_max_ns, NAME_min_ns, NAME_mean_ns and NAME_pNN_ns. */
	MEASURE_STRETCH,
	/* Gives NAME: the sum of amounts at points in time. */
	MEASURE_POINT,
	/* Gives NAME: the mean of a level, weighted by the time for which it held. */
	MEASURE_LEVEL,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits their declarations */
struct measure {
	const char *name;
	enum measure_type type;
	const char *help;
	const char *count_name; /* may be NULL: the value that counts these stretches */
	/*
	 * Not 0 for time that the recording cannot explain. It has only these keys, and neither a
	 * filter on another key nor --longer-than hides it.
	 */
	key_mask unexplained_keys;
	key_mask lacks_keys; /* it cannot be asked for together with these */
	bool has_sizes; /* a point whose amounts make a histogram */
};

/* Options of the command line that only some analyses take. */
enum analysis_option {
	TAKES_ALL = 1,
	TAKES_FREQUENCY = 2, /* --initial-freq and --bridge-gaps */
	TAKES_PAIR = 4,
	TAKES_FORKS = 8,
	TAKES_CLASSIC = 16, /* a column for each of the wide key's choices */
};

struct feed;
struct task_names;

/* What an analysis works with during one pass. */
struct context {
	struct feed *feed;
	const struct settings *settings;
	const struct recording *recording;
	const struct task_names *tasks; /* kept up only while one of `naming_keys` is used */
	key_mask used_keys; /* the others may be left unknown */
	int64_t window_start; /* the first record, or --from */
	int64_t window_end; /* --to, or INT64_MAX; for finish(), never past the last record */
	struct notes *warnings;
};

struct analysis {
	const char *name, *summary;
	const char *examples[2][2]; /* the arguments after its name, and what they show */
	const struct key *keys; /* both end with a NULL name */
	const struct measure *measures;
	const char *default_keys, *default_values, *wide_key; /* as for --by and --values */
	unsigned int options;
	const char *advice; /* may be NULL: what else to do about a trace that cannot give it */

	event_mask events; /* what it is made from; a gap among other events does not concern it */
	event_mask needs[2]; /* a trace must hold an event of each of these that is not 0 */
	key_mask naming_keys; /* those that come from `tasks` */
	key_mask frequency_keys; /* those for which it also takes the frequency's events */
	key_mask shaping_keys; /* those whose use changes its stretches or its warnings */

	size_t state_size; /* the state starts zeroed */
	void (*start)(void *state, const struct context *context);
	/* Gets its events and all gaps that concern them. To stop the pass, call feed_fail(). */
	void (*on_event)(void *state, const struct event *event);
	/* The recording has ended, at recording->found.last. */
	void (*finish)(void *state);
	void (*release)(void *state); /* may be NULL */
};

/* In the order of the manual; ends with NULL. */
extern const struct analysis *const analyses[];

/* NULL if there is none. */
const struct analysis *analysis_find(const char *name);
/* Whether a recording with these events can give the table. */
bool analysis_possible(const struct analysis *analysis, const struct settings *settings,
		       event_mask present);
/* Names the events that it needs and PRESENT lacks: "no sched_switch". For the caller to free. */
char *analysis_lacks(const struct analysis *analysis, event_mask present);

enum recorder {
	WITH_TRACE_CMD,
	WITH_TRACEFS,
};

/* The command that records its events, for the caller to free. */
char *analysis_recipe(const struct analysis *analysis, enum recorder recorder);

#endif
