/* Things that hold a value until their next event: temperatures, clock rates, marked counters. */
#include <inttypes.h>

#include "analyzer/fields/field_keys.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/suspends.h"
#include "analyzer/tally/feed.h"

#define LEVEL_OPTIONS_MAX 16
#define LEVELS_MAX 250000
#define GPU_LEVEL "gpu_khz"

enum {
	NAME,
	INSTANCE,
	LEVEL,
	KEYS
};
enum {
	MEAN,
	RESIDENCY,
	CHANGES
};

static const struct key levels_keys[] = {
	[NAME] = { "name", KEY_TEXT, "the kind of level, a counter's name, or EVENT.FIELD" },
	[INSTANCE] = { "instance", KEY_FIELD, "the zone, device or clock, or a counter's process" },
	[LEVEL] = { "level", KEY_FIELD, "its value" },
	{ NULL },
};

static const struct measure levels_measures[] = {
	[MEAN] = { "mean", MEASURE_LEVEL,
		   "the level, weighted by the time for which it is known; min and max are its extremes",
		   .min_name = "min", .max_name = "max" },
	[RESIDENCY] = { "residency", MEASURE_STRETCH, "time at a known level" },
	[CHANGES] = { "changes", MEASURE_POINT, "changes between known levels, under the new one" },
	{ NULL },
};

/* One --level. */
struct level_option {
	struct user_event *event;
	char *name; /* EVENT.FIELD */
	char *field;
	struct field_use instance; /* zeroed if there is none */
};

struct level_options {
	struct level_option *at;
	size_t count, capacity;
};

static struct error *add_level(void *target, const char *text)
{
	struct level_options *options = target;
	SCOPED(free) char *copy = xstrdup(text);
	char *rest = copy;
	const char *event = strsep(&rest, ","), *field = strsep(&rest, ",");
	const char *instance = strsep(&rest, ",");

	if (!field || !*field || (instance && !*instance) || rest || strchr(text, ' '))
		return error_new("'%s' is not EVENT,FIELD[,INSTANCE_FIELD]", text);
	if (options->count == LEVEL_OPTIONS_MAX)
		return error_new("the limit is %d levels", LEVEL_OPTIONS_MAX);

	struct level_option *option = VECTOR_REACH(options, options->count);

	TRY(user_event_create(event, &option->event));
	field = text_after(field, "field.") ?: field;
	option->name = xasprintf("%s.%s", option->event->name, field);
	option->field = xstrdup(field);
	for (const struct level_option *other = options->at; other < option; other++) {
		if (text_equal(other->name, option->name))
			return error_new("two levels would have the name %s", option->name);
	}
	TRY(user_event_add_field(option->event, field, AS_STORED, false));
	if (!instance)
		return NULL;
	TRY(field_use_parse(instance, &option->instance));
	if (option->instance.is_of_end)
		return error_new("%s: only a span has an end", instance);
	return user_event_add_field(option->event, option->instance.field,
				    field_use_form(&option->instance), false);
}

static void release_options(void *target)
{
	struct level_options *options = target;

	VECTOR_EACH(option, options) {
		user_event_destroy(option->event);
		free(option->name);
		free(option->field);
		field_use_deinit(&option->instance);
	}
	free(options->at);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct level_option *)a)->name,
		      ((const struct level_option *)b)->name);
}

/* In alphabetical order, however they were given. */
static void describe_levels(const void *target, struct text *text)
{
	SCOPED(free) struct level_options sorted = { 0 };

	VECTOR_EACH(option, (const struct level_options *)target)
		*VECTOR_PUSH(&sorted) = *option;
	VECTOR_SORT(&sorted, by_name);
	VECTOR_EACH(option, &sorted)
		text_printf(text, "%s%s,%s%s%s", text->count ? " " : "", option->event->name,
			    option->field, option->instance.typed ? "," : "",
			    option->instance.typed ?: "");
}

static const struct flag level_flags[] = {
	{ "level", 0, "EVENT,FIELD[,INSTANCE]",
	  "follow FIELD as a level too, one for each value of the field INSTANCE; may be repeated",
	  add_level, .describe = describe_levels, .must_agree = "levels" },
	{ NULL },
};

static const struct option_set level_options = { level_flags, sizeof(struct level_options),
						 release_options, .for_all_tables = true };

static const struct level_options *options_of(const struct settings *settings)
{
	return settings_options(settings, &level_options);
}

/* A level while it is known. */
struct level {
	key_value keys[KEYS];
	struct int128 value;
	int64_t since;
};

/* The state of the handler of one --level. */
struct chosen_level {
	struct levels *levels;
	const struct level_option *option;
	const char *name;
	unsigned int place, instance_place;
	struct user_record record;
};

struct levels {
	const struct context *context;
	VECTOR(struct level) known;
	struct map places; /* by name and instance, its place in `known` */
	struct map zones; /* by a thermal zone's type, the id of the first that had it */
	struct gaps gaps;
	struct suspends suspends;
	struct field_keys fields;
	struct chosen_level chosen[LEVEL_OPTIONS_MAX];
};

static void settle(const struct levels *levels, const struct level *level, int64_t time)
{
	struct feed *feed = levels->context->feed;

	if (levels->suspends.is_suspended)
		time = MIN(time, levels->suspends.since);
	if (time <= level->since)
		return;
	feed_wide_level(feed, MEAN, level->keys, level->since, time, level->value);
	feed_stretch(feed, RESIDENCY, level->keys, level->since, time);
}

/* NAME is interned. */
static void set_level(struct levels *levels, int64_t time, const char *name, field_value instance,
		      struct int128 value)
{
	struct feed *feed = levels->context->feed;
	struct level new = { { key_text(name), instance,
			       value_of_number(&levels->fields.names, value) },
			     value,
			     time };
	bool was_known;

	feed_sample(feed, MEAN, new.keys, time, value);
	/* In a gap another CPU may have lost the next change, so this value holds for no known
	 * time. */
	if (levels->gaps.any && time < levels->gaps.end)
		return;

	size_t *place = map_claim(&levels->places, MAP_KEY(new.keys[NAME], instance), &was_known);

	if (!was_known) {
		*place = levels->known.count;
		*VECTOR_PUSH(&levels->known) = new;
		if (levels->known.count == LEVELS_MAX + 1)
			feed_fail(feed,
				  error_new("the levels table passes the limit of %d names and "
					    "instances",
					    LEVELS_MAX));
	} else if (int128_compare(levels->known.at[*place].value, value)) {
		settle(levels, &levels->known.at[*place], time);
		feed_point(feed, CHANGES, new.keys, time, 1);
		levels->known.at[*place] = new;
	}
}

static void settle_all(struct levels *levels, int64_t time)
{
	VECTOR_EACH(level, &levels->known) {
		settle(levels, level, time);
		map_remove(&levels->places, map_insert(&levels->places, level->keys, LEVEL));
	}
	levels->known.count = 0;
}

static void on_gap(void *state, const struct event *gap)
{
	struct levels *levels = state;

	settle_all(levels, gap->time);
	gaps_add(&levels->gaps, gap);
}

/* The time of a suspend is in no value. Afterwards, each level is taken to be as it was. */
static void on_suspend_or_resume(void *state, const struct slice *change)
{
	struct levels *levels = state;
	int64_t time = change->end;

	suspends_note(&levels->suspends, change);
	VECTOR_EACH(level, &levels->known) {
		if (levels->suspends.is_suspended)
			settle(levels, level, time);
		level->since = time;
	}
}

static void on_counter(void *levels, const struct event *event)
{
	set_level(levels, event->time, event->counter.name, key_pid(event->counter.process),
		  int128_of(event->counter.value));
}

static void on_chosen(void *state, const struct event *event)
{
	struct chosen_level *chosen = state;
	const field_value *values = chosen->record.values;
	const struct field_use *instance = &chosen->option->instance;
	struct int128 value;

	if (!user_record_take(&chosen->record, event))
		return;
	if (value_number(values[chosen->place], &value)) {
		set_level(chosen->levels, event->time, chosen->name,
			  instance->field ? field_key(&chosen->levels->fields, instance,
						      values[chosen->instance_place])
					  : VALUE_UNKNOWN,
			  value);
		return;
	}

	SCOPED(free) char *text = text_escaped(value_text(values[chosen->place]));

	feed_fail(chosen->levels->context->feed,
		  error_new("--level: %s is no number here: it holds '%.60s'", chosen->option->name,
			    text));
}

/* The fields of every event that gives a level unasked. Each has only some of them. */
struct reading {
	const char *device;
	uint64_t value;
	int32_t id, temperature;
};

#define NO_VALUE (-1)
#define DEVICE(name, ...) FIELD_IN(reading, device, name, FIELD_TEXT, __VA_ARGS__)
#define VALUE(name, ...) FIELD_IN(reading, value, name, FIELD_UNSIGNED, __VA_ARGS__)

/* clang-format off */
static const struct tracepoint thermal_temperature = {
	"thermal", "thermal_temperature",
	FIELDS(DEVICE("thermal_zone"), FIELD(reading, id, FIELD_INT),
	       FIELD_IN(reading, temperature, "temp", FIELD_INT)),
};
static const struct tracepoint cdev_update = {
	"thermal", "cdev_update", FIELDS(DEVICE("type"), VALUE("target")),
};
static const struct tracepoint devfreq_frequency = {
	"devfreq", "devfreq_frequency", FIELDS(DEVICE("dev_name"), VALUE("freq")),
};
/* It repeats the frequency at every poll, so a device that never changes is known too. */
static const struct tracepoint devfreq_monitor = {
	"devfreq", "devfreq_monitor", FIELDS(DEVICE("dev_name"), VALUE("freq")), TRACEPOINT_RARE,
};
static const struct tracepoint clk_set_rate = {
	"clk", "clk_set_rate",
	FIELDS(DEVICE("name", .is_unnamed = true), VALUE("rate", .is_unnamed = true)),
};
static const struct tracepoint clock_set_rate = {
	"power", "clock_set_rate",
	FIELDS(DEVICE("name", .is_unnamed = true), VALUE("state")), TRACEPOINT_RARE,
};
/*
 * Android's kernels have these two, in kHz. Where a recording names no systems, a record is taken
 * for both, and may have the value of only one.
 */
static const struct tracepoint gpu_frequency = {
	"power", "gpu_frequency",
	FIELDS(VALUE("state", .text_name = "gpu_freq", OPTIONAL(NO_VALUE)),
	       FIELD_IN(reading, id, "gpu_id", FIELD_INT)),
	TRACEPOINT_RARE,
};
static const struct tracepoint kgsl_gpu_frequency = {
	"kgsl", "gpu_frequency",
	FIELDS(VALUE("gpu_freq", OPTIONAL(NO_VALUE)), FIELD_IN(reading, id, "gpu_id", FIELD_INT)),
	TRACEPOINT_RARE,
};
/* Qualcomm's older kernels have only this one, in Hz. */
static const struct tracepoint kgsl_pwrlevel = {
	"kgsl", "kgsl_pwrlevel",
	FIELDS(DEVICE("device_name", .text_name = "d_name"), VALUE("freq")), TRACEPOINT_RARE,
};
static const struct field_declaration in_mhz[] = { VALUE("freq", .text_name = "new_freq"), { NULL } };
static const struct tracepoint
	intel_gpu_freq_change = { "i915", "intel_gpu_freq_change", in_mhz, TRACEPOINT_RARE },
	msm_gpu_freq_change = { "drm_msm_gpu", "msm_gpu_freq_change", in_mhz, TRACEPOINT_RARE };
/* clang-format on */

static const char *interned(struct levels *levels, const char *name)
{
	return name_cache_intern(&levels->fields.names, name, strlen(name));
}

/* A board may have several zones of one type, such as acpitz. The later ones get their id. */
static void on_temperature(void *state, const struct event *event)
{
	struct levels *levels = state;
	const struct reading *reading = EVENT_FIELDS(reading, event);
	const char *zone = reading->device;
	bool is_met;
	int32_t *first_id = map_claim(&levels->zones, MAP_KEY((uintptr_t)zone), &is_met);

	if (!is_met)
		*first_id = reading->id;
	if (*first_id != reading->id) {
		SCOPED(free) char *numbered = xasprintf("%s#%" PRId32, zone ?: "", reading->id);

		zone = interned(levels, numbered);
	}
	set_level(levels, event->time, interned(levels, "temperature"), value_of_text(zone),
		  int128_of(reading->temperature));
}

static void set_device(struct levels *levels, const struct event *event, const char *name)
{
	const struct reading *reading = EVENT_FIELDS(reading, event);

	set_level(levels, event->time, interned(levels, name), value_of_text(reading->device),
		  (struct int128){ reading->value });
}

static void on_cooling(void *levels, const struct event *event)
{
	set_device(levels, event, "cooling_state");
}

static void on_device_frequency(void *levels, const struct event *event)
{
	set_device(levels, event, "device_hz");
}

static void on_clock_rate(void *levels, const struct event *event)
{
	set_device(levels, event, "clock_hz");
}

static void on_gpu_frequency(void *state, const struct event *event)
{
	struct levels *levels = state;
	const struct reading *reading = EVENT_FIELDS(reading, event);

	if (reading->value == (uint64_t)NO_VALUE)
		return;
	set_level(levels, event->time, interned(levels, GPU_LEVEL),
		  value_of_signed(&levels->fields.names, reading->id),
		  (struct int128){ reading->value });
}

static void on_gpu_mhz(void *levels, const struct event *event)
{
	set_level(levels, event->time, interned(levels, GPU_LEVEL), VALUE_UNKNOWN,
		  int128_of((uint32_t)EVENT_FIELDS(reading, event)->value * INT64_C(1000)));
}

static void levels_start(void *state, const struct context *context)
{
	struct levels *levels = state;
	struct chosen_level *chosen = levels->chosen;

	levels->context = context;
	field_keys_init(&levels->fields, context);
	map_init(&levels->places, LEVEL, sizeof(size_t));
	map_init(&levels->zones, 1, sizeof(int32_t));
	VECTOR_EACH(option, options_of(context->settings)) {
		*chosen = (struct chosen_level){
			levels, option, interned(levels, option->name),
			user_event_place(option->event, option->field, AS_STORED),
			user_event_place(option->event, option->instance.field ?: "",
					 field_use_form(&option->instance))
		};
		field_keys_prepare(&levels->fields, &option->instance);
		user_record_init(&chosen++->record, option->event, context->recording);
	}
}

static void levels_finish(void *state)
{
	struct levels *levels = state;
	const struct context *context = levels->context;

	settle_all(levels, context->recording->found.last);
	VECTOR_EACH(option, options_of(context->settings)) {
		if (!recording_holds(context->recording, user_event_tracepoint(option->event)))
			notes_add(context->warnings, "--level: the recording has no %s",
				  option->event->name);
	}
}

static void levels_release(void *state)
{
	struct levels *levels = state;

	free(levels->known.at);
	map_deinit(&levels->places);
	map_deinit(&levels->zones);
	field_keys_deinit(&levels->fields);
}

static void add_chosen_events(const struct settings *settings, struct subscribed_events *events)
{
	const struct level_options *options = options_of(settings);

	for (size_t i = 0; i < options->count; i++)
		user_event_subscribe(
			options->at[i].event, on_chosen,
			offsetof(struct levels, chosen) + i * sizeof(struct chosen_level), events);
}

static struct error *why_unanswerable(struct question *question)
{
	VECTOR_EACH(option, options_of(question->settings))
		question->has_events |=
			recording_holds(question->recording, user_event_tracepoint(option->event));
	return NULL;
}

/* Stands for them in the message that says what a trace lacks. */
static const struct tracepoint chosen_events = { .name = "event of a --level" };

static const struct subscription levels_events[] = {
	{ COUNTER_MARKERS, on_counter },
	{ &thermal_temperature, on_temperature },
	{ &cdev_update, on_cooling },
	{ &devfreq_frequency, on_device_frequency },
	{ &devfreq_monitor, on_device_frequency },
	{ &clk_set_rate, on_clock_rate },
	{ &clock_set_rate, on_clock_rate },
	{ &gpu_frequency, on_gpu_frequency },
	{ &kgsl_gpu_frequency, on_gpu_frequency },
	{ &kgsl_pwrlevel, on_device_frequency },
	{ &intel_gpu_freq_change, on_gpu_mhz },
	{ &msm_gpu_freq_change, on_gpu_mhz },
	{ SUSPENDS(on_suspend_or_resume) },
	{ GAPS, on_gap },
	{ NULL },
};

/* clang-format off */
static const struct section_layout levels_section = {
	.title = "Levels",
	.rank = 45,
	.charts = {
		{ "Mean level", CHART_MEANS, QUANTITY_NUMBER, "mean", { "name", "instance" }, "levels",
		  .weight = "residency", .query = { CHART_ROWS("name,instance", "mean,residency") },
		  .per_series = true, .is_detail = true },
	},
	.lists = {
		{ "Levels, in the time for which they are known",
		  { LIST_TOTAL("name,instance", "mean,min,max,changes,residency"), .sort = "name" } },
	},
};
/* clang-format on */

/* Whether the level NAME, whose instance is a number, comes from a marker. */
static bool is_counter(const struct settings *settings, const char *name)
{
	VECTOR_EACH(option, options_of(settings)) {
		if (text_equal(option->name, name))
			return false;
	}
	return !text_equal(name, GPU_LEVEL);
}

/* A counter's instance is its process, which has another id in every run, so it is no part of the
 * subject. */
static void read_levels(struct metric_rows *rows)
{
	for (size_t row = 0; row < rows->count; row++) {
		const struct cell *cells = metric_row(rows, row), *instance = &cells[INSTANCE];
		const struct cell *value = &cells[INSTANCE + 1];

		if (!value->is_number || value->is_unsigned || !cells[NAME].text)
			continue;

		bool has_instance =
			instance->text ||
			(instance->is_number && !is_counter(rows->settings, cells[NAME].text));
		SCOPED(free) char *subject = metric_subject(cells, has_instance ? 2 : 1);

		metric_put(rows, metric_scale(value->number, ONE_UNIT, 1), "%s", subject);
	}
}

static const struct metric levels_metrics[] = {
	{ "levels.mean", "mean", DIMENSION_NUMBER, ONE_UNIT, 0, "a level's mean, while it is known",
	  .read = read_levels },
	{ "levels.max", "max", DIMENSION_NUMBER, ONE_UNIT, 0, "the highest value of a level",
	  .read = read_levels },
	{ NULL },
};

const struct analysis levels_analysis = {
	.name = "levels",
	.summary = "temperatures, clock rates, counters and other levels",
	.examples = { { "--wide -I 1s", "a column for each level, ready to chart" },
		      { "--level cpu_frequency_limits,max_freq,cpu_id --total",
			"a field of any event as a level" } },
	.keys = levels_keys,
	.measures = levels_measures,
	.default_keys = "name,instance",
	.default_values = "mean,min,max",
	.wide_key = "name,instance",
	.options = OPTION_SETS(&level_options),
	.section = &levels_section,
	.metrics = &(const struct metric_set){ .rank = 110,
					       .by = "name,instance",
					       .metrics = levels_metrics },
	.advice =
		"A program marks a level by writing 'C|PID|NAME|VALUE' to trace_marker, and --level "
		"makes one of any event's field.",
	.events = levels_events,
	.add_events = add_chosen_events,
	.needs = { ANY_OF(&thermal_temperature, &cdev_update, &devfreq_frequency, &devfreq_monitor,
			  &clk_set_rate, &clock_set_rate, &gpu_frequency, &kgsl_gpu_frequency,
			  &kgsl_pwrlevel, &intel_gpu_freq_change, &msm_gpu_freq_change,
			  COUNTER_MARKERS, &chosen_events) },
	.why_unanswerable = why_unanswerable,
	.state_size = sizeof(struct levels),
	.start = levels_start,
	.finish = levels_finish,
	.release = levels_release,
};
