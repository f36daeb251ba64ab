#include "analyzer/declare/settings.h"

#include <assert.h>
#include <sched.h>

#include "util/date.h"
#include "util/text.h"

/* Past this the one thread that merges and tallies sets the pace. */
#define DEFAULT_THREADS_MAX 8

void settings_init(struct settings *settings)
{
	cpu_set_t cpus;
	int usable =
		sched_getaffinity(0, sizeof(cpus), &cpus) ? DEFAULT_THREADS_MAX : CPU_COUNT(&cpus);

	*settings = (struct settings){
		.interval = DEFAULT_INTERVAL,
		.threads = MIN(usable, DEFAULT_THREADS_MAX),
	};
}

void settings_scope_end(struct settings *settings)
{
	free(settings->initial_frequencies.at);
	VECTOR_EACH(option, &settings->options) {
		if (option->set->release)
			option->set->release(option->values);
		free(option->values);
	}
	free(settings->options.at);
}

static void *find_options(const struct settings *settings, const struct option_set *set)
{
	VECTOR_EACH(option, &settings->options) {
		if (option->set == set)
			return option->values;
	}
	return NULL;
}

const void *settings_options(const struct settings *settings, const struct option_set *set)
{
	static const max_align_t zeroes[OPTION_VALUES_SIZE_MAX / sizeof(max_align_t)];

	assert(set->size <= sizeof(zeroes));
	if (!set->size)
		return settings;
	return find_options(settings, set) ?: zeroes;
}

void *settings_options_to_fill(struct settings *settings, const struct option_set *set)
{
	if (!set->size)
		return settings;
	if (!find_options(settings, set))
		*VECTOR_PUSH(&settings->options) =
			(struct option_values){ set, xcalloc(1, set->size) };
	return find_options(settings, set);
}

struct error *moment_parse(const char *text, struct moment *ret)
{
	const char *at = text;

	*ret = (struct moment){ .typed = text, .marker = text_after(text, "marker:") };
	if (ret->marker) {
		ret->type = MOMENT_MARKER;
		return *ret->marker ? NULL : error_new("'marker:' needs the text to look for");
	}
	if (*text == '+' || *text == '-') {
		ret->type = *text == '+' ? MOMENT_AFTER_FIRST : MOMENT_BEFORE_LAST;
		return duration_parse(text + 1, &ret->ns);
	}
	ret->type = MOMENT_DATE;
	if (strspn(text, "0123456789") == 4 && text[4] == '-')
		return date_parse(text, &ret->ns);
	ret->type = MOMENT_CLOCK;
	/* A start_ns copied from a table. */
	if (*text && text_equal(text + strspn(text, "0123456789"), "ns"))
		return duration_parse(text, &ret->ns);
	/* A time copied from a trace's text brings its colon. */
	if (number_scan_scaled(&at, NS_PER_S, &ret->ns) && (!*at || text_equal(at, ":")))
		return NULL;
	return error_new(
		"'%s' is not a time: give trace-clock seconds (17.25), a start_ns with its unit "
		"(17250000000ns), +500ms from the first record, -10s from the last, marker:TEXT, or a date (2027-01-04T09:30:00Z)",
		text);
}

static void set_initial_frequency(struct settings *settings, unsigned int cpu, uint32_t khz)
{
	VECTOR_EACH(known, &settings->initial_frequencies) {
		if (known->cpu == cpu) {
			known->khz = khz;
			return;
		}
	}
	*VECTOR_PUSH(&settings->initial_frequencies) = (struct initial_frequency){ cpu, khz };
}

struct error *settings_add_initial_frequency(struct settings *settings, const char *text)
{
	const char *equals = strchr(text, '=');
	SCOPED(free) struct ranges cpus = { 0 };
	int64_t khz;

	if (!equals || strchr(equals + 1, '='))
		return error_new("'%s' is not CPUS=KHZ, such as 0-3=1416000; repeat the option for "
				 "other CPUs",
				 text);

	SCOPED(free) char *list = xstrndup(text, equals - text);

	TRY(ranges_parse(list, &cpus));
	TRY(error_wrap(number_parse(equals + 1, 1, UINT32_MAX, &khz), "the frequency is in kHz"));
	VECTOR_EACH(range, &cpus) {
		if (range->high >= CPUS_MAX)
			return error_new("'%s' passes the limit of %d CPUs", list, CPUS_MAX);
		for (uint64_t cpu = range->low; cpu <= range->high; cpu++)
			set_initial_frequency(settings, cpu, khz);
	}
	return NULL;
}
