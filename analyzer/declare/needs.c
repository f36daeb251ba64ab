#include "analyzer/declare/needs.h"

#include "formats/events/sched.h"
#include "util/text.h"

struct subscribed_events analysis_own_events(const struct analysis *analysis)
{
	SCOPED(free) struct subscribed_events all = { 0 };
	struct subscribed_events own = { 0 };

	subscriptions_flatten(analysis->events, 0, &all);
	VECTOR_EACH(event, &all) {
		if (!event->is_optional && event->tracepoint != GAPS &&
		    !subscribes_to(&own, event->tracepoint))
			*VECTOR_PUSH(&own) = *event;
	}
	return own;
}

static bool holds_any(const struct recording *recording, const struct tracepoint *const *list)
{
	while (*list && !recording_holds(recording, *list))
		list++;
	return *list;
}

/* The first of its needs that RECORDING does not meet, or NULL. */
static const struct tracepoint *const *unmet_need(const struct analysis *analysis,
						  const struct recording *recording)
{
	for (size_t i = 0; i < COUNT_OF(analysis->needs); i++) {
		if (analysis->needs[i] && !holds_any(recording, analysis->needs[i]))
			return analysis->needs[i];
	}
	return NULL;
}

struct error *analysis_ask(const struct analysis *analysis, struct question *question)
{
	question->has_events = !unmet_need(analysis, question->recording);
	return analysis->why_unanswerable ? analysis->why_unanswerable(question) : NULL;
}

bool analysis_possible(const struct analysis *analysis, key_mask used_keys,
		       const struct settings *settings, const struct recording *recording)
{
	struct question question = { used_keys, settings, recording };

	error_destroy(analysis_ask(analysis, &question));
	return question.has_events;
}

bool analysis_was_enabled(const struct analysis *analysis, const struct recording *recording)
{
	for (size_t i = 0; i < COUNT_OF(analysis->needs) && analysis->needs[i]; i++) {
		bool is_enabled = false;

		for (const struct tracepoint *const *each = analysis->needs[i]; *each; each++) {
			if (*each == &sched_switch)
				return false;
			is_enabled |= recording_enabled(recording, *each);
		}
		if (!is_enabled)
			return false;
	}
	return unmet_need(analysis, recording);
}

bool analysis_saw_nothing(const struct analysis *analysis, const struct recording *recording)
{
	for (size_t i = 0; i < COUNT_OF(analysis->needs) && analysis->needs[i]; i++) {
		if (holds_any(recording, analysis->needs[i]))
			return false;
	}
	return true;
}

char *analysis_lacks(const struct analysis *analysis, const struct recording *recording)
{
	SCOPED(free) struct text names = { 0 };

	text_add(&names, "", 0);
	for (const struct tracepoint *const *each = unmet_need(analysis, recording); each && *each;
	     each++) {
		if (!((*each)->traits & TRACEPOINT_RARE))
			text_list(&names, "%s", (*each)->name);
	}

	const char *comma = strrchr(names.at, ',');

	if (!comma)
		return xasprintf("no %s", names.at);
	return xasprintf("no %.*s or%s", (int)(comma - names.at), names.at, comma + 1);
}

char *analysis_recipe(const struct analysis *analysis, enum recorder recorder)
{
	const char *flag = recorder == WITH_TRACEFS ? "" : " -e";
	SCOPED(free) struct text events = { 0 };
	SCOPED(free) struct subscribed_events own = analysis_own_events(analysis);

	VECTOR_EACH(event, &own) {
		/* ftally-record knows the events of each table by itself. */
		if (recorder != WITH_FTALLY_RECORD && tracepoint_can_be_enabled(event->tracepoint))
			text_printf(&events, "%s %s:%s", flag, event->tracepoint->system,
				    event->tracepoint->name);
	}
	for (const struct tracepoint *const *need = analysis->needs[0]; need && *need; need++) {
		SCOPED(free) char *name = tracepoint_full_name(*need);

		if ((*need)->traits & TRACEPOINT_FROM_USER)
			text_printf(&events, "%s %s", flag, name);
	}
	if (recorder == WITH_FTALLY_RECORD)
		return xasprintf("ftally-record --for %s%s", analysis->name,
				 events.count ? events.at : "");
	if (!events.count)
		return xstrdup(
			recorder == WITH_TRACE_CMD
				? "trace-cmd record -p function_graph -l FUNCTION"
				: "cd /sys/kernel/tracing; echo FUNCTION >set_ftrace_filter; "
				  "echo 1 >options/funcgraph-abstime; echo 1 >options/funcgraph-proc; "
				  "echo function_graph >current_tracer");
	/* No kernel has all of some tables' events, so both go on past one that is missing. */
	if (recorder == WITH_TRACE_CMD)
		return xasprintf("trace-cmd record -i%s", events.at);
	return xasprintf("for e in%s; do echo $e >>/sys/kernel/tracing/set_event; done", events.at);
}
