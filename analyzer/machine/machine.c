#include "analyzer/machine/machine.h"

#define MEMBER(member) offsetof(struct machine, member)

const struct machine_part machine_parts[] = {
	{ task_name_events, MEMBER(names) },
	{ process_events, MEMBER(processes) },
	{ cgroup_events, MEMBER(cgroups) },
	{ frequency_events, MEMBER(power) },
	{ idle_events, MEMBER(power) },
	{ run_frequency_events, MEMBER(runs) },
	{ cpu_run_events, MEMBER(runs) },
	{ throttle_events, MEMBER(throttles) },
	{ task_state_events, MEMBER(states) },
	{ interrupt_events, MEMBER(interrupts) },
	{ timer_events, MEMBER(timers) },
	{ sleep_reason_events, MEMBER(reasons) },
	{ sample_events, MEMBER(samples) },
	{ activity_events, MEMBER(activities) },
	{ suspend_events, MEMBER(suspends) },
	{ exit_events, MEMBER(exits), .is_late = true },
	{ NULL },
};

static bool keeps(const struct machine *machine, const struct subscription *part)
{
	return machine_parts_have(&machine->kept, part);
}

void machine_init(struct machine *machine, const struct settings *settings,
		  const struct recording *recording, struct map *late_facts)
{
	const struct context *context = &machine->context;
	const struct watchers *watchers = &machine->watchers;
	struct threads *threads = &machine->threads;

	/* Where records have no flags, only the handlers tell which timers an interrupt has set. */
	if (keeps(machine, timer_events) && !recording->has_contexts)
		machine_parts_add(&machine->kept, interrupt_events);
	machine->context =
		(struct context){ &machine->feed, settings, recording, .late_facts = late_facts };
	threads_init(threads);
	machine->names = (struct task_names){ recording, threads };
	machine->processes = (struct processes){ context, threads, keeps(machine, tgid_events) };
	machine->cgroups = (struct cgroups){ context, threads, &machine->processes };
	if (keeps(machine, cgroup_events))
		cgroups_start(&machine->cgroups);
	machine->suspends = (struct suspend_steps){ watchers };
	machine->power = (struct power){ context, watchers };
	machine->runs =
		(struct cpu_runs){ context, threads, watchers, .cgroups = &machine->cgroups };
	if (keeps(machine, run_frequency_events))
		machine->runs.power = &machine->power;
	machine->states = (struct task_states){ context, threads, watchers, { context } };
	if (keeps(machine, timer_events))
		machine->states.timers = &machine->timers;
	if (keeps(machine, interrupt_events))
		machine->states.interrupts = &machine->interrupts;
	unrecorded_cpus_start(&machine->states.cpus);
	interrupts_init(&machine->interrupts, recording, watchers);
	timers_init(&machine->timers, recording, threads, watchers, &machine->interrupts);
	machine->reasons = (struct sleep_reasons){ &machine->states };
	machine->samples.watchers = watchers;
	stack_tracker_init(&machine->samples.stacks, settings, recording);
	machine->throttles = (struct throttles){ &machine->states, &machine->processes };
	activities_init(&machine->activities, &machine->states);
	machine->exits = (struct exits){ threads, watchers };
}

void machine_finish(struct machine *machine)
{
	if (keeps(machine, cgroup_events))
		cgroups_finish(&machine->cgroups);
	timers_finish(&machine->timers);
	hand_out(&machine->watchers, &(struct slice){ .kind = SLICE_END });
	if (keeps(machine, frequency_events))
		power_finish(&machine->power);
	if (keeps(machine, cpu_run_events))
		cpu_runs_finish(&machine->runs);
	task_states_finish(&machine->states);
	interrupts_finish(&machine->interrupts);
	if (keeps(machine, activity_events))
		activities_finish(&machine->activities);
}

void machine_deinit(struct machine *machine)
{
	watchers_deinit(&machine->watchers);
	threads_deinit(&machine->threads);
	free(machine->kept.at);
	feed_deinit(&machine->feed);
	cgroups_deinit(&machine->cgroups);
	power_deinit(&machine->power);
	cpu_runs_deinit(&machine->runs);
	task_states_deinit(&machine->states);
	interrupts_deinit(&machine->interrupts);
	timers_deinit(&machine->timers);
	stack_tracker_deinit(&machine->samples.stacks);
	activities_deinit(&machine->activities);
	free(machine->throttles.cpus.at);
	free(machine->reasons.completions.at);
}
