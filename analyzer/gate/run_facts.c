#include "analyzer/gate/run_facts.h"

#include "util/text.h"

/* A long history may have a new kernel in every build. */
#define CHANGES_NAMED_MAX 5

char *runs_describe_window(const struct run_groups *groups)
{
	static const char *const bounds[] = { "from", "to", "length" };
	const struct metrics *newest = groups->at[groups->count - 1].at->metrics;
	int64_t shortest = INT64_MAX, longest = 0;
	struct text text = { 0 };

	for (size_t i = 0; i < COUNT_OF(bounds); i++) {
		const char *value = metrics_option(newest, bounds[i]);

		if (value)
			text_printf(&text, "%s--%s %s", text.count ? " " : "", bounds[i], value);
	}
	if (!text.count)
		text_printf(&text, "the whole recording");
	for (size_t i = 0; i < groups->count; i++) {
		VECTOR_EACH(run, &groups->at[i]) {
			shortest = MIN(shortest, metrics_window(run->metrics));
			longest = MAX(longest, metrics_window(run->metrics));
		}
	}
	text_printf(&text, ", %s", duration_text(shortest).at);
	if (!text_equal(duration_text(shortest).at, duration_text(longest).at))
		text_printf(&text, " to %s", duration_text(longest).at);
	text_printf(&text, " long");
	return text.at;
}

/* Runs that do not tell FACT are passed over. */
static void warn_of_fact(const struct run_groups *groups, enum machine_fact fact,
			 struct notes *warnings)
{
	static const char *const nouns[MACHINE_FACTS] = { "kernel", "architecture",
							  "number of CPUs" };
	SCOPED(free) struct text changes = { 0 };
	const char *last = NULL;
	size_t count = 0;

	for (size_t i = 0; i < groups->count; i++) {
		bool starts_group = true;

		VECTOR_EACH(run, &groups->at[i]) {
			const char *value = run->metrics->machine[fact];

			if (!value)
				continue;
			if ((!last || !text_equal(value, last)) && count++ <= CHANGES_NAMED_MAX)
				text_printf(&changes, "%s%s in '%s'", last ? ", then " : "", value,
					    starts_group ? groups->names[i] : run->name);
			starts_group = false;
			last = value;
		}
	}
	if (count > 1)
		notes_add(warnings, "the runs' machines differ: the %s is %s%s", nouns[fact],
			  changes.at, count > CHANGES_NAMED_MAX + 1 ? ", and so on" : "");
}

void runs_warn_of_machines(const struct run_groups *groups, struct notes *warnings)
{
	for (enum machine_fact fact = 0; fact < MACHINE_FACTS; fact++)
		warn_of_fact(groups, fact, warnings);
}
