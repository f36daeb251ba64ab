#include "analyzer/report/health.h"

#include "analyzer/engine/loss_warnings.h"
#include "util/text.h"

#define LOSSY_CPUS_LISTED 8

/* The window from the first record or --from, with the losses of the table that suffered most. */
static struct window overall_window(const struct results *results)
{
	struct window overall = { 0 };

	for (size_t i = 0; i < results->answer_count; i++) {
		if (!results->answers[i].tally)
			continue;

		const struct window *window = tally_window(results->answers[i].tally);

		overall.start = overall.origin = window->origin;
		overall.end = window->end;
		overall.lost = MAX(overall.lost, window->lost);
		overall.has_gaps |= window->has_gaps;
	}
	return overall;
}

/* Takes ownership of TEXT. */
static void add_fact(struct document *document, const char *label, char *text)
{
	*VECTOR_PUSH(&document->facts) = (struct fact){ xstrdup(label), text };
}

static void add_known(struct document *document, const char *label, const char *text)
{
	if (text)
		add_fact(document, label, xstrdup(text));
}

static void add_losses(struct document *document, const struct pass_summary *found)
{
	struct text text = { 0 };
	size_t lossy = 0;

	VECTOR_EACH(cpu, &found->cpus) {
		if (!cpu->gaps || ++lossy > LOSSY_CPUS_LISTED)
			continue;
		text_list(&text, "%s%s on CPU %td",
			  cpu->lost_events && cpu->lost_uncounted ? "over " : "",
			  cpu->lost_events ? count_text(cpu->lost_events).at : "some",
			  cpu - found->cpus.at);
	}
	if (lossy > LOSSY_CPUS_LISTED)
		text_list(&text, "and more on %zu other CPU%s", lossy - LOSSY_CPUS_LISTED,
			  plural(lossy - LOSSY_CPUS_LISTED));
	if (lossy)
		add_fact(document, "Events lost in the file", text.at);
}

static void add_facts(struct document *document, const struct recording *recording,
		      const struct window *window)
{
	size_t cpus = recorded_cpus(&recording->found);

	add_fact(document, "Window",
		 xasprintf("%s, from %s to %s s", duration_text(window->end - window->start).at,
			   seconds_text(window->start).at, seconds_text(window->end).at));
	add_known(document, "Clock", recording->clock);
	add_known(document, "Kernel", recording->kernel);
	add_known(document, "Architecture", recording->architecture);
	add_known(document, "Format", recording->format);
	add_fact(document, "Records in the file",
		 xasprintf("%s from %zu CPU%s", count_text(recording->found.records).at, cpus,
			   plural(cpus)));
	add_losses(document, &recording->found);
}

static char *verdict_of(const struct recording *recording, const struct window *window)
{
	bool unplaced = recording->found.has_unplaced_loss;
	struct text text = { 0 };

	if (recording->damaged)
		text_printf(&text, "The file is damaged%s",
			    window->has_gaps || unplaced ? ". " : "");
	if (window->lost)
		text_printf(&text, "Events were lost in %s of the window (%.3g%%)",
			    duration_text(window->lost).at,
			    100.0 * window->lost / (window->end - window->start));
	else if (window->has_gaps)
		text_printf(&text, "Events were lost");
	if (unplaced)
		text_printf(&text, "%s at unknown times",
			    window->has_gaps ? ", and more" : "Events were lost");
	if (!text.count)
		text_printf(&text, "No lost events are on record%s",
			    recording->warnings.count ? ", but see the warnings" : "");
	return text.at;
}

/* A table points to its column of lost time. A report has no such column, but marks its figures. */
static void add_warning(struct document *document, const char *warning)
{
	const char *advice = strstr(warning, LOST_COLUMN_ADVICE);

	if (advice)
		notes_add(&document->warnings,
			  "%.*sthe figures that are marked \"at least\" or ≥ may be too low",
			  (int)(advice - warning), warning);
	else
		notes_add(&document->warnings, "%s", warning);
}

void health_describe(struct document *document, const struct results *results)
{
	struct window window = overall_window(results);

	document->healthy = !results->recording->damaged && !results->recording->warnings.count &&
			    !results_lost_events(results);
	document->health = verdict_of(results->recording, &window);
	add_facts(document, results->recording, &window);
	notes_add_all(&document->warnings, &results->recording->warnings);
	VECTOR_EACH(warning, &results->warnings)
		add_warning(document, *warning);
}
