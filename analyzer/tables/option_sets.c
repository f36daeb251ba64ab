#include "analyzer/tables/option_sets.h"

#include "analyzer/declare/settings.h"

#include <inttypes.h>

#include "util/text.h"

static const struct flag all_tasks_flags[] = {
	{ "all", 0, NULL, "all tasks, not only the real-time ones",
	  .offset = offsetof(struct settings, all_tasks) },
	{ NULL },
};

const struct option_set all_tasks_options = { all_tasks_flags };

static struct error *add_initial_frequency(void *settings, const char *value)
{
	return settings_add_initial_frequency(settings, value);
}

/* "0-3=1416000 4=600000", however the user grouped the CPUs. */
static void describe_frequencies(const void *target, struct text *text)
{
	const struct settings *settings = target;
	SCOPED(free) VECTOR(uint32_t) by_cpu = { 0 };

	VECTOR_EACH(frequency, &settings->initial_frequencies)
		*VECTOR_REACH(&by_cpu, frequency->cpu) = frequency->khz;
	for (size_t low = 0, high; low < by_cpu.count; low = high + 1) {
		for (high = low; high + 1 < by_cpu.count && by_cpu.at[high + 1] == by_cpu.at[low];)
			high++;
		if (!by_cpu.at[low])
			continue;
		text_printf(text, "%s%zu", text->count ? " " : "", low);
		if (high > low)
			text_printf(text, "-%zu", high);
		text_printf(text, "=%" PRIu32, by_cpu.at[low]);
	}
}

static void describe_bridging(const void *settings, struct text *text)
{
	if (((const struct settings *)settings)->bridge_gaps)
		text_printf(text, "on");
}

static const struct flag frequency_flags[] = {
	{ "initial-freq", 0, "CPUS=KHZ",
	  "the frequency at the window's start, as in 0-3=1416000; may be repeated",
	  add_initial_frequency, .describe = describe_frequencies },
	{ "bridge-gaps", 0, NULL, "keep the last frequency seen where events were lost",
	  .offset = offsetof(struct settings, bridge_gaps), .describe = describe_bridging },
	{ NULL },
};

const struct option_set frequency_options = { frequency_flags, .for_all_tables = true };
