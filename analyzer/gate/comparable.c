/* Whether the runs were measured in one way, and in the way that the command line asks for. */
#include "analyzer/gate/load.h"
#include "analyzer/gate/run_options.h"
#include "util/text.h"

static char *option_text(const struct metrics *metrics, const char *name)
{
	const char *value = metrics_option(metrics, name);

	return value ? xasprintf("--%s %s", name, value) : xasprintf("no --%s", name);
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
	SCOPED(free) struct run_flags flags = run_flags_list();

	if (metrics->interval != model->interval && (!only_given || loader->settings->has_interval))
		return error_new(
			"'%s' was measured with --interval %sms, but %s --interval %sms: use "
			"one interval for all runs",
			sample->name, interval_text(metrics).at, who, interval_text(model).at);
	VECTOR_EACH(one, &flags) {
		const struct flag *flag = one->flag;
		SCOPED(free) char *own = option_text(metrics, flag->name);
		SCOPED(free) char *other = option_text(model, flag->name);

		if (text_equal(own, other) || (only_given && !metrics_option(model, flag->name)))
			continue;
		/* Pairs decide what a span is, for example. A window may well differ, as clock
		 * times do. */
		if (flag->must_agree)
			return error_new(
				"'%s' was measured with %s, but %s %s: use the same %s for all runs",
				sample->name, own, who, other, flag->must_agree);
		notes_add(loader->warnings,
			  "'%s' was measured with %s, but %s %s: see that they compare",
			  sample->name, own, who, other);
	}
	return NULL;
}

static void warn_of_shared_runs(const struct loader *loader, const struct samples *earlier,
				const struct samples *later)
{
	VECTOR_EACH(new, later) {
		VECTOR_EACH(base, earlier) {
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

struct error *load_check_alike(const struct loader *loader, const struct samples *groups,
			       size_t count)
{
	const struct sample *model = &groups[count - 1].at[0];
	SCOPED(metrics) struct metrics *asked = metrics_create(loader->catalogue);
	SCOPED(free) char *who = xasprintf("'%s' with", model->name);

	metrics_note_settings(asked, loader->settings);
	TRY(compare_settings(loader, model, asked, "the command line has", true));
	for (size_t i = 0; i < count; i++) {
		VECTOR_EACH(sample, &groups[i])
			TRY(compare_settings(loader, sample, model->metrics, who, false));
	}
	for (size_t i = 1; i < count; i++)
		warn_of_shared_runs(loader, &groups[i - 1], &groups[i]);
	return NULL;
}
