/* How many records of each event there are, and what the fields of one event hold. */
#include "analyzer/fields/field_keys.h"
#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/machine/task_names.h"
#include "analyzer/tally/feed.h"

enum {
	EVENT,
	CPU,
	PID,
	COMM,
	STACK_KEY_PLACES(STACK),
	TGID,
	CGROUP,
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
	STACK_KEYS(STACK, "at the event"),
	TGID_KEY(TGID),
	CGROUP_KEY(CGROUP),
	{ NULL },
};

static const struct measure counts_measures[] = {
	[COUNT] = { "count", MEASURE_POINT, "records, or samples" },
	[PERIOD] = { "period", MEASURE_POINT,
		     "what perf's samples stand for: cycles, nanoseconds, events" },
	{ NULL },
};

/* --event */
struct chosen_event {
	struct user_event *event;
	const struct tracepoint *needed[2];
};

static struct error *set_event(void *target, const char *value)
{
	struct chosen_event *chosen = target;

	if (chosen->event)
		return error_new(
			"give it once; to count several events, repeat --where event=NAME");
	TRY(user_event_create(value, &chosen->event));
	chosen->needed[0] = user_event_tracepoint(chosen->event);
	return NULL;
}

static void release_event(void *target)
{
	user_event_destroy(((struct chosen_event *)target)->event);
}

static const struct flag event_flags[] = {
	{ "event", 0, "[SYSTEM:]NAME",
	  "only this event; a field F is a key, also as F.hex, .sym, .syscall, .name, .log2 or "
	  ".buckets=N, and gives the values F_sum, F_min, F_max, F_mean and F_pNN",
	  set_event },
	{ NULL },
};

static const struct option_set event_options = { event_flags, sizeof(struct chosen_event),
						 release_event };

static const struct chosen_event *chosen_event(const struct settings *settings)
{
	return settings_options(settings, &event_options);
}

struct counts {
	const struct context *context;
	bool has_periods;

	/* With --event. */
	const char *name;
	struct field_keys fields;
	struct field_source source;
	key_value keys[ALL_KEYS_MAX]; /* of its latest record */
	bool awaits_period;
};

static void counts_start(void *state, const struct context *context)
{
	struct counts *counts = state;
	const struct user_event *event = chosen_event(context->settings)->event;

	counts->context = context;
	field_keys_init(&counts->fields, context);
	if (event) {
		counts->name =
			name_cache_intern(&counts->fields.names, event->name, strlen(event->name));
		field_source_init(&counts->source, context, event, false);
	}
}

static void counts_release(void *state)
{
	field_keys_deinit(&((struct counts *)state)->fields);
}

ALWAYS_INLINE void set_keys(key_value *keys, const struct context *context,
			    const struct event *event, const char *name)
{
	keys[EVENT] = key_text(name);
	keys[CPU] = event->cpu == CPU_UNKNOWN ? KEY_UNKNOWN : event->cpu;
	keys[PID] = key_pid(event->pid);
	keys[COMM] = key_text(task_name(context, KEY_BIT(COMM), event));
	if (context->used_keys & (KEY_BIT(TGID) | KEY_BIT(CGROUP))) {
		keys[TGID] = task_tgid(context, TGID, event->pid);
		keys[CGROUP] = task_cgroup(context, CGROUP, event->pid, event->time, NULL);
	}
	set_stack_keys(&keys[STACK], context->stack);
}

static void on_chosen_event(void *state, const struct event *event)
{
	struct counts *counts = state;
	key_value *keys = counts->keys;

	if (!user_record_take(&counts->source.record, event))
		return;
	set_keys(keys, counts->context, event, counts->name);
	field_keys_fill(&counts->fields, &counts->source, keys);
	feed_point(counts->context->feed, COUNT, keys, event->time, 1);
	field_samples_feed(&counts->fields, &counts->source, keys, event->time);
	counts->awaits_period = true;
}

static void feed_period(struct counts *counts, const key_value *keys, const struct event *event)
{
	if (event->record.period >= 0) {
		counts->has_periods = true;
		feed_point(counts->context->feed, PERIOD, keys, event->time, event->record.period);
	}
}

/* A record's period follows its fields. */
static void on_period(void *state, const struct event *event)
{
	struct counts *counts = state;

	if (counts->awaits_period)
		feed_period(counts, counts->keys, event);
	counts->awaits_period = false;
}

static void on_record(void *state, const struct event *event)
{
	struct counts *counts = state;
	key_value keys[KEYS];

	set_keys(keys, counts->context, event, event->record.name);
	feed_point(counts->context->feed, COUNT, keys, event->time, 1);
	feed_period(counts, keys, event);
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

static void add_chosen_event(const struct settings *settings, struct subscribed_events *events)
{
	if (chosen_event(settings)->event)
		user_event_subscribe(chosen_event(settings)->event, on_chosen_event, 0, events);
}

static struct error *use_field(struct settings *settings, const struct field_use *use)
{
	if (use->is_of_end)
		return error_new(
			"%s: only a span has an end; for a field called end, write field.end",
			use->typed);
	return user_event_add_field(chosen_event(settings)->event, use->field, field_use_form(use),
				    false);
}

static bool counts_adapt(struct analysis *copy, const struct settings *settings)
{
	static const struct subscription periods[] = {
		{ ALL_RECORDS, on_period, .is_optional = true, .is_not_recorded_by_default = true,
		  .for_measures = 1U << PERIOD },
		{ NULL },
	};

	copy->events = periods;
	copy->needs[0] = chosen_event(settings)->needed;
	copy->use_field = use_field;
	copy->takes_field_values = true;
	return chosen_event(settings)->event;
}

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
		{ "Events by name", CHART_STACK, QUANTITY_COUNT, "count", { "event" }, "events",
		  .is_detail = true },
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
	.options = OPTION_SETS(&event_options, &counts_options),
	.fields_flag = "--event",
	.section = &counts_section,
	.events = counts_events,
	.add_events = add_chosen_event,
	.adapt = counts_adapt,
	.naming_keys = KEY_BIT(COMM),
	.state_size = sizeof(struct counts),
	.start = counts_start,
	.finish = counts_finish,
	.release = counts_release,
};
