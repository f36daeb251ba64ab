#include "analyzer/machine/power.h"

#include <inttypes.h>

#include "analyzer/machine/window_time.h"
#include "util/text.h"

/* More events for a CPU than come between two steps of its way down. */
#define HELD_BACK_MAX 64
#define CPUHP_OFFLINE 0
#define NEVER INT64_MAX

#define IDLE_EXIT UINT32_MAX

struct cpu_state {
	uint32_t state; /* kHz; or the idle state's index, or IDLE_EXIT */
	uint32_t cpu_id; /* the subject, which need not be the CPU that logged it */
};

struct hotplug_step {
	uint32_t cpu;
	int32_t target; /* on entry: the state to reach */
	int32_t state, idx; /* on exit: the CPU's state, and the step that has ended */
};

/* clang-format off */
static const struct field_declaration cpu_state_fields[] = {
	FIELD(cpu_state, state, FIELD_UNSIGNED), FIELD(cpu_state, cpu_id, FIELD_CPU), { NULL },
}, step_fields[] = {
	FIELD(hotplug_step, cpu, FIELD_CPU), FIELD(hotplug_step, target, FIELD_INT), { NULL },
}, step_end_fields[] = {
	FIELD(hotplug_step, cpu, FIELD_CPU), FIELD(hotplug_step, state, FIELD_INT),
	FIELD(hotplug_step, idx, FIELD_INT, .text_name = "step"), { NULL },
};

const struct tracepoint
	cpu_frequency = { "power", "cpu_frequency", cpu_state_fields, TRACEPOINT_SYSTEM_WIDE },
	cpu_idle = { "power", "cpu_idle", cpu_state_fields, TRACEPOINT_SYSTEM_WIDE };
static const struct tracepoint
	cpuhp_enter = { "cpuhp", "cpuhp_enter", step_fields, TRACEPOINT_SYSTEM_WIDE },
	cpuhp_multi_enter = { "cpuhp", "cpuhp_multi_enter", step_fields, TRACEPOINT_SYSTEM_WIDE },
	cpuhp_exit = { "cpuhp", "cpuhp_exit", step_end_fields, TRACEPOINT_SYSTEM_WIDE };
/* clang-format on */

/* What an event tells of one CPU. */
struct news {
	int64_t time;
	enum {
		NEW_FREQUENCY,
		SAMPLED_FREQUENCY,
		NEW_IDLE_STATE,
		IDLE_STATES_LOST,
		OWN_GAP, /* in the events that this CPU logged */
		OTHER_GAP,
	} kind;
	uint32_t state;
};

struct cpu_power {
	struct power_state state;
	bool is_named, from_event;
	key_value last_marker; /* since the last event or gap */
	int64_t blind_since; /* or NEVER */

	/*
	 * Nothing marks the last step of the way down as the last. So after each, the CPU's events
	 * are held back until the next step shows whether it went offline there.
	 */
	bool is_going_down;
	int64_t step_ended; /* or NEVER */
	VECTOR(struct news) held_back;
	size_t held_of_idling; /* those of them that only `idle_events` bring */
};

static struct cpu_power *cpu_power(struct power *power, unsigned int number)
{
	while (power->cpus.count <= number)
		*VECTOR_PUSH(&power->cpus) = (struct cpu_power){
			POWER_UNKNOWN,
			.last_marker = KEY_UNKNOWN,
			.blind_since = NEVER,
			.step_ended = NEVER,
		};
	return &power->cpus.at[number];
}

static void change(struct power *power, struct cpu_power *cpu, int64_t time,
		   struct power_state state)
{
	if (state.khz == cpu->state.khz && state.activity == cpu->state.activity &&
	    state.idle_state == cpu->state.idle_state)
		return;
	cpu->state = state;

	struct slice slice;

	slice_init(&slice, SLICE_POWER, time, time, cpu - power->cpus.at, NULL);
	slice.power = state;
	hand_out(power->watchers, &slice);
}

static void end_blindness(struct power *power, struct cpu_power *cpu, int64_t time)
{
	if (cpu->blind_since != NEVER)
		add_window_time(power->context, &power->blind_time, cpu->blind_since, time);
	cpu->blind_since = NEVER;
}

static void apply_frequency(struct power *power, struct cpu_power *cpu, const struct news *news)
{
	struct power_state state = cpu->state;
	bool is_marker = news->kind == SAMPLED_FREQUENCY;

	/* A CPU that is offline has no frequency to sample, and polling gives 0 for it. */
	state.khz = is_marker && !news->state ? KEY_UNKNOWN : news->state;
	if (news->time < power->blind_until) {
		power->ignored += news->time >= power->context->window_start &&
				  news->time <= power->context->window_end;
		cpu->blind_since = MIN(cpu->blind_since, news->time);
		return;
	}
	/* A marker may have been read just before an event and written after it; that is no sign.
	 */
	if (is_marker && cpu->last_marker != KEY_UNKNOWN && cpu->last_marker != state.khz &&
	    cpu->state.khz != state.khz)
		power->markers_disagree = true;
	cpu->last_marker = is_marker ? state.khz : KEY_UNKNOWN;
	if (is_marker && cpu->from_event)
		return;
	cpu->from_event = !is_marker;
	end_blindness(power, cpu, news->time);
	change(power, cpu, news->time, state);
}

static void apply_gap(struct power *power, struct cpu_power *cpu, const struct news *gap)
{
	struct power_state state = cpu->state;
	bool bridges = power->context->settings->bridge_gaps;

	/* Any CPU may have logged this one's frequency, or its coming back online. */
	if (gap->kind == OWN_GAP || (state.activity == ACTIVITY_OFFLINE && !bridges)) {
		state.activity = ACTIVITY_UNKNOWN;
		state.idle_state = KEY_UNKNOWN;
	}
	cpu->last_marker = KEY_UNKNOWN;
	if (!bridges && state.khz != KEY_UNKNOWN) {
		state.khz = KEY_UNKNOWN;
		cpu->from_event = false;
		cpu->blind_since = gap->time;
	}
	change(power, cpu, gap->time, state);
}

static void apply(struct power *power, struct cpu_power *cpu, const struct news *news)
{
	if (news->kind >= OWN_GAP) {
		apply_gap(power, cpu, news);
	} else if (cpu->state.activity == ACTIVITY_OFFLINE) {
		return;
	} else if (news->kind == IDLE_STATES_LOST) {
		change(power, cpu, news->time,
		       (struct power_state){ cpu->state.khz, KEY_UNKNOWN, ACTIVITY_UNKNOWN });
	} else if (news->kind != NEW_IDLE_STATE) {
		apply_frequency(power, cpu, news);
	} else if (news->state == IDLE_EXIT) {
		change(power, cpu, news->time,
		       (struct power_state){ cpu->state.khz, KEY_UNKNOWN, ACTIVITY_ACTIVE });
	} else {
		change(power, cpu, news->time,
		       (struct power_state){ cpu->state.khz, news->state, ACTIVITY_IDLE });
	}
}

/* Ends the doubt about the last step down, if there is any. */
static void settle_step(struct power *power, struct cpu_power *cpu, bool was_last)
{
	if (cpu->step_ended == NEVER)
		return;
	if (was_last) {
		cpu->is_named = true;
		cpu->from_event = false;
		cpu->last_marker = KEY_UNKNOWN;
		end_blindness(power, cpu, cpu->step_ended);
		change(power, cpu, cpu->step_ended,
		       (struct power_state){ KEY_UNKNOWN, KEY_UNKNOWN, ACTIVITY_OFFLINE });
	}
	cpu->step_ended = NEVER;
	VECTOR_EACH(news, &cpu->held_back)
		apply(power, cpu, news);
	cpu->held_back.count = cpu->held_of_idling = 0;
}

/* Idle states have a limit of their own, so that no frequency depends on whether they are kept. */
static inline void deliver(struct power *power, struct cpu_power *cpu, const struct news *news)
{
	bool is_of_idling = news->kind == NEW_IDLE_STATE || news->kind == IDLE_STATES_LOST;

	if (!is_of_idling && cpu->held_back.count - cpu->held_of_idling == HELD_BACK_MAX)
		settle_step(power, cpu, true);
	if (cpu->step_ended == NEVER) {
		apply(power, cpu, news);
	} else if (!is_of_idling || cpu->held_of_idling < HELD_BACK_MAX) {
		*VECTOR_PUSH(&cpu->held_back) = *news;
		cpu->held_of_idling += is_of_idling;
	}
}

static inline void announce(struct power *power, unsigned int number, struct news news)
{
	struct cpu_power *cpu = cpu_power(power, number);

	cpu->is_named = true;
	deliver(power, cpu, &news);
}

void power_advance(struct power *power, int64_t time)
{
	const struct context *context = power->context;

	if (power->has_initial_frequencies || time < context->window_start)
		return;
	power->has_initial_frequencies = true;
	VECTOR_EACH(initial, &context->settings->initial_frequencies)
		announce(power, initial->cpu,
			 (struct news){ context->window_start, SAMPLED_FREQUENCY, initial->khz });
}

static void on_frequency(void *power, const struct event *event)
{
	const struct cpu_state *fields = EVENT_FIELDS(cpu_state, event);

	power_advance(power, event->time);
	announce(power, fields->cpu_id, (struct news){ event->time, NEW_FREQUENCY, fields->state });
}

static void on_marker(void *power, const struct event *event)
{
	power_advance(power, event->time);
	announce(power, event->frequency.cpu,
		 (struct news){ event->time, SAMPLED_FREQUENCY, event->frequency.khz });
}

static void on_idle(void *power, const struct event *event)
{
	const struct cpu_state *fields = EVENT_FIELDS(cpu_state, event);

	power_advance(power, event->time);
	announce(power, fields->cpu_id,
		 (struct news){ event->time, NEW_IDLE_STATE, fields->state });
}

static void on_step(void *power, const struct event *event)
{
	const struct hotplug_step *step = EVENT_FIELDS(hotplug_step, event);

	power_advance(power, event->time);

	struct cpu_power *cpu = cpu_power(power, step->cpu);

	cpu->is_going_down = step->target == CPUHP_OFFLINE;
	settle_step(power, cpu, !cpu->is_going_down);
	if (!cpu->is_going_down && cpu->state.activity == ACTIVITY_OFFLINE)
		change(power, cpu, event->time, POWER_UNKNOWN);
}

static void on_step_end(void *power, const struct event *event)
{
	const struct hotplug_step *step = EVENT_FIELDS(hotplug_step, event);

	power_advance(power, event->time);

	struct cpu_power *cpu = cpu_power(power, step->cpu);

	settle_step(power, cpu, false);
	/*
	 * A driver that registers a callback has it run on each CPU, and the boot CPU may then show
	 * the target 0. Such a step leaves the CPU in a state above itself, as no step down does.
	 */
	if (step->state > step->idx)
		cpu->is_going_down = false;
	if (cpu->is_going_down)
		cpu->step_ended = event->time;
}

static void on_gap(void *state, const struct event *event)
{
	struct power *power = state;

	power_advance(power, event->time);
	VECTOR_EACH(cpu, &power->cpus) {
		bool is_own = event->cpu == cpu - power->cpus.at;

		deliver(power, cpu, &(struct news){ event->time, is_own ? OWN_GAP : OTHER_GAP });
	}
	if (!power->context->settings->bridge_gaps && event->time <= power->context->window_end)
		power->blind_until = MAX(power->blind_until, event->gap.end);
}

static void on_idle_gap(void *power, const struct event *event)
{
	deliver(power, cpu_power(power, event->cpu),
		&(struct news){ event->time, IDLE_STATES_LOST });
}

static const struct subscription hotplug_events[] = {
	{ &cpuhp_enter, on_step },
	{ &cpuhp_multi_enter, on_step },
	{ &cpuhp_exit, on_step_end },
	{ NULL },
};

const struct subscription frequency_events[] = {
	{ &cpu_frequency, on_frequency },
	{ FREQUENCY_MARKERS, on_marker },
	{ .tracker = hotplug_events },
	{ GAPS, on_gap },
	{ NULL },
};

const struct subscription idle_events[] = {
	{ &cpu_frequency }, /* Advice on what to record names it first. */
	{ &cpu_idle, on_idle }, { .part = frequency_events }, { GAPS, on_idle_gap }, { NULL },
};

bool frequency_is_known(const struct settings *settings, const struct recording *recording)
{
	return settings->initial_frequencies.count || recording_holds(recording, &cpu_frequency) ||
	       recording_holds(recording, FREQUENCY_MARKERS);
}

void power_finish(struct power *power)
{
	power_advance(power, INT64_MAX);
	VECTOR_EACH(cpu, &power->cpus) {
		settle_step(power, cpu, true);
		end_blindness(power, cpu, power->context->recording->found.last);
	}
}

void power_warn(const struct power *power, struct notes *warnings)
{
	SCOPED(free) struct text cost = { 0 };

	/* A gap costs nothing if no frequency was known yet, and no event came during it. */
	if (power->blind_time)
		text_printf(&cost, "%s of CPU time at a known frequency",
			    duration_text(power->blind_time).at);
	if (power->ignored)
		text_printf(&cost, "%s%" PRIu64 " frequency event%s", cost.count ? " and " : "",
			    power->ignored, plural(power->ignored));
	if (cost.count)
		notes_add(warnings,
			  "a gap could hide a change of any CPU's frequency, which cost %s; "
			  "--bridge-gaps keeps the last frequency seen instead",
			  cost.at);
	if (power->markers_disagree)
		notes_add(
			warnings,
			"frequency markers disagree with no cpu_frequency event between them: this "
			"driver does not trace its changes, and the figures are samples");
}

void power_deinit(struct power *power)
{
	VECTOR_EACH(cpu, &power->cpus)
		free(cpu->held_back.at);
	free(power->cpus.at);
}

bool power_names_cpu(const struct power *power, unsigned int cpu)
{
	return cpu < power->cpus.count && power->cpus.at[cpu].is_named;
}
