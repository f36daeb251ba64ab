#include "analyzer/engine/loss_warnings.h"

#include <inttypes.h>

#include "util/text.h"

void warn_of_losses(const struct recording *recording, const struct window *window,
		    struct notes *warnings)
{
	uint64_t gaps = 0, events = 0;
	bool uncounted = false;

	if (!window)
		return;
	VECTOR_EACH(cpu, &recording->found.cpus) {
		gaps += cpu->gaps;
		events += cpu->lost_events;
		uncounted |= cpu->lost_uncounted;
	}

	SCOPED(free)
	char *count =
		events ? xasprintf("%s%" PRIu64 " ", uncounted ? "at least " : "", events) : NULL;

	notes_add(warnings,
		  "the recording lost %sevent%s in %" PRIu64
		  " gap%s, covering %s of this %s window; " LOST_COLUMN_ADVICE,
		  count ?: "", plural(events), gaps, plural(gaps), duration_text(window->lost).at,
		  duration_text(window->end - window->start).at);
}

void warn_of_doubles(const struct recording *recording, const struct type_set *used,
		     struct notes *warnings)
{
	SCOPED(notes) struct notes shared = { 0 };
	SCOPED(free) struct text names = { 0 };

	TYPE_SET_EACH(type, &recording->found.overlap.shared) {
		if (type_set_has(used, type) || type_set_has(used, EVENT_RECORD))
			notes_add(&shared, "%s", recording->tracepoints.at[type]->name);
	}
	VECTOR_EACH(name, &shared)
		text_list(&names, "%s", *name);
	if (shared.count)
		notes_add(
			warnings,
			"several instances hold %s: what two of them recorded counts twice, and may "
			"not pair; enable each event in one instance only",
			names.at);
}
