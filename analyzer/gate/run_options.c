/* The options that shaped a run's metrics, as text that is equal whenever their effect is. */
#include <inttypes.h>

#include "analyzer/gate/extract.h"
#include "util/text.h"

static void describe_moment(struct text *text, const struct moment *moment)
{
	if (moment->type == MOMENT_MARKER)
		text_printf(text, "marker:%s", moment->marker);
	else if (moment->type == MOMENT_CLOCK)
		text_printf(text, "%s", seconds_text(moment->ns).at);
	else if (moment->type != MOMENT_UNSET)
		text_printf(text, "%c%sms", moment->type == MOMENT_AFTER_FIRST ? '+' : '-',
			    quantity_exact(llabs(moment->ns), DIMENSION_LOAD).at);
}

static void describe_frequencies(struct text *text, const struct settings *settings)
{
	SCOPED(free) VECTOR(uint32_t) by_cpu = { 0 };

	VECTOR_EACH(frequency, &settings->initial_frequencies)
		*VECTOR_REACH(&by_cpu, frequency->cpu) = frequency->khz;
	for (size_t low = 0, high; low < by_cpu.count; low = high + 1) {
		for (high = low; high + 1 < by_cpu.count && by_cpu.at[high + 1] == by_cpu.at[low];)
			high++;
		if (!by_cpu.at[low])
			continue;
		text_printf(text, "%s%zu", text->count ? " " : "", low);
		if (high > low)
			text_printf(text, "-%zu", high);
		text_printf(text, "=%" PRIu32, by_cpu.at[low]);
	}
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void describe_pairs(struct text *text, const struct settings *settings)
{
	struct notes pairs = { 0 };

	for (size_t i = 0; i + 1 < settings->pairs.count; i += 2) {
		const struct probe *end = &settings->pairs.at[i], *begin = end + 1;

		notes_add(&pairs, "%s,%s%s%s", begin->event, end->event, begin->field ? "," : "",
			  begin->field ? begin->field : "");
	}
	VECTOR_SORT(&pairs, compare_strings);
	VECTOR_EACH(pair, &pairs)
		text_printf(text, "%s%s", text->count ? " " : "", *pair);
	notes_clear(&pairs);
}

void metrics_note_settings(struct metrics *metrics, const struct settings *settings)
{
	struct text texts[CHOICES] = { 0 };

	metrics->interval = settings->interval;
	describe_moment(&texts[CHOICE_FROM], &settings->from);
	describe_moment(&texts[CHOICE_TO], &settings->to);
	describe_frequencies(&texts[CHOICE_INITIAL_FREQ], settings);
	if (settings->bridge_gaps)
		text_printf(&texts[CHOICE_BRIDGE_GAPS], "on");
	describe_pairs(&texts[CHOICE_PAIR], settings);
	for (enum choice choice = 0; choice < CHOICES; choice++) {
		metrics->choices[choice] =
			texts[choice].at ? metrics_keep(metrics, texts[choice].at) : NULL;
		free(texts[choice].at);
	}
}
