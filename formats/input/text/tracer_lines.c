#include "formats/input/text/tracer_lines.h"

#include <inttypes.h>
#include <stdio.h>

/*
 * In a pattern, a blank stands for any blanks or none, "{NAME}" for the number of that field, "{}"
 * for a number that is no field, and "*" for anything up to the next blank or the line's end.
 */
static const struct tracer_line {
	const char *event, *pattern;
	const char *fixed; /* fields that the pattern's own words stand for */
} tracer_lines[] = {
	{ "timerlat", "#{seqnum} context irq timer_latency {timer_latency} ns", " context=0" },
	{ "timerlat", "#{seqnum} context thread timer_latency {timer_latency} ns", " context=1" },
	{ "timerlat", "#{seqnum} context user-ret timer_latency {timer_latency} ns", " context=2" },
	{ "osnoise",
	  "{runtime} {noise} {}.{} {max_sample} {hw_count} {nmi_count} {irq_count} {softirq_count} "
	  "{thread_count}" },
	{ "hwlat", "#{seqnum} inner/outer(us): {duration}/{outer_duration} ts:* * * *" },
	{ "wakeup", "{prev_pid}: {prev_prio}:* + [{next_cpu}] {next_pid}: {next_prio}:* * * * *" },
	{ "context_switch",
	  "{prev_pid}: {prev_prio}:* ==> [{next_cpu}] {next_pid}: {next_prio}:* * * * *" },
	/* trace-cmd names these two, but prints their fields in a way of their own. */
	{ "timerlat", "timerlat: seq:{seqnum} context:{context} timer_latency:{timer_latency}" },
	{ "osnoise", "osnoise: noise:{noise} max_sample:{max_sample} hw:{hw_count} nmi:{nmi_count} "
		     "irq:{irq_count} softirq:{softirq_count} thread:{thread_count}" },
};

/* Takes the number for the "{NAME}" at *PATTERN, and moves *PATTERN to its closing brace. */
static bool take_field(struct scan *body, const char **pattern, char *fields)
{
	const char *name = *pattern + 1;
	size_t used = strlen(fields);
	uint64_t number;

	*pattern = strchr(name, '}');
	if (!scan_number(body, &number))
		return false;
	if (*pattern > name)
		snprintf(fields + used, TRACER_FIELDS_SIZE - used, " %.*s=%" PRId64,
			 (int)(*pattern - name), name, (int64_t)number);
	return true;
}

static bool matches(const struct tracer_line *line, struct scan body, char *fields)
{
	snprintf(fields, TRACER_FIELDS_SIZE, "%s", line->fixed ?: "");
	for (const char *at = line->pattern; *at; at++) {
		if (*at == ' ')
			scan_blanks(&body);
		else if (*at == '*')
			scan_word(&body);
		else if (*at == '{' ? !take_field(&body, &at, fields)
				    : !scan_left(&body) || *body.at++ != *at)
			return false;
	}
	return !scan_left(&body);
}

const char *tracer_line_parse(struct scan body, char fields[TRACER_FIELDS_SIZE])
{
	scan_blanks(&body);
	for (size_t i = 0; scan_left(&body) && i < COUNT_OF(tracer_lines); i++) {
		char first = *tracer_lines[i].pattern;

		if ((first == '{' ? is_digit(*body.at) : first == *body.at) &&
		    matches(&tracer_lines[i], body, fields))
			return tracer_lines[i].event;
	}
	return NULL;
}
