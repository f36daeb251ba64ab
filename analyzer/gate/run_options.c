#include "analyzer/gate/run_options.h"

#include "analyzer/tables/registry.h"

static void describe_moment(const struct moment *moment, struct text *text)
{
	if (moment->type == MOMENT_MARKER)
		text_printf(text, "marker:%s", moment->marker);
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

struct run_flags run_flags_list(void)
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

void metrics_note_settings(struct metrics *metrics, const struct settings *settings)
{
	SCOPED(free) struct run_flags flags = run_flags_list();

	metrics->interval = settings->interval;
	VECTOR_EACH(one, &flags) {
		SCOPED(free) struct text text = { 0 };

		one->flag->describe(one->set ? settings_options(settings, one->set) : settings,
				    &text);
		if (text.count)
			metrics_set_option(metrics, one->flag->name, text.at);
	}
}
