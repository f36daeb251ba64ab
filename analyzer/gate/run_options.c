#include "analyzer/gate/run_options.h"

#include "analyzer/tables/registry.h"
#include "util/date.h"

struct run_flags {
	struct run_flag {
		const struct flag *flag;
		const struct option_set *set; /* NULL for --from and --to */
	} * at;
	size_t count, capacity;
};

static void describe_moment(const struct moment *moment, struct text *text)
{
	if (moment->type == MOMENT_MARKER)
		text_printf(text, "marker:%s", moment->marker);
	else if (moment->type == MOMENT_DATE)
		text_printf(text, "%s", date_text(moment->ns).at);
	else if (moment->type == MOMENT_CLOCK)
		text_printf(text, "%s", seconds_text(moment->ns).at);
	else if (moment->type == MOMENT_AFTER_FIRST || moment->type == MOMENT_BEFORE_LAST)
		text_printf(text, "%c%sms", moment->type == MOMENT_AFTER_FIRST ? '+' : '-',
			    quantity_exact(llabs(moment->ns), DIMENSION_LOAD).at);
}

static void describe_from(const void *settings, struct text *text)
{
	describe_moment(&((const struct settings *)settings)->from, text);
}

static void describe_to(const void *settings, struct text *text)
{
	describe_moment(&((const struct settings *)settings)->to, text);
}

static void describe_length(const void *settings, struct text *text)
{
	const struct moment *to = &((const struct settings *)settings)->to;

	if (to->type == MOMENT_AFTER_START)
		text_printf(text, "%sms", quantity_exact(to->ns, DIMENSION_LOAD).at);
}

/* In the order of the metrics file. Free `at`. */
static struct run_flags run_flags_list(void)
{
	static const struct flag window[] = { { "from", .describe = describe_from },
					      { "to", .describe = describe_to },
					      { "length", .describe = describe_length } };
	SCOPED(free) const struct option_set **sets = option_sets_for_all_tables();
	struct run_flags flags = { 0 };

	for (size_t i = 0; i < COUNT_OF(window); i++)
		*VECTOR_PUSH(&flags) = (struct run_flag){ &window[i] };
	for (const struct option_set **set = sets; *set; set++) {
		for (const struct flag *flag = (*set)->flags; flag->name; flag++) {
			if (flag->describe)
				*VECTOR_PUSH(&flags) = (struct run_flag){ flag, *set };
		}
	}
	return flags;
}

static void set_option(struct metrics *metrics, const char *name, const char *value)
{
	size_t index = 0;

	while (index < metrics->options.count && !text_equal(metrics->options.at[index].name, name))
		index++;
	*VECTOR_REACH(&metrics->options, index) =
		(struct run_option){ metrics_keep(metrics, name), metrics_keep(metrics, value) };
}

void metrics_note_settings(struct metrics *metrics, const struct settings *settings)
{
	SCOPED(free) struct run_flags flags = run_flags_list();

	metrics->interval = settings->interval;
	VECTOR_EACH(one, &flags) {
		SCOPED(free) struct text text = { 0 };

		one->flag->describe(one->set ? settings_options(settings, one->set) : settings,
				    &text);
		if (text.count)
			set_option(metrics, one->flag->name, text.at);
	}
}

struct error *metrics_read_option(struct metrics *metrics, const char *subject)
{
	SCOPED(free) struct run_flags flags = run_flags_list();

	VECTOR_EACH(one, &flags) {
		const char *rest = text_after(subject, one->flag->name);

		if (rest && *rest == '=') {
			set_option(metrics, one->flag->name, rest + 1);
			return NULL;
		}
	}
	return error_new("'%s' is not an option", subject);
}

static char *option_text(const struct metrics *metrics, const char *name)
{
	const char *value = metrics_option(metrics, name);

	return value ? xasprintf("--%s %s", name, value) : xasprintf("no --%s", name);
}

static struct short_text interval_text(const struct metrics *metrics)
{
	/*
	 * In milliseconds: a load is stored in ns per second and printed in ms/s, which is the same
	 * scale.
	 */
	return quantity_exact(metrics->interval, DIMENSION_LOAD);
}

/*
 * Compares the settings of SAMPLE with those of MODEL. WHO names MODEL in a message, as in "the
 * command line has". GIVEN is set if MODEL is the command line; options that it leaves out are then
 * not compared.
 */
static struct error *compare_settings(const struct settings *given, struct notes *warnings,
				      const struct sample *sample, const struct metrics *model,
				      const char *who)
{
	const struct metrics *metrics = sample->metrics;
	SCOPED(free) struct run_flags flags = run_flags_list();

	if (metrics->interval != model->interval && (!given || given->has_interval))
		return error_new(
			"'%s' was measured with --interval %sms, but %s --interval %sms: use "
			"one interval for all runs",
			sample->name, interval_text(metrics).at, who, interval_text(model).at);
	VECTOR_EACH(one, &flags) {
		const struct flag *flag = one->flag;
		SCOPED(free) char *own = option_text(metrics, flag->name);
		SCOPED(free) char *other = option_text(model, flag->name);

		if (text_equal(own, other) || (given && !metrics_option(model, flag->name)))
			continue;
		/*
		 * Some options change what is measured, as --pair does. Others, such as a --from in
		 * clock time, are expected to differ between runs.
		 */
		if (flag->must_agree)
			return error_new(
				"'%s' was measured with %s, but %s %s: use the same %s for all runs",
				sample->name, own, who, other, flag->must_agree);
		notes_add(warnings, "'%s' was measured with %s, but %s %s: see that they compare",
			  sample->name, own, who, other);
	}
	return NULL;
}

static void warn_of_shared_runs(struct notes *warnings, const struct samples *earlier,
				const struct samples *later)
{
	VECTOR_EACH(new, later) {
		VECTOR_EACH(base, earlier) {
			if (metrics_same_run(base->metrics, new->metrics)) {
				notes_add(
					warnings,
					"the new run '%s' is the base run '%s': a run on both sides hides a change",
					new->name, base->name);
				return;
			}
		}
	}
}

struct error *runs_check_alike(const struct samples *groups, size_t count,
			       const struct settings *settings, struct notes *warnings)
{
	const struct sample *model = &groups[count - 1].at[0];
	SCOPED(metrics) struct metrics *asked = metrics_create(model->metrics->catalogue);
	SCOPED(free) char *who = xasprintf("'%s' with", model->name);

	metrics_note_settings(asked, settings);
	TRY(compare_settings(settings, warnings, model, asked, "the command line has"));
	for (size_t i = 0; i < count; i++) {
		VECTOR_EACH(sample, &groups[i])
			TRY(compare_settings(NULL, warnings, sample, model->metrics, who));
	}
	for (size_t i = 1; i < count; i++)
		warn_of_shared_runs(warnings, &groups[i - 1], &groups[i]);
	return NULL;
}
