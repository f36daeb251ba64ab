#include "formats/input/text/sniff.h"

#include <inttypes.h>

#include "formats/input/text/console_line.h"
#include "formats/input/text/event_name.h"
#include "formats/input/text/graph.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/nonrecord_lines.h"
#include "formats/input/text/parser.h"
#include "formats/input/text/stamp.h"

/* How much chatter may come before the first record. */
#define PREAMBLE_MAX_SIZE (16 << 20)

/* The search for the first record, and the reasons that it meets why there may be none. */
struct search {
	struct recording *recording;
	struct sniffed *sniffed;
	bool found, has_header, has_ticks, is_bare_graph;
	char *first_unread;
	struct text energy_model;
	struct lines lines;
	struct name_cache names;
	struct prefix_parser prefixes;
	struct event_names labels;
};

static void keep_text(char **to, struct scan text)
{
	free(*to);
	*to = xstrndup(text.at, MIN(scan_left(&text), 256));
}

/* "ENTRIES/WRITTEN   #P:CPUS" */
static void read_counts(struct search *search, struct scan text)
{
	uint64_t entries, written;

	/* Perfetto's converter, and tools that copied it, print these numbers for every trace. */
	if (scan_starts(&text, "30624/30624   #P:4"))
		return;
	if (!scan_decimal(&text, &entries) || !scan_skip(&text, "/") ||
	    !scan_decimal(&text, &written))
		return;
	search->sniffed->entries = entries;
	search->sniffed->has_wrapped = written > entries;
	if (scan_find(&text, "#P:"))
		scan_decimal(&text, &search->recording->stated_cpus);
}

static void read_report_cpus(struct search *search, struct scan count)
{
	search->has_header = search->sniffed->is_report = true;
	scan_decimal(&count, &search->recording->stated_cpus);
}

static void read_tracer(struct search *search, struct scan name)
{
	search->has_header = true;
	search->sniffed->has_tracer = !scan_is(&name, "nop");
	if (scan_starts(&name, "wakeup") || scan_is(&name, "irqsoff") ||
	    scan_is(&name, "preemptoff") || scan_is(&name, "preemptirqsoff"))
		notes_add(
			&search->recording->warnings,
			"the %.*s tracer keeps only its one worst case, and not the events of the "
			"whole run; to record those, write nop to current_tracer",
			(int)MIN(scan_left(&name), 16), name.at);
}

/* "SYSTEM:NAME" */
static void read_enabled(struct recording *recording, struct scan line)
{
	SCOPED(free) char *system = xstrndup(line.at, scan_left(&line));
	char *name = system;

	strsep(&name, ":");
	recording_note_enabled(recording, system, name);
}

static void read_header(struct search *search, struct scan line)
{
	scan_blanks(&line);
	if (scan_skip(&line, "cpus=") || scan_find(&line, ": cpus="))
		read_report_cpus(search, line);
	else if (scan_skip(&line, "# nrcpus online : "))
		scan_decimal(&line, &search->recording->stated_cpus);
	else if (scan_find(&line, "# tracer: "))
		read_tracer(search, line);
	else if (scan_find(&line, "# entries-in-buffer/entries-written: ") ||
		 (scan_find(&line, "# latency: ") && scan_find(&line, " us, #")))
		read_counts(search, line);
	else if (scan_skip(&line, "# os release : ") ||
		 (scan_find(&line, " latency trace v") && scan_find(&line, " on ")))
		keep_text(&search->recording->kernel, line);
	else if (scan_skip(&line, "# arch : "))
		keep_text(&search->recording->architecture, line);
	/* The rest is what capture.sh adds to the kernel's header. */
	else if (scan_skip(&line, "# trace_clock : "))
		keep_text(&search->recording->clock, line);
	else if (scan_skip(&line, "# enabled event : "))
		read_enabled(search->recording, line);
	else if (scan_starts(&line, "# skipped : markers"))
		recording_note_skipped_markers(search->recording);
	else if (scan_skip(&line, "# ") && scan_starts(&line, "/sys/kernel/debug/energy_model/"))
		text_printf(&search->energy_model, "%.*s\n", (int)scan_left(&line), line.at);
}

/* Whichever columns come before it, the drawing shows. */
static bool is_drawing(struct scan line)
{
	return (scan_back(&line, "() {") || scan_back(&line, "();")) &&
	       (scan_holds(line, "| ") || scan_holds(line, ") "));
}

static bool is_record(struct search *search, struct scan line)
{
	static const char *const printers[] = {
		[LAYOUT_FTRACE] = "tracefs text",
		[LAYOUT_LATENCY] = "tracefs text in the latency format",
		[LAYOUT_GRAPH] = "tracefs text of function_graph",
		[LAYOUT_PERF] = "perf script text",
		[LAYOUT_PERF_NO_CPU] = "perf script text",
	};
	struct graph_line drawn;
	struct line_prefix head;

	if (!line_prefix_parse(&search->prefixes, &line, &head))
		return false;
	if (head.layout == LAYOUT_GRAPH ? !graph_parse(line, &drawn) || drawn.shape == GRAPH_ARROW
					: !event_name_parse(&search->labels, &line, head.layout))
		return false;
	search->sniffed->is_perf = head.layout == LAYOUT_PERF || head.layout == LAYOUT_PERF_NO_CPU;
	search->sniffed->printer =
		search->sniffed->is_report ? "trace-cmd report text" : printers[head.layout];
	search->sniffed->has_contexts = head.context != CONTEXT_UNKNOWN;
	search->sniffed->lacks_cpus = head.layout == LAYOUT_PERF_NO_CPU;
	/* After the kernel's or trace-cmd's header, such a line is something else. */
	return !(search->sniffed->lacks_cpus && search->has_header);
}

static void search_block(struct search *search)
{
	for (struct scan line; !search->found && lines_next(&search->lines, &line);) {
		line = line_trimmed(
			console_line_classify(&search->prefixes, search->sniffed, line).text);
		search->found = is_record(search, line);
		if (search->found) {
			search->sniffed->first_record = lines_position(&search->lines);
			break;
		}
		read_header(search, line);
		search->is_bare_graph |= is_drawing(line);
		search->has_ticks |= line_prefix_has_ticks(&search->names, line);
		if (!search->first_unread && !nonrecord_is_expected(line))
			search->first_unread = line_quoted(line);
	}
}

static struct error *explain_no_record(const struct search *search)
{
	if (search->has_ticks)
		return error_new(
			"its times are plain counts, so its clock (counter, uptime, x86-tsc "
			"or the like) cannot be turned into nanoseconds; record with "
			"another, such as 'echo mono > trace_clock'");
	if (search->is_bare_graph)
		return error_new(
			"this function_graph text lacks times, CPUs, tasks or durations; in "
			"tracefs, write 1 to options/funcgraph-abstime, funcgraph-proc, "
			"funcgraph-cpu and funcgraph-duration, and read 'trace' again");
	if (!search->has_header)
		return error_new(
			"it is not a trace: not a trace.dat, not a perf.data, and no line of "
			"it is a record as tracefs, trace-cmd report or perf script prints them");
	if (!search->first_unread)
		return error_new("the recording holds no events");
	return error_new("no line after its header has a task, a CPU, a time and an event; in "
			 "tracefs, options/context-info has to be 1, and raw, hex and bin 0. The "
			 "first line that was not understood is %s",
			 search->first_unread);
}

static struct error *find_first_record(struct search *search, const struct source *source)
{
	uint64_t blocks = MIN(lines_block_count(source), PREAMBLE_MAX_SIZE / BLOCK_SIZE);

	for (uint64_t index = 0; index < blocks && !search->found; index++) {
		struct error *error = lines_load(&search->lines, source, index);

		if (error)
			return search->has_header ? error : error_wrap(error, "it is not a trace");
		search_block(search);
	}
	if (!search->found && blocks < lines_block_count(source))
		return error_wrap(explain_no_record(search), "in its first %d MiB",
				  PREAMBLE_MAX_SIZE >> 20);
	return search->found ? NULL : explain_no_record(search);
}

/* A capture from a terminal may well end in a prompt, or in "^C". */
static bool could_start_record(struct scan line)
{
	struct scan rest = line;

	if (scan_back(&rest, "#") || scan_back(&rest, "$"))
		return false;
	if (scan_blanks(&rest) || scan_starts(&line, "CPU:") || scan_holds(line, ": "))
		return true;
	while (scan_find(&rest, "-")) {
		if (scan_left(&rest) && is_digit(*rest.at))
			return true;
	}
	return false;
}

static bool is_whole(struct scan line, struct recording *recording, const struct sniffed *sniffed)
{
	SCOPED(parser) struct parser *parser = parser_create_checker(recording, sniffed);

	return scan_left(&line) && parser_understands(parser, line);
}

/* The tools end every line. An editor may not, so a last line that is whole gets the benefit. */
static struct error *check_last_line(struct source *source, struct recording *recording,
				     struct sniffed *sniffed)
{
	char tail[8192];
	size_t size = MIN(source->size, sizeof(tail));

	TRY(source_read(source, source->size - size, tail, size));

	const char *feed = memrchr(tail, '\n', size);
	struct scan last = { feed ? feed + 1 : tail, tail + size }, line = line_trimmed(last);

	stamp_skip(&line);
	if (!scan_left(&last) || last.end[-1] == '\r' || nonrecord_has_hole(last))
		return NULL;
	if (!feed || is_whole(line, recording, sniffed)) {
		sniffed->lacks_line_end = !feed || !nonrecord_is_expected(line);
	} else if (could_start_record(scan_left(&line) ? line : last)) {
		SCOPED(free) char *quoted = line_quoted(line);

		recording_damage(recording,
				 "the text is cut short at byte %" PRIu64
				 ", in the line %s; what followed is missing",
				 source->size, quoted);
		source->size -= scan_left(&last);
	}
	return NULL;
}

struct error *text_sniff_again(const struct source *source, struct recording *recording,
			       struct sniffed *sniffed)
{
	SCOPED(free) struct search *search = NEW(struct search);

	search->recording = recording;
	search->sniffed = sniffed;
	search->names.names = recording->names;
	search->prefixes.names = search->labels.names = &search->names;
	search->labels.tracepoints = &recording->tracepoints;

	struct error *error = find_first_record(search, source);

	free(search->lines.buffer);
	free(search->first_unread);
	free(recording->energy_model);
	recording->energy_model = search->energy_model.at;
	return error;
}

struct error *text_sniff(struct source *source, struct recording *recording, struct sniffed *ret)
{
	TRY(text_sniff_again(source, recording, ret));
	return source->is_stream ? NULL : check_last_line(source, recording, ret);
}
