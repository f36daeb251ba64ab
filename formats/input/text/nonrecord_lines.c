#include "formats/input/text/nonrecord_lines.h"

/* A serial line gives a stray zero byte now and then, but not this many. */
#define HOLE_MIN 16

/* The kernel's "[LOST 5 EVENTS]" and trace-cmd's "[5 EVENTS DROPPED]", with or without the count.
 */
static bool take_count(struct scan text, uint64_t *ret)
{
	bool is_kernels = scan_skip(&text, "LOST ");

	*ret = 0;
	if (scan_decimal(&text, ret))
		scan_blanks(&text);
	return scan_starts(&text, is_kernels ? "EVENTS]" : "EVENTS DROPPED]");
}

bool nonrecord_is_loss(struct scan line, struct loss_mark *ret)
{
	scan_blanks(&line);

	struct scan rest = line;

	*ret = (struct loss_mark){ .instance = { line.at, line.at } };
	if (scan_find(&rest, "## CPU "))
		return scan_decimal(&rest, &ret->cpu) && scan_starts(&rest, " buffer started");
	if (!scan_find(&rest, "CPU:"))
		return false;

	struct scan before = { line.at, rest.at - strlen("CPU:") };

	if (scan_back(&before, ": "))
		ret->instance = before;
	return scan_decimal(&rest, &ret->cpu) && scan_skip(&rest, " [") &&
	       take_count(rest, &ret->count);
}

bool nonrecord_is_perf_record(struct scan rest, bool *is_loss, uint64_t *count)
{
	scan_blanks(&rest);
	if (!scan_skip(&rest, "PERF_RECORD_"))
		return false;
	*is_loss = scan_field(&rest, "LOST lost ", count);
	return true;
}

/* A frame of perf's call chain: a tab, an address, a symbol. */
static bool is_frame(struct scan line)
{
	uint64_t address;

	return scan_skip(&line, "\t") && (scan_blanks(&line), scan_hex(&line, &address)) &&
	       scan_at_word_end(&line);
}

/* function_graph's " 1)  sshd-1755  =>  <idle>-0" */
static bool is_task_change(struct scan line)
{
	uint64_t cpu;

	return scan_decimal(&line, &cpu) && scan_skip(&line, ") ") && scan_holds(line, " => ");
}

/* trace-cmd's preamble, which has a file's name before it when there are several. */
static bool is_preamble(struct scan line)
{
	uint64_t number;

	if (scan_back(&line, " is empty"))
		return scan_back_decimal(&line, &number) && scan_back(&line, "CPU ");
	return scan_back_decimal(&line, &number) &&
	       (scan_back(&line, "cpus=") || scan_back(&line, "version = "));
}

bool nonrecord_is_expected(struct scan line)
{
	static const char *const starts[] = {
		"#",	  "=> ",	  "--------",		"(Overruns: ",
		"TRACE:", "PERF_RECORD_", "capturing trace...", "Dumping ftrace buffer:"
	};

	if (is_frame(line))
		return true;
	scan_blanks(&line);
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		if (scan_starts(&line, starts[i]))
			return true;
	}
	return !scan_left(&line) || is_task_change(line) || is_preamble(line) ||
	       scan_holds(line, " [SUBBUFFER START]");
}

bool nonrecord_has_hole(struct scan text)
{
	static const char hole[HOLE_MIN];
	const char *zero = memchr(text.at, '\0', scan_left(&text));

	return zero && memmem(zero, text.end - zero, hole, sizeof(hole));
}

/* Finds WORD, or OTHER_WORD if there is one, by their first character, which is rare in traces. */
static bool holds_rare(struct scan text, const char *word, const char *other_word)
{
	while ((text.at = memchr(text.at, *word, scan_left(&text)))) {
		if (scan_starts(&text, word) || (other_word && scan_starts(&text, other_word)))
			return true;
		text.at++;
	}
	return false;
}

bool nonrecord_has_header(struct scan text)
{
	return holds_rare(text, "# tracer: ", NULL);
}

bool nonrecord_may_tell_of_loss(struct scan text)
{
	return holds_rare(text, "OST ", "OPPED]") || holds_rare(text, "## CPU ", NULL) ||
	       nonrecord_has_hole(text);
}
