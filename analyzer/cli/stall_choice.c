#include "analyzer/cli/stall_choice.h"

#include "analyzer/engine/kallsyms_file.h"
#include "analyzer/explain/breakdown.h"
#include "analyzer/explain/selection.h"
#include "analyzer/explain/standouts.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/tables/option_sets.h"

#define DEFAULT_WORST 3

void stall_choice_init(struct stall_choice *choice)
{
	settings_init(&choice->settings);
	choice->text.settings = &choice->settings;
}

void stall_choice_scope_end(struct stall_choice *choice)
{
	VECTOR_EACH(query, &choice->queries)
		query_destroy(*query);
	free(choice->queries.at);
	free(choice->where.at);
	settings_scope_end(&choice->settings);
}

struct text tables_with_stalls(void)
{
	struct text names = { 0 };

	for (const struct analysis *const *table = analyses; *table; table++) {
		if ((*table)->stall)
			text_list(&names, "%s", (*table)->name);
	}
	return names;
}

static struct error *set_table(void *target, const char *value)
{
	struct stall_choice *choice = target;
	SCOPED(free) struct text names = tables_with_stalls();

	choice->table = analysis_find(value);
	if (choice->table && (choice->table->stall || text_equal(value, CPU_TIME_SPLIT)))
		return NULL;
	return error_new("'%s' is no table of stalls; those are %s", value, names.at);
}

#define CHOSEN(member) .offset = offsetof(struct stall_choice, member)

const struct flag stall_choice_flags[] = {
	{ "of", 0, "TABLE", "take the stalls of this table", set_table },
	{ "worst", 0, "N",
	  "with --of, the N longest (default: 3); else the N that stand out most (5)", set_worst,
	  CHOSEN(text) },
	{ "assume-wakers", 0, NULL,
	  "where nothing tells a task's wakeups from an interrupt's, follow the task",
	  CHOSEN(assumes_wakers) },
	{ "longer-than", 0, "DURATION", "only stalls that are longer; alone, all of those",
	  set_longer_than, CHOSEN(text) },
	{ "where", 0, "KEY=MATCH", "choose by a key of the --of table; may be repeated",
	  add_condition, CHOSEN(where) },
	{ NULL },
};
const struct flag *const narrowing_flags = stall_choice_flags + 2;

/* A table's other options only shape what it prints. */
static bool changes_stalls(const struct analysis *table, const struct option_set *set)
{
	return table->stall && (set->for_all_tables || set == &all_tasks_options);
}

void flag_groups_add_stall_tables(struct flag_groups *groups, struct settings *settings)
{
	SCOPED(free) const struct option_set **sets = option_sets_where(changes_stalls);

	flag_groups_add_sets(groups, sets, settings);
	flag_groups_add_sets(groups, OPTION_SETS(&stack_options), settings);
	flag_groups_add(groups, symbol_flags, settings);
}

struct error *stall_choice_settle(struct stall_choice *choice, bool is_for_vs)
{
	SCOPED(free) struct text names = tables_with_stalls();

	choice->text.where = choice->where.at;
	choice->text.where_count = choice->where.count;
	if (choice->table && !choice->table->stall && !is_for_vs)
		return error_new(
			"'%s' is no table of stalls, and only goes with --vs; those are %s",
			choice->table->name, names.at);
	if (choice->where.count && !choice->table)
		return error_new("--where needs --of, whose table has the keys");
	return NULL;
}

struct error *stall_choice_plan(struct stall_choice *choice)
{
	struct query_text *text = &choice->text;
	struct query *query;

	if (!text->worst)
		text->worst = text->has_longer_than ? WORST_MAX
			      : choice->table	    ? DEFAULT_WORST
						    : DEFAULT_FINDINGS;
	for (const struct analysis *const *table = analyses; *table; table++) {
		if (!(*table)->stall || (choice->table && *table != choice->table))
			continue;
		TRY(looks_for_standouts(choice)
			    ? standout_query_create(*table, text->settings, &query)
			    : stall_query_create(*table, text, &query));
		*VECTOR_PUSH(&choice->queries) = query;
	}
	return NULL;
}

struct error *stalls_choose(const struct stall_choice *choice, const char *trace,
			    struct results *results, struct stalls *stalls, bool *is_calm)
{
	bool has_table = false;

	for (size_t i = 0; i < choice->queries.count; i++) {
		if (!results->answers[i].tally)
			continue;
		has_table = true;
		TRY(stalls_add_all(stalls, results->answers[i].tally));
	}
	if (has_table && looks_for_standouts(choice))
		return standouts_choose(results->timeline, choice->assumes_wakers,
					choice->text.worst, stalls, is_calm);
	if (has_table)
		return NULL;
	if (choice->table)
		return TAKE(results->answers->unusable);

	SCOPED(free) struct text names = tables_with_stalls();
	SCOPED(free) char *recipe = analysis_recipe(analysis_find("periodic"), WITH_TRACE_CMD);

	return error_new("'%s' gives none of the tables of stalls, which are %s. Record with '%s'",
			 trace, names.at, recipe);
}
