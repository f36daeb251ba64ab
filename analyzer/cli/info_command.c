/* ftally info: what a recording is, what it lost, and which tables it can give. */
#include <inttypes.h>
#include <stdio.h>

#include "analyzer/cli/command.h"
#include "analyzer/cli/help.h"
#include "analyzer/engine/user_events.h"
#include "analyzer/tally/key_cell.h"
#include "formats/output/grid.h"
#include "formats/output/writer.h"
#include "util/text.h"

#define SUMMARY "what a trace holds, and which tables it can give"
#define EXAMPLES 3
#define RECORDS_SEARCHED 1000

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
	int64_t start = recording_start(recording), end = recording_end(recording);

	print_fact(output, "Trace:", info->trace);
	print_fact(output, "Format:", recording->format);
	print_fact(output, "Kernel:", recording->kernel);
	print_fact(output, "Architecture:", recording->architecture);
	print_fact(output, "Clock:", recording->clock);
	output_printf(output,
		      "CPUs:         %zu\nWindow:       %s to %s (%s)\nEvents:       %" PRIu64 "\n",
		      recorded_cpus(found), seconds_text(start).at, seconds_text(end).at,
		      duration_text(end - start).at, found->records);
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
		      recording_start(recording), recording_end(recording),
		      recording_end(recording) - recording_start(recording), info->lost);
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
	TRY(run_trace(info->trace,
		      (struct pass_plan){ NULL, &info->settings,
					  (struct query *[]){ counts, undated }, 2 },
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

struct examples {
	size_t field_count, records;
	struct field_examples {
		size_t count;
		field_value values[EXAMPLES];
	} fields[USER_FIELDS_MAX];
};

/* The first values that differ. */
static bool take_examples(void *context, const struct user_record *record)
{
	struct examples *examples = context;

	for (size_t place = 0; place < examples->field_count; place++) {
		struct field_examples *field = &examples->fields[place];
		field_value value = record->values[place];
		bool is_new = value != VALUE_UNKNOWN && value != VALUE_ABSENT;

		for (size_t i = 0; i < field->count; i++)
			is_new &= field->values[i] != value;
		if (is_new && field->count < EXAMPLES)
			field->values[field->count++] = value;
	}
	return ++examples->records < RECORDS_SEARCHED;
}

static void send_field(struct table_sink *sink, const char *name, const char *type,
		       const struct field_examples *examples)
{
	static const struct key any = { .type = KEY_FIELD };
	SCOPED(free) struct text values = { 0 };

	for (size_t i = 0; i < examples->count; i++) {
		const char *text = value_text(examples->values[i]);
		char digits[NUMBER_ROOM + 1];

		/* Kernel addresses are known by sight only in hex. */
		if (!text && value_stands_for_itself(examples->values[i]) &&
		    (strchr(type, '*') || examples->values[i] >> 56 == 0xff))
			snprintf(digits, sizeof(digits), "0x%" PRIx64, examples->values[i]);
		else if (!text)
			key_put_digits(digits, &any, examples->values[i]);
		/* The type is that of the first value, which alone may not show that it is hex. */
		if (!text && !i && text_equal(type, "text"))
			type = "number";
		text_list(&values, "%s", text ?: digits);
	}
	sink->row(sink, (struct cell[]){ cell_text(name), cell_text(type), cell_text(values.at) });
}

/* Sends as many of LIST's fields from *NEXT on as one pass can read, and moves *NEXT. */
static struct error *send_fields(struct trace *trace, const char *typed,
				 const struct field_list *list, size_t *next,
				 struct table_sink *sink)
{
	SCOPED(user_event) struct user_event *event = NULL;
	struct examples examples = { 0 };
	size_t end = MIN(list->names.count, *next + USER_FIELDS_MAX);

	TRY(user_event_create(typed, &event));
	for (size_t i = *next; i < end; i++)
		TRY(user_event_add_field(event, list->names.at[i], AS_STORED, true));
	examples.field_count = event->field_count;
	TRY(user_event_read(trace, event, take_examples, &examples));
	for (; *next < end; ++*next) {
		unsigned int place = user_event_place(event, list->names.at[*next], AS_STORED);

		if (place < USER_FIELDS_MAX)
			send_field(sink, list->names.at[*next], list->types.at[*next],
				   &examples.fields[place]);
	}
	return NULL;
}

/* --event: the fields of one event, their types and a few of their values. */
static struct error *print_event(const struct info *info, struct output *output,
				 enum status *status)
{
	static const struct column columns[] = {
		{ "field", COLUMN_TEXT },
		{ "type", COLUMN_TEXT },
		{ "examples", COLUMN_TEXT },
	};
	SCOPED(trace) struct trace *trace = NULL;
	SCOPED(table_sink)
	struct table_sink *sink = (info->as_json ? json_writer : aligned_writer)(output, NULL);
	SCOPED(user_event) struct user_event *event = NULL;
	SCOPED(field_list) struct field_list list = { 0 };

	TRY(trace_open(info->trace, &info->settings, &trace));
	TRY(error_wrap(user_event_create(info->event, &event), "--event"));
	TRY(trace_error(trace, user_event_list_fields(trace, user_event_tracepoint(event), &list)));
	if (!list.has_records) {
		SCOPED(free)
		char *suggestion = user_event_suggest(trace, user_event_tracepoint(event));

		return error_new("'%s' has no %s; %s", trace->path, info->event,
				 suggestion ?: "'ftally counts --total' lists its events");
	}
	sink->begin(sink, columns, COUNT_OF(columns));
	for (size_t next = 0; next < list.names.count;)
		TRY(trace_error(trace, send_fields(trace, info->event, &list, &next, sink)));
	sink->end(sink);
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
