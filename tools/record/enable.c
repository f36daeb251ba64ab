#include "tools/record/enable.h"

#include <errno.h>

#include "analyzer/declare/needs.h"
#include "tools/record/cgroups.h"
#include "tools/record/optional_events.h"
#include "tools/record/say.h"
#include "tools/record/symbols.h"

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

/* Whether the event holds addresses of code: it is a kprobe, or prints a field as a symbol. */
static bool names_functions(const struct tracing *tracing, const char *system, const char *name)
{
	static const char *const signs[] = { "%ps", "%pS", "%pf", "%pF", " __probe_" };
	SCOPED(free) char *format = tracing_read(tracing->own, "events/%s/%s/format", system, name);

	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		if (strstr(format, signs[i]))
			return true;
	}
	return false;
}

static struct error *add_stack(struct plan *plan, const struct tracing *tracing, const char *system,
			       const char *name)
{
	plan->symbols |= SYMBOLS_OF_FUNCTIONS;
	/* The trigger is there already if two options name the event. It goes with the instance. */
	if (tracefs_event_file_append(tracing->own, system, name, "trigger", "stacktrace") < 0 &&
	    errno != EEXIST)
		return error_errno("cannot ask for the stack of %s:%s", system, name);
	return NULL;
}

static void tracefs_list_scope_end(char ***names)
{
	tracefs_list_free(*names);
}

/* Enables the event WANTED of SYSTEM, or with NULL all of its events. Sets *FOUND if it has any. */
static struct error *enable_in_system(struct plan *plan, struct tracing *tracing,
				      const char *system, const char *wanted, bool wants_stack,
				      bool *found)
{
	SCOPED(tracefs_list) char **names = tracefs_system_events(tracing->folder, system);

	for (char **name = names; name && *name; name++) {
		if ((wanted && !text_equal(wanted, *name)) || !exists(tracing, system, *name))
			continue;
		*found = true;
		TRY(enable(plan, tracing, system, *name));
		if (wants_stack)
			TRY(add_stack(plan, tracing, system, *name));
		if (names_functions(tracing, system, *name))
			plan->symbols |= SYMBOLS_OF_FUNCTIONS;
	}
	return NULL;
}

/* A single word is a system if there is one of that name, and otherwise an event of any system. */
static struct error *enable_extra(struct plan *plan, struct tracing *tracing,
				  const struct named_event *extra)
{
	SCOPED(tracefs_list) char **systems = NULL;
	bool found = false;

	TRY(enable_in_system(plan, tracing, extra->system, extra->name, extra->wants_stack,
			     &found));
	if (!found && !extra->name)
		systems = tracefs_event_systems(tracing->folder);
	for (char **system = systems; system && *system; system++)
		TRY(enable_in_system(plan, tracing, *system, extra->system, extra->wants_stack,
				     &found));
	if (found)
		return NULL;
	return error_new(
		"this kernel has no event %s%s%s; '%s/available_events' lists those it has",
		extra->system, extra->name ? ":" : "", extra->name ?: "", tracing->folder);
}

static struct error *enable_probe(struct plan *plan, struct tracing *tracing,
				  struct function_probe *probe)
{
	SCOPED(free) char *begin = xasprintf("%s_begin", probe->name);
	SCOPED(free) char *end = xasprintf("%s_end", probe->name);

	TRY(probe_define(probe, tracing));
	TRY(enable(plan, tracing, PROBE_SYSTEM, end));
	return enable(plan, tracing, PROBE_SYSTEM, begin);
}

/* Enables the probes that TABLE has asked for, or with NULL the user's. */
static struct error *enable_probes(struct plan *plan, struct tracing *tracing,
				   const struct analysis *table)
{
	VECTOR_EACH(probe, &plan->probes) {
		if (probe->table != table || probe->is_for_cgroups)
			continue;
		TRY(enable_probe(plan, tracing, probe));
		/* The end event holds the caller's address. */
		if (!table)
			plan->symbols |= SYMBOLS_OF_FUNCTIONS;
	}
	return NULL;
}

/* Enables those of EVENTS that the kernel has, and lists in LACKING the others that most have. */
static struct error *enable_optional(struct plan *plan, struct tracing *tracing,
				     const struct optional_event *events, struct text *lacking)
{
	for (const struct optional_event *optional = events; optional->name; optional++) {
		if (!exists(tracing, optional->system, optional->name)) {
			if (!optional->is_rare)
				text_list(lacking, "%s:%s", optional->system, optional->name);
			continue;
		}
		TRY(enable(plan, tracing, optional->system, optional->name));
		if (names_functions(tracing, optional->system, optional->name))
			plan->symbols |= SYMBOLS_OF_FUNCTIONS;
		if (optional->wants_stack)
			say_error(error_wrap(
				add_stack(plan, tracing, optional->system, optional->name),
				"note"));
	}
	return NULL;
}

static struct error *enable_code(struct plan *plan, struct tracing *tracing)
{
	SCOPED(free) struct text lacking = {};

	TRY(enable_optional(plan, tracing, events_for_code, &lacking));
	if (lacking.count)
		say("note: recording less for 'code', as this kernel lacks %s", lacking.at);
	return NULL;
}

/*
 * This fails silently, as many boards have no cgroups or no probes. A table that needs them warns
 * later.
 */
static struct error *enable_cgroups(struct plan *plan, struct tracing *tracing)
{
	SCOPED(free) char *root = cgroups_find_root();
	SCOPED(free) struct text lacking = {};

	if (!root)
		return NULL;
	TRY(enable_optional(plan, tracing, events_for_cgroups, &lacking));
	/* Without these events, the list of each cgroup's threads would go stale unnoticed. */
	if (lacking.count)
		return NULL;
	plan->cgroup_root = TAKE(root);
	VECTOR_EACH(probe, &plan->probes) {
		if (probe->is_for_cgroups)
			error_destroy(enable_probe(plan, tracing, probe));
	}
	return NULL;
}

static unsigned int symbols_of(const struct tracepoint *tracepoint)
{
	unsigned int kinds = 0;

	for (const struct field_declaration *field = tracepoint->fields; field->name; field++) {
		if (field->type == FIELD_VARIABLE)
			kinds |= SYMBOLS_OF_VARIABLES;
		else if (field->type == FIELD_FUNCTION)
			kinds |= SYMBOLS_OF_FUNCTIONS;
	}
	return kinds;
}

/* True if the table can be made all the same, from a recording like EXPECTED. */
static bool say_what_lacks(const struct plan *plan, const struct analysis *table,
			   const struct recording *expected)
{
	SCOPED(free) struct subscribed_events own = analysis_own_events(table);
	SCOPED(free) struct text lacking = {};
	bool possible = analysis_possible(table, ALL_KEYS, &(struct settings){}, expected),
	     has_any = false;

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
	SCOPED(free) struct subscribed_events wanted = plan_table_events(plan);
	SCOPED(recording) struct recording *expected = recording_create();
	bool useful = plan->extras.count;

	VECTOR_EACH(probe, &plan->probes)
		useful |= !probe->table && !probe->is_for_cgroups;
	TRY(enable_probes(plan, tracing, NULL));
	expected->found.present = markers;
	VECTOR_EACH(event, &wanted) {
		const struct tracepoint *tracepoint = event->tracepoint;

		if (!tracepoint_can_be_enabled(tracepoint) ||
		    !exists(tracing, tracepoint->system, tracepoint->name))
			continue;
		TRY(enable(plan, tracing, tracepoint->system, tracepoint->name));
		plan->symbols |= symbols_of(tracepoint);
		TRY(tracepoints_add(&expected->tracepoints, tracepoint));
		type_set_add(&expected->found.present,
			     tracepoints_type(&expected->tracepoints, tracepoint));
	}
	VECTOR_EACH(table, &plan->tables) {
		bool is_possible = say_what_lacks(plan, *table, expected);

		if (!is_possible && plan_requires(plan, (*table)->name))
			return error_new(
				"--stop-on would wait for ever, as this kernel cannot give '%s'",
				(*table)->name);
		if (!is_possible)
			continue;
		useful = true;
		say_error(error_wrap(enable_probes(plan, tracing, *table), "note"));
	}
	if (plan->wants_cgroups)
		TRY(enable_cgroups(plan, tracing));
	if (plan->wants_code)
		TRY(enable_code(plan, tracing));
	/* These come last, because they may name the events of a probe. */
	VECTOR_EACH(extra, &plan->extras)
		TRY(enable_extra(plan, tracing, extra));
	if (!useful)
		return error_new("nothing to record for these tables; the events of a module "
				 "appear when it is loaded, and -e adds others");
	return NULL;
}
