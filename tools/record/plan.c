#include "tools/record/plan.h"

#include "analyzer/state/power.h"
#include "formats/events/catalog.h"
#include "tools/record/say.h"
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

/* Enough for each of the table's keys, not only for those that it shows by default. */
static event_mask events_of(const struct analysis *analysis)
{
	event_mask events = analysis->events;

	if (analysis->frequency_keys)
		events |= FREQUENCY_EVENTS;
	/* Switches name tasks too, but they would be most of the recording. */
	if (analysis->naming_keys)
		events |= EVENT_BIT(FORK) | EVENT_BIT(RENAME);
	return events;
}

bool plan_wants(const struct plan *plan, event_mask events)
{
	VECTOR_EACH(table, &plan->tables)
		if (events_of(*table) & events)
			return true;
	return false;
}

static event_mask bit_of(const struct event_kind *kind)
{
	return text_equal(kind->system, "ftrace") ? 0 : (event_mask)1 << kind->type;
}

void plan_list(const struct plan *plan, struct output *output)
{
	for (const struct event_kind *kind = event_catalog; kind->name; kind++)
		if (plan_wants(plan, bit_of(kind)))
			output_printf(output, "%s:%s\n", kind->system, kind->name);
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

/* True if the table can be made all the same. */
static bool say_what_lacks(const struct plan *plan, const struct analysis *table,
			   event_mask present)
{
	SCOPED(free) struct text lacking = {};
	bool possible = analysis_possible(table, &(struct settings){}, present);

	for (const struct event_kind *kind = event_catalog; kind->name; kind++)
		if (table->events & bit_of(kind) && !(kind->traits & TRAIT_RARE) &&
		    !is_enabled(plan, kind->system, kind->name))
			text_list(&lacking, "%s:%s", kind->system, kind->name);
	if (lacking.count)
		say("note: %s '%s', as this kernel lacks %s",
		    possible ? "recording less for" : "skipping", table->name, lacking.at);
	return possible && table->events & present;
}

struct error *plan_enable(struct plan *plan, struct tracing *tracing, event_mask markers)
{
	event_mask present = markers;
	bool useful = plan->extras.count;

	for (const struct event_kind *kind = event_catalog; kind->name; kind++) {
		if (!plan_wants(plan, bit_of(kind)) || !exists(tracing, kind->system, kind->name))
			continue;
		TRY(enable(plan, tracing, kind->system, kind->name));
		present |= bit_of(kind);
	}
	VECTOR_EACH(extra, &plan->extras)
		TRY(enable_extra(plan, tracing, extra));
	VECTOR_EACH(table, &plan->tables)
		useful |= say_what_lacks(plan, *table, present);
	if (!useful)
		return error_new("nothing to record for these tables; the events of a module "
				 "appear when it is loaded, and -e adds others");
	return NULL;
}
