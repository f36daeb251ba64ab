/* How many records of each event there are. */
#include "analyzer/state/stacks.h"
#include "analyzer/state/task_names.h"
#include "analyzer/tally/feed.h"

enum {
	EVENT,
	CPU,
	PID,
	COMM,
	STACK,
	CALLER,
	KEYS
};
enum {
	COUNT,
	PERIOD
};

static const struct key counts_keys[] = {
	[EVENT] = { "event", KEY_TEXT, "the event's name" },
	[CPU] = { "cpu", KEY_NUMBER, "the CPU that logged it" },
	[PID] = { "pid", KEY_NUMBER, "the thread that logged it" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	STACK_KEYS(STACK, CALLER, "at the event"),
	{ NULL },
};

static const struct measure counts_measures[] = {
	[COUNT] = { "count", MEASURE_POINT, "records, or samples" },
	[PERIOD] = { "period", MEASURE_POINT,
		     "what perf's samples stand for: cycles, nanoseconds, events" },
	{ NULL },
};

struct counts {
	const struct context *context;
	bool has_periods;
};

static void counts_start(void *state, const struct context *context)
{
	((struct counts *)state)->context = context;
}

static void on_record(void *state, const struct event *event)
{
	struct counts *counts = state;
	key_value keys[KEYS] = {
		[EVENT] = key_text(event->record.name),
		[CPU] = event->cpu == CPU_UNKNOWN ? KEY_UNKNOWN : event->cpu,
		[PID] = key_pid(event->pid),
		[COMM] = key_text(task_name(counts->context, KEY_BIT(COMM), event)),
		[STACK] = key_text(counts->context->stack->frames),
		[CALLER] = key_text(counts->context->stack->caller),
	};

	feed_point(counts->context->feed, COUNT, keys, event->time, 1);
	if (event->record.period >= 0) {
		counts->has_periods = true;
		feed_point(counts->context->feed, PERIOD, keys, event->time, event->record.period);
	}
}

static void counts_finish(void *state)
{
	struct counts *counts = state;

	if (!counts->has_periods)
		feed_unavailable(counts->context->feed, PERIOD);
}

static const struct subscription counts_events[] = {
	{ ALL_RECORDS, on_record },
	{ NULL },
};

static const struct flag counts_flags[] = {
	{ "follow-forks", 0, NULL, "make --where pid=N take in its descendants",
	  .offset = offsetof(struct settings, follow_forks) },
	{ NULL },
};

static const struct option_set counts_options = { counts_flags };

/* clang-format off */
static const struct section_layout counts_section = {
	.title = "Events",
	.rank = 80,
	.charts = {
		{ "Events by name", CHART_STACK, QUANTITY_COUNT, "count", { "event" }, "events" },
	},
	.lists = {
		{ "Events by name", { LIST_TOTAL("event", NULL) } },
	},
};
/* clang-format on */

const struct analysis counts_analysis = {
	.name = "counts",
	.summary = "events for each interval, CPU or task",
	.examples = { { "--total --format table", "what the trace holds" },
		      { "--by comm --where pid=208 --follow-forks",
			"the events of a task and its descendants" } },
	.keys = counts_keys,
	.measures = counts_measures,
	.default_keys = "event",
	.default_values = "count",
	.wide_key = "event",
	.options = OPTION_SETS(&counts_options),
	.section = &counts_section,
	.events = counts_events,
	.naming_keys = KEY_BIT(COMM),
	.state_size = sizeof(struct counts),
	.start = counts_start,
	.finish = counts_finish,
};
