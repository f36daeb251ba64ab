#include "formats/input/text/console_line.h"

#include "formats/input/text/lines.h"
#include "formats/input/text/nonrecord_lines.h"
#include "formats/input/text/stamp.h"

static bool take_columns(struct prefix_parser *prefixes, const struct sniffed *sniffed,
			 struct console_line *line)
{
	line->body = line_trimmed(line->text);
	return line_prefix_parse(prefixes, &line->body, &line->prefix) &&
	       (line->prefix.layout != LAYOUT_PERF_NO_CPU || sniffed->lacks_cpus);
}

struct console_line console_line_classify(struct prefix_parser *prefixes,
					  const struct sniffed *sniffed, struct scan whole)
{
	struct console_line line = { LINE_RECORD };
	struct loss_mark mark;

	while (whole.at < whole.end && (whole.end[-1] == '\r' || !whole.end[-1]))
		whole.end--;
	while (whole.at < whole.end && (*whole.at == '\r' || !*whole.at))
		whole.at++;
	line.whole = line.text = whole;

	bool is_record = take_columns(prefixes, sniffed, &line);

	/* A task's name may look like a stamp, but then it fits into its column. */
	if ((!is_record || line.prefix.is_crowded) && stamp_skip(&line.text))
		is_record = take_columns(prefixes, sniffed, &line);
	if (is_record)
		return line;
	if (!scan_left(&line.body))
		line.kind = LINE_BLANK;
	else if (nonrecord_is_expected(line_trimmed(line.text)) ||
		 nonrecord_is_loss(line.text, &mark))
		line.kind = LINE_EXPECTED;
	else if (stamp_find_printk((struct scan){ whole.at, line.text.at }))
		line.kind = LINE_MESSAGE;
	else
		line.kind = LINE_STRAY;
	return line;
}

/* "-PID   [001]" from ftrace, " PID [001]" from perf, or "(TGID) [001]". */
bool console_line_find_cpu(struct scan text, uint64_t *ret)
{
	const char *start = text.at;

	while (scan_find(&text, " [")) {
		struct scan task = { start, text.at - strlen("[") };
		const char *digits = text.at;

		scan_back_blanks(&task);
		if (scan_decimal(&text, ret) && text.at - digits >= 3 && *ret < CPUS_MAX &&
		    scan_starts(&text, "] ") && scan_left(&task) &&
		    (is_digit(task.end[-1]) || task.end[-1] == ')'))
			return true;
	}
	return false;
}

/* "180.001100: NAME:", or the latency format's "1100us : NAME:". */
static bool has_time_and_event(struct scan text)
{
	const char *start = text.at;

	while (scan_find(&text, ": ")) {
		struct scan time = { start, text.at - strlen(": ") }, rest = text;
		const char *end = time.end;
		uint64_t number;

		scan_blanks(&rest);

		struct scan name = scan_word(&rest);

		if (!scan_back(&name, ":") || !scan_holds(name, "_"))
			continue;
		if (scan_back(&time, "us ") || (scan_back_decimal(&time, &number) &&
						(end - time.end >= 6 || !scan_left(&time))))
			return true;
	}
	return false;
}

bool console_line_is_remnant(struct scan text)
{
	/* The ends of the records whose loss would leave a run, a hold or a span open. */
	static const char *const signs[] = {
		" next_pid=",	 " target_cpu=",	 " cpu_id=",
		" is_log_tree=", "tracing_mark_write: ", " us   |  ",
	};
	uint64_t cpu;

	/* The totals of `perf record --off-cpu` have a record's columns, with a time that is none.
	 */
	if (scan_holds(text, " offcpu-time"))
		return false;
	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		if (scan_holds(text, signs[i]))
			return true;
	}
	return console_line_find_cpu(text, &cpu) || has_time_and_event(text);
}

bool console_line_tells_of_drop(struct scan text)
{
	return scan_holds(text, " printk messages dropped") ||
	       scan_holds(text, "/dev/kmsg buffer overrun") ||
	       (scan_find(&text, "Missed ") && scan_holds(text, " kernel messages"));
}
