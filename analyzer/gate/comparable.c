/* Whether the runs were measured in one way, and in the way that the command line asks for. */
#include "analyzer/gate/extract.h"
#include "analyzer/gate/load.h"
#include "util/text.h"

static char *choice_text(const struct metrics *metrics, enum choice choice)
{
	const char *value = metrics->choices[choice];

	return value ? xasprintf("--%s %s", choice_names[choice], value)
		     : xasprintf("no --%s", choice_names[choice]);
}

static struct short_text interval_text(const struct metrics *metrics)
{
	/* A load's unit has as many steps as a millisecond has. */
	return quantity_exact(metrics->interval, DIMENSION_LOAD);
}

/* WHO says, as the start of a clause, where MODEL's settings come from. */
static struct error *compare_settings(const struct loader *loader, const struct sample *sample,
				      const struct metrics *model, const char *who, bool only_given)
{
	const struct metrics *metrics = sample->metrics;

	if (metrics->interval != model->interval && (!only_given || loader->settings->has_interval))
		return error_new(
			"'%s' was measured with --interval %sms, but %s --interval %sms: use "
			"one interval for all runs",
			sample->name, interval_text(metrics).at, who, interval_text(model).at);
	for (enum choice choice = 0; choice < CHOICES; choice++) {
		SCOPED(free) char *own = choice_text(metrics, choice);
		SCOPED(free) char *other = choice_text(model, choice);

		if (text_equal(own, other) || (only_given && !model->choices[choice]))
			continue;
		/* Pairs decide what a span is. A window may well differ, as clock times do. */
		if (choice == CHOICE_PAIR)
			return error_new(
				"'%s' was measured with %s, but %s %s: use the same pairs for all runs",
				sample->name, own, who, other);
		notes_add(loader->warnings,
			  "'%s' was measured with %s, but %s %s: see that they compare",
			  sample->name, own, who, other);
	}
	return NULL;
}

static void warn_of_shared_runs(const struct loader *loader, const struct comparison *comparison)
{
	VECTOR_EACH(new, &comparison->runs[SIDE_NEW]) {
		VECTOR_EACH(base, &comparison->runs[SIDE_BASE]) {
			if (metrics_same_run(base->metrics, new->metrics)) {
				notes_add(
					loader->warnings,
					"the new run '%s' is the base run '%s': a run on both sides hides a change",
					new->name, base->name);
				return;
			}
		}
	}
}

struct error *load_check_alike(const struct loader *loader, const struct comparison *comparison)
{
	const struct sample *model = &comparison->runs[SIDE_NEW].at[0];
	SCOPED(metrics) struct metrics *asked = metrics_create();
	SCOPED(free) char *who = xasprintf("'%s' with", model->name);

	metrics_note_settings(asked, loader->settings);
	TRY(compare_settings(loader, model, asked, "the command line has", true));
	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side])
			TRY(compare_settings(loader, sample, model->metrics, who, false));
	}
	warn_of_shared_runs(loader, comparison);
	return NULL;
}
