/* ftally info: what a recording is, what it lost, and which tables it can give. */
#include <inttypes.h>

#include "analyzer/cli/command.h"
#include "analyzer/cli/help.h"
#include "analyzer/cli/info_event.h"
#include "formats/output/grid.h"
#include "formats/output/writer.h"
#include "util/text.h"

#define SUMMARY "what a trace holds, and which tables it can give"

struct info {
	struct settings settings;
	const char *trace, *output, *event;
	bool as_json, with_recipes;
	struct results *results;
	struct cell undated; /* empty without the rt table */
	int64_t lost;
};

static struct error *set_trace(void *target, const char *value)
{
	struct info *info = target;

	if (info->trace)
		return error_new("info takes one trace");
	info->trace = value;
	return NULL;
}

static struct error *set_format(void *target, const char *value)
{
	struct info *info = target;

	info->as_json = text_equal(value, "json");
	if (info->as_json || text_equal(value, "table"))
		return NULL;
	return error_new("info has no format '%s'; its formats are table, json", value);
}

static const struct flag info_flags[] = {
	{ "event", 0, "[SYSTEM:]NAME", "list this event's fields, with their types and some values",
	  .offset = offsetof(struct info, event) },
	{ "format", 0, "FORMAT", "table (default) or json", set_format },
	{ "recipes", 0, NULL, "also say how to record each table that the trace cannot give",
	  .offset = offsetof(struct info, with_recipes) },
	{ "input", 'i', "TRACE", "the trace to read", set_trace },
	{ "output", 'o', "FILE", "write there; the file is replaced whole or not at all",
	  .offset = offsetof(struct info, output) },
	{ NULL },
};

static void write_cpus(const struct pass_summary *found, struct table_sink *sink)
{
	static const struct column columns[] = {
		{ "cpu", COLUMN_ID },	     { "events", COLUMN_COUNT },
		{ "first", COLUMN_INSTANT }, { "last", COLUMN_INSTANT },
		{ "gaps", COLUMN_COUNT },    { "lost_events", COLUMN_COUNT },
	};
	static const struct cell empty;

	sink->begin(sink, columns, COUNT_OF(columns));
	VECTOR_EACH(cpu, &found->cpus) {
		if (cpu_was_recorded(found, cpu - found->cpus.at))
			sink->row(sink, (struct cell[]){
						cell_number(cpu - found->cpus.at),
						cell_number((int64_t)cpu->records),
						cpu->records ? cell_number(cpu->first) : empty,
						cpu->records ? cell_number(cpu->last) : empty,
						cell_number((int64_t)cpu->gaps),
						cpu->lost_uncounted
							? empty
							: cell_number((int64_t)cpu->lost_events) });
	}
	sink->end(sink);
	sink->destroy(sink);
}

static void print_fact(struct output *output, const char *label, const char *raw)
{
	SCOPED(free) char *escaped = text_escaped(raw ?: "unknown");

	output_printf(output, "%-14s%s\n", label, escaped);
}

static void add_recipes(struct text *text, const struct analysis *analysis)
{
	SCOPED(free) char *ours = analysis_recipe(analysis, WITH_FTALLY_RECORD);
	SCOPED(free) char *trace_cmd = analysis_recipe(analysis, WITH_TRACE_CMD);
	SCOPED(free) char *tracefs = analysis_recipe(analysis, WITH_TRACEFS);

	if (analysis->advice)
		text_printf(text, "  %s\n", analysis->advice);
	text_printf(text, "  To record it: %s\n  On tracefs:   %s\n", trace_cmd, tracefs);
	text_printf(text, "  Or simply:    %s\n", ours);
}

static void print_tables(const struct info *info, struct output *output)
{
	const struct recording *recording = info->results->recording;
	SCOPED(free) struct text possible = { 0 };
	SCOPED(free) struct text others = { 0 };

	for (const struct analysis *const *each = analyses; *each; each++) {
		const struct analysis *analysis = *each;

		if (analysis_possible(analysis, ALL_KEYS, &info->settings, recording)) {
			text_list(&possible, "%s", analysis->name);
			continue;
		}

		SCOPED(free) char *lacks = analysis_lacks(analysis, recording);

		text_printf(&others, "%sNot %s: the trace has %s.\n",
			    info->with_recipes ? "\n" : "", analysis->name, lacks);
		if (info->with_recipes)
			add_recipes(&others, analysis);
	}
	output_printf(output, "\nTables: %s\n%s", possible.at, others.at ?: "");
	if (others.count && !info->with_recipes)
		output_text(output, "Add --recipes to see how to record these.\n");
}

static void print_text(const struct info *info, struct output *output)
{
	const struct recording *recording = info->results->recording;
	const struct pass_summary *found = &recording->found;

	print_fact(output, "Trace:", info->trace);
	print_fact(output, "Format:", recording->format);
	print_fact(output, "Kernel:", recording->kernel);
	print_fact(output, "Architecture:", recording->architecture);
	print_fact(output, "Clock:", recording->clock);
	output_printf(output,
		      "CPUs:         %zu\nWindow:       %s to %s (%s)\nEvents:       %" PRIu64 "\n",
		      recorded_cpus(found), seconds_text(found->first).at,
		      seconds_text(found->last).at, duration_text(found->last - found->first).at,
		      found->records);
	output_printf(output, "Lost:         %s%s\n",
		      tally_window(info->results->answers[0].tally)->has_gaps
			      ? duration_text(info->lost).at
		      : found->has_unplaced_loss ? "events, at unknown times"
						 : "nothing",
		      recording->damaged ? "; the file is damaged" : "");
	if (info->undated.number)
		output_printf(
			output,
			"Undated:      %s of real-time runtime, in runs whose priority changed with no event\n",
			duration_text(info->undated.number).at);
	if (recording->energy_model)
		print_fact(output, "Power model:", "stored in the recording");
	output_text(output, "\n");
	write_cpus(found, aligned_writer(output, NULL));
	print_tables(info, output);
}

static void put_json_fact(struct output *output, const char *name, const char *raw)
{
	output_printf(output, "\"%s\":", name);
	json_put_text(output, raw);
	output_text(output, ",\n");
}

static void put_json_table(const struct info *info, const struct analysis *analysis,
			   struct output *output)
{
	const struct recording *recording = info->results->recording;
	bool possible = analysis_possible(analysis, ALL_KEYS, &info->settings, recording);

	output_printf(output, "\"%s\":{", analysis->name);
	if (!possible) {
		SCOPED(free) char *lacks = analysis_lacks(analysis, recording);
		SCOPED(free) char *trace_cmd = analysis_recipe(analysis, WITH_TRACE_CMD);
		SCOPED(free) char *tracefs = analysis_recipe(analysis, WITH_TRACEFS);

		put_json_fact(output, "reason", lacks);
		put_json_fact(output, "trace_cmd", trace_cmd);
		put_json_fact(output, "tracefs", tracefs);
	}
	output_printf(output, "\"available\":%s}", possible ? "true" : "false");
}

static void print_json(const struct info *info, struct output *output)
{
	const struct recording *recording = info->results->recording;
	const struct pass_summary *found = &recording->found;
	SCOPED(free) char *undated = xasprintf("%" PRId64, info->undated.number);

	output_text(output, "{\n");
	put_json_fact(output, "trace", info->trace);
	put_json_fact(output, "format", recording->format);
	put_json_fact(output, "kernel", recording->kernel);
	put_json_fact(output, "architecture", recording->architecture);
	put_json_fact(output, "clock", recording->clock);
	output_printf(output,
		      "\"start_ns\":%" PRId64 ",\n\"end_ns\":%" PRId64 ",\n\"length_ns\":%" PRId64
		      ",\n\"lost_ns\":%" PRId64 ",\n",
		      found->first, found->last, found->last - found->first, info->lost);
	output_printf(output,
		      "\"undated_ns\":%s,\n\"events\":%" PRIu64 ",\n\"damaged\":%s,\n\"cpus\":",
		      info->undated.is_number ? undated : "null", found->records,
		      recording->damaged ? "true" : "false");
	write_cpus(found, json_writer(output, NULL));
	output_text(output, ",\"tables\":{");
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		output_text(output, analysis == analyses ? "\n" : ",\n");
		put_json_table(info, *analysis, output);
	}
	output_text(output, "\n}\n}\n");
}

static void note_recording(const struct info *info, const struct recording *recording,
			   enum status *status)
{
	print_warnings(info->trace, &recording->warnings);
	if (recording->damaged)
		*status = STATUS_INCOMPLETE;
}

static struct error *print_info(struct info *info, struct output *output, enum status *status)
{
	SCOPED(query) struct query *counts = NULL;
	SCOPED(query) struct query *undated = NULL;
	SCOPED(results) struct results *results = NULL;
	SCOPED(grid) struct grid *grid = grid_create();

	/* Every gap concerns the counts table, so its window has all the lost time. */
	TRY(query_create(analysis_find("counts"), &(struct query_text){ SHAPE_TOTAL, .by = "none" },
			 &counts));
	TRY(query_create(analysis_find("rt"),
			 &(struct query_text){ SHAPE_TOTAL, .wide = true, .by = "none",
					       .values = "undated" },
			 &undated));
	TRY(run_trace(info->trace, &info->settings, (struct query *[]){ counts, undated }, 2,
		      &results));
	note_recording(info, results->recording, status);
	if (results->answers[1].tally) {
		TRY(view_write(&results->answers[1].tally, NULL, 1, &grid->sink));
		info->undated = grid_row(grid, 0)[grid->column_count - 1];
	}
	info->results = results;
	info->lost = tally_window(results->answers[0].tally)->lost;
	(info->as_json ? print_json : print_text)(info, output);
	return NULL;
}

static struct error *print_event(const struct info *info, struct output *output,
				 enum status *status)
{
	SCOPED(trace) struct trace *trace = NULL;
	SCOPED(table_sink)
	struct table_sink *sink = (info->as_json ? json_writer : aligned_writer)(output, NULL);

	TRY(trace_open(info->trace, &info->settings, &trace));
	TRY(info_event(trace, info->event, sink));
	note_recording(info, trace->recording, status);
	return NULL;
}

static void print_help(const struct flag_group *groups, struct output *output)
{
	output_text(output, "Usage: ftally info [OPTIONS] [TRACE]\n\nShows " SUMMARY ".\n"
			    "TRACE is ./trace.dat by default, and - is standard input.\n\n");
	flags_describe(groups, output);
	output_text(output,
		    "\nExamples:\n  ftally info run.dat\n      whether the recording is whole\n"
		    "  ftally info --recipes run.dat\n      also what to record next time\n"
		    "  ftally info --format json run.dat\n      the same for a script\n");
}

static struct error *info_main(int argc, char **argv, enum status *status)
{
	struct info info = { 0 };
	const struct flag_group groups[] = { { info_flags, &info },
					     { thread_flags, &info.settings },
					     { NULL } };
	struct command_line line = { "info", groups, set_trace, &info };
	SCOPED(output) struct output *output = NULL;

	settings_init(&info.settings);
	info.settings.progress = progress_show;
	TRY(flags_parse(&line, argc, argv));
	info.trace = info.trace ?: DEFAULT_TRACE;
	TRY(check_not_overwritten(info.output, info.trace));
	TRY(output_open(line.wants_help ? NULL : info.output, &output));
	if (line.wants_help)
		print_help(groups, output);
	else
		TRY((info.event ? print_event(&info, output, status)
				: print_info(&info, output, status)));
	return output_commit(output);
}

const struct command info_command = { "info", SUMMARY, info_main };
