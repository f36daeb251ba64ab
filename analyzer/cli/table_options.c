#include "analyzer/cli/help.h"
#include "analyzer/cli/table_command.h"
#include "analyzer/engine/kallsyms_file.h"
#include "analyzer/machine/stacks.h"
#include "util/text.h"

static struct error *add_trace(void *target, const char *value)
{
	struct table_options *options = target;

	VECTOR_EACH(trace, &options->traces) {
		if (text_equal(value, "-") && text_equal(*trace, "-"))
			return error_new("standard input can be read only once");
	}
	*VECTOR_PUSH(&options->traces) = value;
	return NULL;
}

/* --where adds up, so keeping only the last of these would be a surprise. */
static struct error *set_list(void *target, const char *value)
{
	const char **list = target;

	if (*list)
		return error_new("give it once, with commas: %s,%s", *list, value);
	*list = value;
	return NULL;
}

static struct error *set_unit(void *target, const char *value)
{
	return time_unit_find(value, &((struct table_options *)target)->unit);
}

static struct error *set_format(void *target, const char *value)
{
	return output_format_find(value, &((struct table_options *)target)->format);
}

#define OPTION(member) .offset = offsetof(struct table_options, member)

static const struct flag shape_flags[] = {
	{ "total", 0, NULL, "one bucket for the whole window, largest first value first",
	  OPTION(total) },
	{ "sort", 0, "COLUMN", "order --total by this key or value instead", OPTION(typed.sort) },
	{ "by", 0, "KEY,...", "the key columns; others are summed over, and 'none' keeps no key",
	  set_list, OPTION(typed.by) },
	{ "values", 0, "VALUE,...", "the value columns", set_list, OPTION(typed.values) },
	{ "where", 0, "KEY=MATCH",
	  "keep what matches, or with != drop it; text takes * and ?, numbers 0-3,6 or <, <=, >, >=; may be repeated",
	  add_condition, OPTION(where) },
	{ "wide", 0, NULL, "a row for every bucket and a column for each key value",
	  OPTION(typed.wide) },
	{ "longer-than", 0, "DURATION", "count only stretches that are longer", set_longer_than,
	  OPTION(typed) },
	{ "worst", 0, "N", "list the N longest stretches of the first value that is a time",
	  set_worst, OPTION(typed) },
	{ "histogram", 0, "VALUE", "count stretches, or bytes, in powers of two",
	  OPTION(typed.histogram) },
	{ "bin", 0, "WIDTH", "give --histogram bins of this width instead, such as 10us",
	  OPTION(typed.bin) },
	{ NULL },
};

static const struct flag form_flags[] = {
	{ "relative", 0, NULL, "count start from the first bucket, not on the trace clock",
	  OPTION(typed.relative) },
	{ "wall-clock", 0, NULL,
	  "add a first column time, with the date of start in ISO 8601 and UTC",
	  OPTION(wall_clock) },
	{ "unit", 0, "UNIT", "of all time columns: ns (default), us, ms or s", set_unit },
	{ "format", 0, "FORMAT", "csv (default), tsv, excel, excel-eu, json, table or folded",
	  set_format },
	{ "input", 'i', "TRACE", "a trace to read", add_trace },
	{ "output", 'o', "FILE", "write there; the file is replaced whole or not at all",
	  OPTION(output) },
	{ "strict", 0, NULL, "exit with 3 if events were lost", OPTION(strict) },
	{ NULL },
};

static struct flag_groups list_groups(const struct analysis *analysis,
				      struct table_options *options)
{
	struct settings *settings = &options->settings;
	struct flag_groups groups = { 0 };

	flag_groups_add(&groups, interval_flags, settings);
	flag_groups_add(&groups, window_flags, settings);
	flag_groups_add(&groups, shape_flags, options);
	flag_groups_add_sets(&groups, analysis->options, settings);
	if (keys_stack_needs(analysis, ALL_KEYS))
		flag_groups_add_sets(&groups, OPTION_SETS(&stack_options), settings);
	flag_groups_add(&groups, symbol_flags, settings);
	flag_groups_add(&groups, form_flags, options);
	flag_groups_add(&groups, thread_flags, settings);
	return groups;
}

static struct error *check_combination(const struct table_options *options)
{
	const struct query_text *query = &options->typed;
	const struct {
		const char *name;
		bool given;
		const char *excludes;
	} flags[] = {
		{ "total", options->total },
		{ "wide", query->wide, "sort" },
		{ "worst", query->worst, "total wide histogram" },
		{ "histogram", query->histogram, "total wide values" },
		{ "by", query->by },
		{ "values", query->values },
		{ "unit", options->unit && options->unit->decimals },
		{ "sort", query->sort },
		{ "wall-clock", options->wall_clock, "histogram classic" },
		{ "classic", query->classic, "total wide worst histogram by values unit sort" },
	};

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		for (size_t other = 0; flags[i].given && other < COUNT_OF(flags); other++) {
			if (flags[other].given &&
			    strstr(flags[i].excludes ?: "", flags[other].name))
				return error_new("--%s does not go with --%s", flags[i].name,
						 flags[other].name);
		}
	}
	if (query->bin && !query->histogram)
		return error_new("--bin needs --histogram VALUE");
	return query->sort && !options->total
		       ? error_new("--sort needs --total: other tables are in time order")
		       : NULL;
}

/* A format that shows one value's totals needs no --total. */
static struct error *settle_one_total(struct table_options *options)
{
	struct query_text *query = &options->typed;
	const char *format = options->format->name;
	const char *other = query->wide		  ? "wide"
			    : query->worst	  ? "worst"
			    : query->histogram	  ? "histogram"
			    : query->classic	  ? "classic"
			    : options->wall_clock ? "wall-clock"
						  : NULL;

	if (other)
		return error_new("--format %s prints totals, and does not go with --%s", format,
				 other);
	if (query->values && strchr(query->values, ','))
		return error_new("--format %s prints one value, and --values names several",
				 format);
	options->total = query->one_value = true;
	return NULL;
}

static struct error *check_output(const struct table_options *options)
{
	TRY(check_not_workbook(options->output));
	if (options->settings.kallsyms)
		TRY(check_not_overwritten(options->output, options->settings.kallsyms));
	VECTOR_EACH(trace, &options->traces)
		TRY(check_not_overwritten(options->output, *trace));
	return NULL;
}

static struct error *check_forks(const struct table_options *options)
{
	const struct query *query = options->query;

	if (!options->settings.follow_forks)
		return NULL;
	VECTOR_EACH(condition, &query->conditions) {
		if (text_equal(condition->name, "pid"))
			return NULL;
	}
	return error_new("--follow-forks needs --where pid=N");
}

struct error *table_options_parse(struct table_options *options, const struct analysis *analysis,
				  int argc, char **argv)
{
	struct query_text *query = &options->typed;

	settings_init(&options->settings);
	options->format = output_formats;

	SCOPED(free) struct flag_groups groups = list_groups(analysis, options);
	struct command_line line = { analysis->name, groups.at, add_trace, options,
				     options->inherited };

	TRY(flags_parse(&line, argc, argv));
	if (line.wants_help)
		return help_for_table(analysis, groups.at);
	if (!options->traces.count)
		*VECTOR_PUSH(&options->traces) = DEFAULT_TRACE;
	query->classic = options->settings.classic;
	if (options->format->is_one_total)
		TRY(settle_one_total(options));
	TRY(check_combination(options));
	TRY(check_output(options));
	if (options->format->for_spreadsheet) {
		query->relative = true;
		if (!options->unit)
			TRY(time_unit_find("ms", &options->unit));
	}
	query->shape = options->total	  ? SHAPE_TOTAL
		       : query->worst	  ? SHAPE_WORST
		       : query->histogram ? SHAPE_HISTOGRAM
					  : SHAPE_BUCKETS;
	query->settings = &options->settings;
	query->where = options->where.at;
	query->where_count = options->where.count;
	TRY(query_create(analysis, query, &options->query));
	return check_forks(options);
}

void table_options_scope_end(struct table_options *options)
{
	settings_scope_end(&options->settings);
	query_scope_end(&options->query);
	free(options->where.at);
	free(options->traces.at);
}
