#include "analyzer/engine/loss_warnings.h"

#include <inttypes.h>

#include "formats/events/catalog.h"
#include "util/text.h"

static void warn_of_losses(struct run *run)
{
	const struct window *worst = NULL;
	uint64_t gaps = 0, events = 0;
	bool uncounted = false;

	for (const struct answer *answer = run->answers; answer < run->answers + run->answer_count;
	     answer++) {
		const struct window *window = answer->tally ? tally_window(answer->tally) : NULL;

		if (window && window->has_gaps && (!worst || window->lost > worst->lost))
			worst = window;
	}
	if (!worst)
		return;
	VECTOR_EACH(cpu, &run->recording->found.cpus) {
		gaps += cpu->gaps;
		events += cpu->lost_events;
		uncounted |= cpu->lost_uncounted;
	}

	SCOPED(free)
	char *count =
		events ? xasprintf("%s%" PRIu64 " ", uncounted ? "at least " : "", events) : NULL;

	notes_add(&run->warnings,
		  "the recording lost %sevent%s in %" PRIu64
		  " gap%s, covering %s of this %s window; "
		  "where lost_ns is not 0, sums and counts are lower bounds",
		  count ?: "", plural(events), gaps, plural(gaps), duration_text(worst->lost).at,
		  duration_text(worst->end - worst->start).at);
}

static void warn_of_doubles(struct run *run, event_mask used)
{
	event_mask shared = run->recording->found.overlap.shared & used;
	SCOPED(free) struct text names = { 0 };

	catalog_list(&names, shared);
	if (shared)
		notes_add(
			&run->warnings,
			"several instances hold %s: what two of them recorded counts twice, and may "
			"not pair; enable each event in one instance only",
			names.at ?: "the events of a --pair");
}

void add_loss_warnings(struct run *run, event_mask used)
{
	warn_of_losses(run);
	warn_of_doubles(run, used & EVENT_BIT(RECORD) ? ALL_EVENTS : used);
}
