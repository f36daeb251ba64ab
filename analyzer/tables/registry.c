#include "analyzer/tables/registry.h"

#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/task_names.h"
#include "util/text.h"

/* A line for each table: TABLE(NAME) stands for the NAME_analysis that NAME.c defines. */
#define TABLES            \
	TABLE(locks)      \
	TABLE(rt)         \
	TABLE(freq)       \
	TABLE(wakeups)    \
	TABLE(io)         \
	TABLE(levels)     \
	TABLE(spans)      \
	TABLE(counts)     \
	TABLE(contention) \
	TABLE(states)     \
	TABLE(irq)        \
	TABLE(periodic)

#define TABLE(name) extern const struct analysis name##_analysis;
TABLES
#undef TABLE

#define TABLE(name) &name##_analysis,
const struct analysis *const analyses[] = { TABLES NULL };
#undef TABLE

const struct analysis *analysis_find(const char *name)
{
	const struct analysis *const *analysis = analyses;

	while (*analysis && !text_equal((*analysis)->name, name))
		analysis++;
	return *analysis;
}

struct error *analyses_list_events(struct tracepoints *list, const struct settings *settings)
{
	SCOPED(free) struct subscribed_events events = { 0 };

	subscriptions_flatten(task_name_events, ALL_KEYS, &events);
	subscriptions_flatten(process_events, ALL_KEYS, &events);
	subscriptions_flatten(cgroup_events, ALL_KEYS, &events);
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		subscriptions_flatten((*analysis)->events, ALL_KEYS, &events);
	/* Those that options name come last, so that a record gives their events last. */
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		if ((*analysis)->add_events)
			(*analysis)->add_events(settings, &events);
	}
	VECTOR_EACH(event, &events)
		TRY(tracepoints_add(list, event->tracepoint));
	return NULL;
}

const struct option_set **option_sets_where(bool (*is_wanted)(const struct analysis *table,
							      const struct option_set *set))
{
	VECTOR(const struct option_set *) sets = { 0 };

	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		for (const struct option_set *const *set = (*analysis)->options; set && *set;
		     set++) {
			bool is_new = is_wanted(*analysis, *set);

			VECTOR_EACH(listed, &sets)
				is_new &= *listed != *set;
			if (is_new)
				*VECTOR_PUSH(&sets) = *set;
		}
	}
	*VECTOR_PUSH(&sets) = NULL;
	return sets.at;
}

static bool is_for_all_tables(const struct analysis *table UNUSED, const struct option_set *set)
{
	return set->for_all_tables;
}

const struct option_set **option_sets_for_all_tables(void)
{
	return option_sets_where(is_for_all_tables);
}
