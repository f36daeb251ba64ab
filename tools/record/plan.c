#include "tools/record/plan.h"

#include "analyzer/model/needs.h"
#include "tools/record/say.h"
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
	free(plan->extras.at);
	free(plan->enabled.at);
	free(plan->tables.at);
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
	return error_new("unknown table '%s'; choose from %s, all", name, known.at);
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
		if (analysis)
			add_table(plan, analysis);
		else if (text_equal(name, "all"))
			add_all_tables(plan);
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

struct error *plan_add_extra(struct plan *plan, const char *text)
{
	size_t system = name_length(text);
	const char *name = text[system] ? text + system + 1 : NULL;

	if (!system || (name && (!strchr(":/", text[system]) || !*name || name[name_length(name)])))
		return error_new("'%s' is neither SYSTEM:EVENT nor SYSTEM", text);
	*VECTOR_PUSH(&plan->extras) =
		(struct named_event){ xstrndup(text, system), name ? xstrdup(name) : NULL };
	return NULL;
}

void plan_complete(struct plan *plan)
{
	plan->by_default = !plan->tables.count && !plan->extras.count;
	if (plan->by_default)
		add_all_tables(plan);
}

/* Each event of the chosen tables, once. Free `at`. */
static struct subscribed_events wanted_events(const struct plan *plan)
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

bool plan_wants(const struct plan *plan, const struct tracepoint *tracepoint)
{
	SCOPED(free) struct subscribed_events wanted = wanted_events(plan);

	return subscribes_to(&wanted, tracepoint);
}

void plan_list(const struct plan *plan, struct output *output)
{
	SCOPED(free) struct subscribed_events wanted = wanted_events(plan);

	VECTOR_EACH(event, &wanted)
		if (tracepoint_can_be_enabled(event->tracepoint))
			output_printf(output, "%s:%s\n", event->tracepoint->system,
				      event->tracepoint->name);
	VECTOR_EACH(extra, &plan->extras)
		output_printf(output, "%s:%s\n", extra->system, extra->name ? extra->name : "*");
}

static bool is_enabled(const struct plan *plan, const char *system, const char *name)
{
	VECTOR_EACH(event, &plan->enabled)
		if (text_equal(event->name, name) && text_equal(event->system, system))
			return true;
	return false;
}

static bool exists(const struct tracing *tracing, const char *system, const char *name)
{
	return tracefs_event_file_exists(tracing->own, system, name, "enable");
}

static struct error *enable(struct plan *plan, struct tracing *tracing, const char *system,
			    const char *name)
{
	if (is_enabled(plan, system, name))
		return NULL;
	if (tracefs_event_file_write(tracing->own, system, name, "enable", "1") < 0)
		return error_errno("cannot enable %s:%s", system, name);
	*VECTOR_PUSH(&plan->enabled) = (struct named_event){ xstrdup(system), xstrdup(name) };
	return NULL;
}

static struct error *enable_extra(struct plan *plan, struct tracing *tracing,
				  const struct named_event *extra)
{
	char **names = tracefs_system_events(tracing->folder, extra->system);
	struct error *err = NULL;
	bool found = false;

	for (char **name = names; name && *name && !err; name++) {
		if ((extra->name && !text_equal(extra->name, *name)) ||
		    !exists(tracing, extra->system, *name))
			continue;
		found = true;
		err = enable(plan, tracing, extra->system, *name);
	}
	tracefs_list_free(names);
	if (found)
		return err;
	return error_new("this kernel has no event %s:%s; '%s/available_events' lists those it has",
			 extra->system, extra->name ? extra->name : "*", tracing->folder);
}

/* True if the table can be made all the same, from a recording like EXPECTED. */
static bool say_what_lacks(const struct plan *plan, const struct analysis *table,
			   const struct recording *expected)
{
	SCOPED(free) struct subscribed_events own = analysis_own_events(table);
	SCOPED(free) struct text lacking = {};
	bool possible = analysis_possible(table, &(struct settings){}, expected), has_any = false;

	VECTOR_EACH(event, &own) {
		const struct tracepoint *tracepoint = event->tracepoint;

		has_any |= recording_holds(expected, tracepoint);
		if (tracepoint_can_be_enabled(tracepoint) &&
		    !(tracepoint->traits & TRACEPOINT_RARE) &&
		    !is_enabled(plan, tracepoint->system, tracepoint->name))
			text_list(&lacking, "%s:%s", tracepoint->system, tracepoint->name);
	}
	if (lacking.count)
		say("note: %s '%s', as this kernel lacks %s",
		    possible ? "recording less for" : "skipping", table->name, lacking.at);
	return possible && has_any;
}

struct error *plan_enable(struct plan *plan, struct tracing *tracing, struct type_set markers)
{
	SCOPED(free) struct subscribed_events wanted = wanted_events(plan);
	SCOPED(recording) struct recording *expected = recording_create();
	bool useful = plan->extras.count;

	expected->found.present = markers;
	VECTOR_EACH(event, &wanted) {
		const struct tracepoint *tracepoint = event->tracepoint;

		if (!tracepoint_can_be_enabled(tracepoint) ||
		    !exists(tracing, tracepoint->system, tracepoint->name))
			continue;
		TRY(enable(plan, tracing, tracepoint->system, tracepoint->name));
		TRY(tracepoints_add(&expected->tracepoints, tracepoint));
		type_set_add(&expected->found.present,
			     tracepoints_type(&expected->tracepoints, tracepoint));
	}
	VECTOR_EACH(extra, &plan->extras)
		TRY(enable_extra(plan, tracing, extra));
	VECTOR_EACH(table, &plan->tables)
		useful |= say_what_lacks(plan, *table, expected);
	if (!useful)
		return error_new("nothing to record for these tables; the events of a module "
				 "appear when it is loaded, and -e adds others");
	return NULL;
}
