#include "analyzer/tables/freq_limits.h"

#include <inttypes.h>

struct policy_limits {
	uint32_t min_freq, max_freq, cpu_id;
};

static const struct tracepoint cpu_frequency_limits = {
	"power",
	"cpu_frequency_limits",
	FIELDS(FIELD(policy_limits, min_freq, FIELD_UNSIGNED, .text_name = "min"),
	       FIELD(policy_limits, max_freq, FIELD_UNSIGNED, .text_name = "max"),
	       FIELD(policy_limits, cpu_id, FIELD_CPU)),
};

static void on_limits(void *limits, const struct event *event)
{
	const struct policy_limits *fields = EVENT_FIELDS(policy_limits, event);
	struct cpu_limits *cpu = VECTOR_REACH((struct freq_limits *)limits, fields->cpu_id);

	if (!cpu->first_khz) {
		cpu->min_khz = MAX(cpu->min_khz, fields->min_freq);
		cpu->max_khz =
			cpu->leads_cluster ? MIN(cpu->max_khz, fields->max_freq) : fields->max_freq;
	}
	cpu->leads_cluster = true;
}

const struct subscription freq_limits_events[] = {
	{ &cpu_frequency_limits, on_limits, .is_not_recorded_by_default = true },
	{ NULL },
};

void freq_limits_note_frequency(struct freq_limits *limits, unsigned int cpu, int64_t time,
				uint32_t khz)
{
	struct cpu_limits *noted = VECTOR_REACH(limits, cpu);

	if (!noted->first_khz) {
		noted->first_khz = khz;
		noted->known_from = time;
	}
}

/* A first change to the pinned frequency shows that the CPU was at another one before. */
static bool is_pinned_until_after(const struct cpu_limits *cpu, int64_t time)
{
	return cpu->min_khz && cpu->min_khz == cpu->max_khz && cpu->first_khz != cpu->min_khz &&
	       (!cpu->first_khz || cpu->known_from > time);
}

/* No event says which CPUs share a policy. Most often they are neighbours that change together. */
static size_t last_of_cluster(const struct freq_limits *limits, size_t first, size_t cpus)
{
	size_t next = first + 1;

	for (; next < MAX(cpus, limits->count); next++) {
		struct cpu_limits cpu =
			next < limits->count ? limits->at[next] : (struct cpu_limits){ 0 };

		if (cpu.leads_cluster || cpu.first_khz != limits->at[first].first_khz)
			break;
	}
	return next - 1;
}

bool freq_limits_advise(const struct freq_limits *limits, size_t cpus, int64_t time,
			struct text *text)
{
	SCOPED(free) struct text pins = { 0 }, options = { 0 };

	for (size_t first = 0; first < limits->count; first++) {
		const struct cpu_limits *cpu = &limits->at[first];

		if (!is_pinned_until_after(cpu, time))
			continue;

		size_t last = last_of_cluster(limits, first, cpus);

		text_list(&pins, "the cluster of CPU %zu at %" PRIu32 " kHz", first, cpu->min_khz);
		text_printf(&options, " --initial-freq %zu", first);
		if (last > first)
			text_printf(&options, "-%zu", last);
		text_printf(&options, "=%" PRIu32, cpu->min_khz);
	}
	if (pins.count)
		text_printf(
			text,
			"cpu_frequency_limits pins %s, and the kernel logs only changes, so that "
			"frequency is unknown; if these CPUs ran at it, state it with%s",
			pins.at, options.at);
	return pins.count;
}
