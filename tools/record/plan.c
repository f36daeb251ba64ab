#include "tools/record/plan.h"

#include "tools/record/optional_events.h"
#include "tools/record/table_events.h"
#include "util/text.h"

static void named_event_deinit(struct named_event *event)
{
	free(event->system);
	free(event->name);
}

void plan_deinit(struct plan *plan)
{
	VECTOR_EACH(event, &plan->extras)
		named_event_deinit(event);
	VECTOR_EACH(event, &plan->enabled)
		named_event_deinit(event);
	VECTOR_EACH(probe, &plan->probes)
		probe_deinit(probe);
	free(plan->probes.at);
	free(plan->extras.at);
	free(plan->enabled.at);
	free(plan->tables.at);
	free(plan->required.at);
	free(plan->cgroup_root);
}

static void add_table(struct plan *plan, const struct analysis *analysis)
{
	VECTOR_EACH(table, &plan->tables)
		if (*table == analysis)
			return;
	*VECTOR_PUSH(&plan->tables) = analysis;
}

static void add_all_tables(struct plan *plan)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		add_table(plan, *analysis);
}

static struct error *unknown_table(const char *name)
{
	SCOPED(free) struct text known = {};

	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		text_list(&known, "%s", (*analysis)->name);
	return error_new("unknown table '%s'; choose from %s, explain, code, all", name, known.at);
}

struct error *plan_add_tables(struct plan *plan, const char *list)
{
	SCOPED(free) char *copy = xstrdup(list);
	char *rest = copy;

	while (rest) {
		const char *name = strsep(&rest, ",");
		const struct analysis *analysis;

		name += strspn(name, " ");
		analysis = analysis_find(name);
		plan->wants_code |= text_equal(name, "code");
		if (analysis)
			add_table(plan, analysis);
		else if (text_equal(name, "all"))
			add_all_tables(plan);
		else if (text_equal(name, "explain") || text_equal(name, "code"))
			TRY(plan_add_tables(plan, EXPLAIN_TABLES));
		else
			return unknown_table(name);
	}
	return NULL;
}

/* The names become parts of a path. */
static size_t name_length(const char *text)
{
	return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
}

struct error *plan_add_extra(struct plan *plan, const char *text, bool wants_stack)
{
	size_t system = name_length(text);
	const char *name = text[system] ? text + system + 1 : NULL;

	if (!system || (name && (!strchr(":/", text[system]) || !*name || name[name_length(name)])))
		return error_new("'%s' is neither SYSTEM:EVENT nor SYSTEM", text);
	*VECTOR_PUSH(&plan->extras) =
		(struct named_event){ xstrndup(text, system), name ? xstrdup(name) : NULL,
				      wants_stack };
	return NULL;
}

struct error *plan_add_probe(struct plan *plan, const char *text)
{
	struct function_probe probe;

	TRY(probe_parse(text, &probe));
	*VECTOR_PUSH(&plan->probes) = probe;
	return NULL;
}

struct error *plan_complete(struct plan *plan)
{
	plan->by_default = !plan->tables.count && !plan->extras.count && !plan->probes.count;
	if (plan->by_default)
		add_all_tables(plan);
	VECTOR_EACH(table, &plan->required)
		add_table(plan, *table);
	VECTOR_EACH(table, &plan->tables) {
		plan->wants_cgroups |= table_has_cgroups(*table);
		if (!table_probe(*table))
			continue;
		TRY(plan_add_probe(plan, table_probe(*table)));
		plan->probes.at[plan->probes.count - 1].table = *table;
	}
	if (plan->wants_cgroups) {
		TRY(plan_add_probe(plan, THREAD_MOVE_PROBE "=" THREAD_MOVE_FUNCTION));
		plan->probes.at[plan->probes.count - 1].is_for_cgroups = true;
	}
	return NULL;
}

struct subscribed_events plan_table_events(const struct plan *plan)
{
	struct subscribed_events wanted = { 0 };

	VECTOR_EACH(table, &plan->tables) {
		SCOPED(free) struct subscribed_events events = table_events(*table);

		VECTOR_EACH(event, &events) {
			if (!subscribes_to(&wanted, event->tracepoint))
				*VECTOR_PUSH(&wanted) = *event;
		}
	}
	return wanted;
}

bool plan_requires(const struct plan *plan, const char *table)
{
	VECTOR_EACH(required, &plan->required) {
		if (text_equal((*required)->name, table))
			return true;
	}
	return false;
}

bool plan_wants(const struct plan *plan, const struct tracepoint *tracepoint)
{
	SCOPED(free) struct subscribed_events wanted = plan_table_events(plan);

	return subscribes_to(&wanted, tracepoint);
}

static void list_optional(const struct optional_event *events,
			  const struct subscribed_events *listed, struct output *output)
{
	for (const struct optional_event *optional = events; optional->name; optional++) {
		bool is_listed = false;

		VECTOR_EACH(event, listed)
			is_listed |= text_equal(event->tracepoint->name, optional->name);
		if (!is_listed)
			output_printf(output, "%s:%s\n", optional->system, optional->name);
	}
}

void plan_list(const struct plan *plan, struct output *output)
{
	SCOPED(free) struct subscribed_events wanted = plan_table_events(plan);

	VECTOR_EACH(event, &wanted)
		if (tracepoint_can_be_enabled(event->tracepoint))
			output_printf(output, "%s:%s\n", event->tracepoint->system,
				      event->tracepoint->name);
	if (plan->wants_cgroups)
		list_optional(events_for_cgroups, &wanted, output);
	if (plan->wants_code)
		list_optional(events_for_code, &wanted, output);
	VECTOR_EACH(extra, &plan->extras)
		output_printf(output, "%s:%s\n", extra->system, extra->name ? extra->name : "*");
	VECTOR_EACH(probe, &plan->probes)
		output_printf(output, PROBE_SYSTEM ":%s_begin\n" PROBE_SYSTEM ":%s_end\n",
			      probe->name, probe->name);
}
