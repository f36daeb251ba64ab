/* The options that several commands take. */
#include "analyzer/cli/command.h"
#include "analyzer/engine/kallsyms_file.h"
#include "analyzer/tables/option_sets.h"

#define THREADS_MAX 256

static struct error *set_interval(void *target, const char *value)
{
	struct settings *settings = target;

	settings->has_interval = true;
	TRY(duration_parse(value, &settings->interval));
	return settings->interval ? NULL : error_new("a bucket cannot be of no length");
}

static struct error *set_from(void *target, const char *value)
{
	return moment_parse(value, &((struct settings *)target)->from);
}

static struct error *set_to(void *target, const char *value)
{
	struct settings *settings = target;

	if (settings->to.type == MOMENT_AFTER_START)
		return error_new("it does not go with --length");
	return moment_parse(value, &settings->to);
}

static struct error *set_length(void *target, const char *value)
{
	struct settings *settings = target;

	if (settings->to.type && settings->to.type != MOMENT_AFTER_START)
		return error_new("it does not go with --to");
	/* Otherwise a wait from before the first record would move the start, and add to the
	 * length. */
	if (!settings->from.type)
		TRY(moment_parse("+0s", &settings->from));
	settings->to = (struct moment){ MOMENT_AFTER_START, .typed = value };
	TRY(duration_parse(value, &settings->to.ns));
	return settings->to.ns ? NULL : error_new("a window cannot be of no length");
}

static struct error *set_jobs(void *target, const char *value)
{
	int64_t jobs;

	TRY(number_parse(value, 1, THREADS_MAX, &jobs));
	((struct settings *)target)->threads = jobs;
	return NULL;
}

const struct flag interval_flags[] = {
	{ "interval", 'I', "DURATION", "bucket width, in ns, us, ms, s or min (default 100ms)",
	  set_interval },
	{ NULL },
};

const struct flag window_flags[] = {
	{ "from", 0, "TIME",
	  "start at 17.25 (trace-clock seconds), +500ms (from the first record), -10s (from the last), marker:TEXT or a date in ISO 8601",
	  set_from },
	{ "to", 0, "TIME", "end there", set_to },
	{ "length", 0, "DURATION", "or end this long after the start", set_length },
	{ NULL },
};

const struct flag thread_flags[] = {
	{ "jobs", 'j', "N", "threads; the output never depends on it", set_jobs },
	{ NULL },
};

struct error *add_condition(void *conditions, const char *value)
{
	*VECTOR_PUSH((struct conditions_typed *)conditions) = value;
	return NULL;
}

struct error *set_worst(void *query, const char *value)
{
	int64_t count;

	TRY(number_parse(value, 1, WORST_MAX, &count));
	((struct query_text *)query)->worst = count;
	return NULL;
}

struct error *set_longer_than(void *query, const char *value)
{
	struct query_text *text = query;

	text->has_longer_than = true;
	return duration_parse(value, &text->longer_than);
}

void flag_groups_add_all_tables(struct flag_groups *groups, struct settings *settings)
{
	SCOPED(free) const struct option_set **sets = option_sets_for_all_tables();

	flag_groups_add(groups, interval_flags, settings);
	flag_groups_add(groups, window_flags, settings);
	flag_groups_add_sets(groups, sets, settings);
	flag_groups_add(groups, symbol_flags, settings);
	flag_groups_add(groups, thread_flags, settings);
}
