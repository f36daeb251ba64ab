#include "formats/power/power_model.h"

#include <inttypes.h>

#include "formats/events/event.h"
#include "util/number.h"

struct error *power_model_add(struct power_model *model, const char *cpus, struct power_entry entry)
{
	SCOPED(free) struct ranges ranges = { 0 };
	SCOPED(free) char *list = xstrdup(cpus);

	/* cpufreq's related_cpus has spaces between its numbers. */
	for (char *at = list; *at; at++) {
		if (*at == ' ' && at > list && is_digit(at[-1]) && is_digit(at[1]))
			*at = ',';
	}
	TRY(ranges_parse(list, &ranges));
	VECTOR_EACH(range, &ranges) {
		if (range->high >= CPUS_MAX)
			return error_new("'%s' passes the limit of %d CPUs", cpus, CPUS_MAX);
		if (model->count + (range->high - range->low) >= POWER_ENTRIES_MAX)
			return error_new("it passes the limit of %d powers", POWER_ENTRIES_MAX);
		for (entry.cpu = range->low; entry.cpu <= range->high; entry.cpu++)
			*VECTOR_PUSH(model) = entry;
	}
	return NULL;
}

static int by_state(const void *left, const void *right)
{
	const struct power_entry *a = left, *b = right;

	return ORDER(a->cpu, b->cpu) ?: ORDER(a->idle_state, b->idle_state) ?: ORDER(a->khz, b->khz);
}

struct error *power_model_finish(struct power_model *model)
{
	bool has_running = false;

	VECTOR_SORT(model, by_state);
	VECTOR_EACH(entry, model) {
		has_running |= entry->idle_state == NOT_IDLE;
		if (entry == model->at || by_state(entry - 1, entry) ||
		    entry[-1].microwatts == entry->microwatts)
			continue;
		if (entry->idle_state != NOT_IDLE)
			return error_new("CPU %" PRIu32 " has two powers in idle state %" PRId32,
					 entry->cpu, entry->idle_state);
		return error_new("CPU %" PRIu32 " has two powers at %" PRIu32 " kHz", entry->cpu,
				 entry->khz);
	}
	return has_running ? NULL : error_new("it gives no CPU's power at any frequency");
}

/* The index of the first entry that is not below SOUGHT. */
static size_t search(const struct power_model *model, struct power_entry sought)
{
	return COUNT_BEFORE(model->at, model->count, by_state(item, &sought) < 0);
}

static const struct power_entry *entry_of(const struct power_model *model, size_t index,
					  unsigned int cpu, int32_t idle_state)
{
	const struct power_entry *entry = index < model->count ? &model->at[index] : NULL;

	return entry && entry->cpu == cpu && entry->idle_state == idle_state ? entry : NULL;
}

const struct power_entry *power_model_running(const struct power_model *model, unsigned int cpu,
					      uint32_t khz)
{
	size_t index = search(model, (struct power_entry){ cpu, NOT_IDLE, khz });

	return entry_of(model, index, cpu, NOT_IDLE) ?: entry_of(model, index - 1, cpu, NOT_IDLE);
}

static const struct power_entry *idle_at(const struct power_model *model, unsigned int cpu,
					 int32_t idle_state, uint32_t khz)
{
	const struct power_entry *entry =
		entry_of(model, search(model, (struct power_entry){ cpu, idle_state, khz }), cpu,
			 idle_state);

	return entry && entry->khz == khz ? entry : NULL;
}

const struct power_entry *power_model_idle(const struct power_model *model, unsigned int cpu,
					   int32_t idle_state, uint32_t khz)
{
	return idle_at(model, cpu, idle_state, khz)
		       ?: idle_at(model, cpu, idle_state, ANY_FREQUENCY);
}
