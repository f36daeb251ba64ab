#include "analyzer/machine/unrecorded_cpus.h"

/* Among the facts for the next pass: this CPU was not recorded. CPU_UNKNOWN stands for any. */
static const char unrecorded;
#define UNRECORDED_FACT(cpu) MAP_KEY((uintptr_t)&unrecorded, (cpu))

static bool is_unrecorded(const struct unrecorded_cpus *cpus, unsigned int cpu)
{
	return map_find(cpus->context->late_facts, UNRECORDED_FACT(cpu));
}

void unrecorded_cpus_start(struct unrecorded_cpus *cpus)
{
	cpus->any = is_unrecorded(cpus, CPU_UNKNOWN);
}

void unrecorded_cpus_finish(const struct unrecorded_cpus *cpus)
{
	for (size_t cpu = 0; cpu < cpus->cpus.count; cpu++) {
		if (!cpus->cpus.at[cpu].is_named ||
		    cpu_was_recorded(&cpus->context->recording->found, cpu))
			continue;
		map_insert(cpus->context->late_facts, UNRECORDED_FACT(cpu));
		map_insert(cpus->context->late_facts, UNRECORDED_FACT(CPU_UNKNOWN));
	}
}

bool may_have_run_unseen(const struct unrecorded_cpus *cpus, const struct placement *placement,
			 unsigned int last_cpu)
{
	if (!cpus->any)
		return false;
	if (placement->cpu == CPU_UNKNOWN || is_unrecorded(cpus, placement->cpu))
		return true;

	/* No event dates a move, but a CPU that goes idle has no thread waiting on it. */
	bool has_left = waited_cpu(cpus, placement->cpu).went_idle > placement->time;

	if (last_cpu == CPU_UNKNOWN)
		return has_left || !placement->is_sure;
	return has_left && waited_cpu(cpus, last_cpu).went_idle > placement->time;
}
