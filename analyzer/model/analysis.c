#include "analyzer/model/analysis.h"

#include "formats/events/catalog.h"
#include "util/text.h"

extern const struct analysis locks_analysis, rt_analysis, freq_analysis, wakeups_analysis,
	io_analysis, spans_analysis, counts_analysis, contention_analysis;

const struct analysis *const analyses[] = {
	&locks_analysis,   &rt_analysis,	 &freq_analysis,
	&wakeups_analysis, &io_analysis,	 &spans_analysis,
	&counts_analysis,  &contention_analysis, NULL,
};

const struct analysis *analysis_find(const char *name)
{
	const struct analysis *const *analysis = analyses;

	while (*analysis && !text_equal((*analysis)->name, name))
		analysis++;
	return *analysis;
}

/* The first of its needs that PRESENT does not meet, or 0. */
static event_mask unmet_need(const struct analysis *analysis, event_mask present)
{
	for (size_t i = 0; i < COUNT_OF(analysis->needs); i++) {
		if (analysis->needs[i] && !(analysis->needs[i] & present))
			return analysis->needs[i];
	}
	return 0;
}

bool analysis_possible(const struct analysis *analysis, const struct settings *settings,
		       event_mask present)
{
	if (settings->initial_frequencies.count)
		present |= EVENT_BIT(FREQUENCY_MARKER);
	return !unmet_need(analysis, present);
}

char *analysis_lacks(const struct analysis *analysis, event_mask present)
{
	event_mask need = unmet_need(analysis, present);
	SCOPED(free) struct text names = { 0 };

	text_add(&names, "", 0);
	catalog_list(&names, need);
	if (need & EVENT_BIT(FREQUENCY_MARKER))
		text_list(&names, "frequency marker");
	if (need & EVENT_BIT(SPAN_MARKER))
		text_list(&names, "span marker, event of a --pair");

	const char *comma = strrchr(names.at, ',');

	if (!comma)
		return xasprintf("no %s", names.at);
	return xasprintf("no %.*s or%s", (int)(comma - names.at), names.at, comma + 1);
}

char *analysis_recipe(const struct analysis *analysis, enum recorder recorder)
{
	SCOPED(free) struct text events = { 0 };

	for (const struct event_kind *kind = event_catalog; kind->name; kind++) {
		if (analysis->events >> kind->type & 1 && !text_equal(kind->system, "ftrace"))
			text_printf(&events, "%s %s:%s", recorder == WITH_TRACE_CMD ? " -e" : "",
				    kind->system, kind->name);
	}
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
