#include "analyzer/state/power.h"

#include <inttypes.h>

/* More events for a CPU than come between two steps of its way down. */
#define HELD_BACK_MAX 64
#define CPUHP_OFFLINE 0
#define NEVER INT64_MAX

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
	VECTOR(struct event) held_back;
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
	power->on_change(power->owner, cpu - power->cpus.at, time, &state);
}

static void end_blindness(struct power *power, struct cpu_power *cpu, int64_t time)
{
	int64_t start = MAX(cpu->blind_since, power->context->window_start);
	int64_t end = MIN(time, power->context->window_end);

	if (start < end)
		power->blind_time = MIN(power->blind_time + (end - start), TIME_MAX);
	cpu->blind_since = NEVER;
}

static void apply_frequency(struct power *power, struct cpu_power *cpu, const struct event *event)
{
	struct power_state state = cpu->state;
	bool is_marker = event->type == EVENT_FREQUENCY_MARKER;

	state.khz = event->power.state;
	if (event->time < power->blind_until) {
		power->ignored += event->time >= power->context->window_start &&
				  event->time <= power->context->window_end;
		cpu->blind_since = MIN(cpu->blind_since, event->time);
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
	end_blindness(power, cpu, event->time);
	change(power, cpu, event->time, state);
}

static void apply_gap(struct power *power, struct cpu_power *cpu, const struct event *gap)
{
	struct power_state state = cpu->state;
	bool bridges = power->context->settings->bridge_gaps;

	/* Any CPU may have logged this one's frequency, or its coming back online. */
	if (gap->cpu == cpu - power->cpus.at || (state.activity == ACTIVITY_OFFLINE && !bridges)) {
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

static void apply(struct power *power, struct cpu_power *cpu, const struct event *event)
{
	if (event->type == EVENT_GAP) {
		apply_gap(power, cpu, event);
	} else if (cpu->state.activity == ACTIVITY_OFFLINE) {
		return;
	} else if (event->type != EVENT_IDLE) {
		apply_frequency(power, cpu, event);
	} else if (event->power.state == IDLE_EXIT) {
		change(power, cpu, event->time,
		       (struct power_state){ cpu->state.khz, KEY_UNKNOWN, ACTIVITY_ACTIVE });
	} else {
		change(power, cpu, event->time,
		       (struct power_state){ cpu->state.khz, event->power.state, ACTIVITY_IDLE });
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
	VECTOR_EACH(event, &cpu->held_back)
		apply(power, cpu, event);
	cpu->held_back.count = 0;
}

static inline void deliver(struct power *power, struct cpu_power *cpu, const struct event *event)
{
	if (cpu->held_back.count == HELD_BACK_MAX)
		settle_step(power, cpu, true);
	if (cpu->step_ended == NEVER)
		apply(power, cpu, event);
	else
		*VECTOR_PUSH(&cpu->held_back) = *event;
}

static void on_hotplug(struct power *power, const struct event *event)
{
	struct cpu_power *cpu = cpu_power(power, event->hotplug.cpu);

	if (event->type == EVENT_HOTPLUG_EXIT) {
		settle_step(power, cpu, false);
		if (cpu->is_going_down)
			cpu->step_ended = event->time;
		return;
	}
	cpu->is_going_down = event->hotplug.target == CPUHP_OFFLINE;
	settle_step(power, cpu, !cpu->is_going_down);
	if (!cpu->is_going_down && cpu->state.activity == ACTIVITY_OFFLINE)
		change(power, cpu, event->time, POWER_UNKNOWN);
}

static inline void on_announcement(struct power *power, const struct event *event)
{
	struct cpu_power *cpu = cpu_power(power, event->power.cpu);

	cpu->is_named = true;
	deliver(power, cpu, event);
}

static void set_initial_frequencies(struct power *power)
{
	power->has_initial_frequencies = true;
	VECTOR_EACH(initial, &power->context->settings->initial_frequencies)
		on_announcement(power, &(struct event){ power->context->window_start,
							.type = EVENT_FREQUENCY_MARKER,
							.power = { initial->cpu, initial->khz } });
}

void power_on_event(struct power *power, const struct event *event)
{
	if (!power->has_initial_frequencies && event->time >= power->context->window_start)
		set_initial_frequencies(power);
	if (event->type == EVENT_GAP) {
		VECTOR_EACH(cpu, &power->cpus)
			deliver(power, cpu, event);
		if (!power->context->settings->bridge_gaps &&
		    event->time <= power->context->window_end)
			power->blind_until = MAX(power->blind_until, event->gap.end);
	} else if (event->type == EVENT_HOTPLUG_ENTER || event->type == EVENT_HOTPLUG_EXIT) {
		on_hotplug(power, event);
	} else if ((FREQUENCY_EVENTS | EVENT_BIT(IDLE)) >> event->type & 1) {
		on_announcement(power, event);
	}
}

void power_finish(struct power *power)
{
	if (!power->has_initial_frequencies)
		set_initial_frequencies(power);
	VECTOR_EACH(cpu, &power->cpus) {
		settle_step(power, cpu, true);
		end_blindness(power, cpu, power->context->recording->found.last);
	}
	if (power->blind_time || power->blind_until > power->context->window_start)
		notes_add(
			power->context->warnings,
			"a gap could hide a change of any CPU's frequency, which cost %s of CPU time at a "
			"known frequency and %" PRIu64 " frequency event%s; --bridge-gaps "
			"keeps the last frequency seen instead",
			duration_text(power->blind_time).at, power->ignored,
			plural(power->ignored));
	if (power->markers_disagree)
		notes_add(
			power->context->warnings,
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
