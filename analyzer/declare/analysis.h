/*
 * An analysis only pairs events. It declares its keys and measures here, and hands stretches and
 * points to its feed. It knows no file format, no bucket and no output.
 */
#ifndef ANALYZER_DECLARE_ANALYSIS_H
#define ANALYZER_DECLARE_ANALYSIS_H

#include "analyzer/declare/chart.h"
#include "analyzer/declare/field_use.h"
#include "analyzer/declare/metric.h"
#include "analyzer/declare/settings.h"
#include "analyzer/declare/stall_kind.h"
#include "analyzer/declare/subscription.h"
#include "formats/events/recording.h"

#define MEASURES_MAX 14
/* Holds, spans, requests and the like that one analysis keeps open at a time. */
#define OPEN_MAX 250000

enum measure_type {
	/* Gives NAME_ns, NAME_pct, NAME_max_ns, NAME_min_ns, NAME_mean_ns and NAME_pNN_ns. */
	MEASURE_STRETCH,
	/* Gives NAME: the sum of amounts at points in time. */
	MEASURE_POINT,
	/* Gives NAME: the mean of a level, weighted by the time for which it held. */
	MEASURE_LEVEL,
	/* Gives NAME_sum, NAME_min, NAME_max, NAME_mean and NAME_pNN, of numbers of any sign. */
	MEASURE_SAMPLE,
	/*
	 * Something that flows at a rate, as energy does at a power. Gives NAME, the amount, and
	 * RATE_NAME, its mean rate over the bucket in a unit 1000 times larger: µJ, and mW.
	 */
	MEASURE_FLOW,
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
	bool is_empty_unless_fed; /* a point whose cell is empty, and not 0, if it got none */
	key_mask implied_keys; /* asking for it counts as using these */
	bool has_sizes; /* a point whose amounts make a histogram */
	const char *min_name, *max_name; /* may be NULL: the values that give a level's extremes */
	const char *rate_name; /* of a flow */
	bool counts_stretches; /* a point for some stretches, also for unfinished ones */
};

struct cgroups;
struct current_stack;
struct feed;
struct machine;
struct processes;
struct task_names;

/*
 * What an analysis works with during one pass. Its handlers may run beside those of others, and
 * behind the reader. So only finish() may look at `recording->found`, and at `machine` too, unless
 * the table has a live subscription.
 */
struct context {
	struct feed *feed;
	const struct settings *settings;
	const struct recording *recording;
	struct machine *machine;
	const struct task_names *names; /* see task_name() */
	struct processes *processes; /* see task_tgid() */
	struct cgroups *cgroups; /* see thread_cgroup() */
	const struct current_stack *stack; /* of the event at hand; see machine/stacks.h */
	key_mask used_keys; /* the others may be left unknown */
	int64_t first_record; /* its time */
	int64_t window_start; /* the first record, or --from */
	int64_t window_end; /* --to, or INT64_MAX; for finish(), never past the last record */
	struct notes *warnings;
	/*
	 * Facts that it learned too late to use, such as a loop's true period. The key is any two
	 * words, and the value an int64_t. If a pass adds any, it is repeated once, with them known
	 * from the start.
	 */
	struct map *late_facts;
};

/* Whether a recording can answer a query. */
struct question {
	key_mask used_keys;
	const struct settings *settings;
	const struct recording *recording;
	bool has_events; /* it holds those that the query needs */
};

struct analysis {
	const char *name, *summary;
	const char *examples[2][2]; /* the arguments after its name, and what they show */
	const struct key *keys; /* both end with a NULL name */
	const struct measure *measures;
	const char *default_keys, *default_values, *wide_key; /* as for --by and --values */
	const struct option_set *const *options; /* may be NULL: its own, from OPTION_SETS() */
	const char *fields_flag; /* may be NULL: the option that makes an event's fields its keys */
	const struct section_layout *section; /* may be NULL: its charts and lists in a report */
	const struct metric_set *metrics; /* may be NULL: what the gate takes from it */
	const struct stall_kind *stall; /* may be NULL: what `explain` takes from it */
	const char *advice; /* may be NULL: what else to do about a trace that cannot give it */
	/* May be NULL. Appends better advice than that, if its pass has found any. */
	void (*advise)(const void *state, struct text *text);

	const struct subscription *events;
	/* May be NULL. Appends the events that the user's options name. */
	void (*add_events)(const struct settings *settings, struct subscribed_events *events);
	/* A trace must hold one event of each of these lists, which ANY_OF() makes. */
	const struct tracepoint *const *needs[3];
	/*
	 * May be NULL. Has the last word on whether a query can be answered. It may change
	 * `has_events`, and returns any other reason why not. It is also asked before the pass, so
	 * that a query which is refused for such a reason makes no work.
	 */
	struct error *(*why_unanswerable)(struct question *question);
	key_mask naming_keys; /* those that come from task_name() */
	/* Keys that change how events are paired. Queries that differ in these share no state. */
	key_mask shaping_keys;

	/*
	 * May be NULL. If the options name events whose fields a query may use, this sets
	 * `use_field` in COPY, changes whatever else those options change, and returns true.
	 */
	bool (*adapt)(struct analysis *copy, const struct settings *settings);
	/* Has the events that the options name deliver this field too. */
	struct error *(*use_field)(struct settings *settings, const struct field_use *use);
	bool takes_field_values; /* Fields are measures too, and not only keys. */
	/* Only in such a copy: the fields behind the keys and measures that the query has added. */
	const struct field_use *field_uses;
	size_t field_use_count;

	size_t state_size; /* the state starts zeroed */
	void (*start)(void *state, const struct context *context); /* may be NULL */
	/* May be NULL. The recording has ended, at recording->found.last. */
	void (*finish)(void *state);
	void (*release)(void *state); /* may be NULL */
};

#define ANY_OF(...) ((const struct tracepoint *const[]){ __VA_ARGS__, NULL })

#endif
