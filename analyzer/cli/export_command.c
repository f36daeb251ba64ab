/* ftally export: writes a window of a recording, to send on or to look at on a timeline. */
#include <unistd.h>

#include "analyzer/cli/help.h"
#include "analyzer/cli/stall_choice.h"
#include "analyzer/cli/stall_tracks.h"
#include "analyzer/explain/explain.h"
#include "analyzer/explain/selection.h"
#include "analyzer/tally/tally.h"
#include "formats/events/cokernel.h"
#include "formats/export/export.h"

#define SUMMARY "a window or a stall as a small trace.dat, a Perfetto trace or text"
#define DEFAULT_MARGIN (100 * NS_PER_MS)
/* What is kept whole reaches no further from the window than this, or than its own length. */
#define LEAD_MAX (5 * NS_PER_S)

enum export_format {
	AS_UNSAID,
	AS_DAT,
	AS_PERFETTO,
	AS_TEXT,
	EXPORT_FORMATS
};

static const struct {
	const char *name, *endings;
} formats[EXPORT_FORMATS] = { [AS_DAT] = { "dat", ".dat." },
			      [AS_PERFETTO] = { "perfetto", ".pftrace.perfetto-trace." },
			      [AS_TEXT] = { "text", ".txt." } };

struct exporting {
	struct stall_choice choice;
	const char *trace, *output;
	enum export_format format;
	int64_t margin; /* -1 unless it is given */
	bool chooses_stalls;
	size_t first_list; /* Among the queries, those that list every stall follow the choice's. */
	struct stalls stalls;
};

static void exporting_scope_end(struct exporting *exporting)
{
	stalls_scope_end(&exporting->stalls);
	stall_choice_scope_end(&exporting->choice);
}

static struct error *set_format(void *target, const char *value)
{
	enum export_format *format = &((struct exporting *)target)->format;

	for (*format = AS_DAT; *format < EXPORT_FORMATS; ++*format) {
		if (text_equal(value, formats[*format].name))
			return NULL;
	}
	return error_new("export has no format '%s'; its formats are dat, perfetto, text", value);
}

static struct error *set_margin(void *target, const char *value)
{
	return duration_parse(value, &((struct exporting *)target)->margin);
}

static struct error *set_trace(void *target, const char *value)
{
	struct exporting *exporting = target;

	if (exporting->trace)
		return error_new("export takes one trace");
	exporting->trace = value;
	return NULL;
}

static const struct flag export_flags[] = {
	{ "margin", 0, "DURATION",
	  "this much more on each side (default: 100ms around stalls, and none around a window)",
	  set_margin },
	{ "format", 0, "FORMAT",
	  "dat, perfetto or text (default: by FILE's ending, .dat, .pftrace or .txt)", set_format },
	{ "input", 'i', "TRACE", "the trace to read", set_trace },
	{ "output", 'o', "FILE",
	  "write there, or to standard output for -; the file is written whole or not at all",
	  .offset = offsetof(struct exporting, output) },
	{ NULL },
};

static struct error *settle(struct exporting *exporting)
{
	struct stall_choice *choice = &exporting->choice;

	TRY(stall_choice_settle(choice, false));
	if (!exporting->output)
		return error_new("export needs -o FILE, which ends in .dat, .pftrace or .txt");

	SCOPED(free) char *ending = xasprintf("%s.", strrchr(exporting->output, '.') ?: "/");

	for (enum export_format format = AS_DAT; format < EXPORT_FORMATS && !exporting->format;
	     format++)
		exporting->format =
			strcasestr(formats[format].endings, ending) ? format : AS_UNSAID;
	if (!exporting->format)
		return error_new("'%s' ends in none of .dat, .pftrace and .txt: give --format",
				 exporting->output);
	exporting->chooses_stalls =
		choice->table || choice->text.worst || choice->text.has_longer_than;
	if (exporting->margin < 0)
		exporting->margin = exporting->chooses_stalls ? DEFAULT_MARGIN : 0;
	return check_not_overwritten(exporting->output, exporting->trace);
}

/* It reads no event. Every recording gives it, and so the window. */
static const struct analysis window_only = {
	.name = "export",
	.keys = (const struct key[]){ { NULL } },
	.measures = (const struct measure[]){ { "count", MEASURE_POINT }, { NULL } },
	.default_values = "count",
	.events = (const struct subscription[]){ { NULL } },
};

static bool exports_whole(const struct exporting *exporting)
{
	const struct settings *settings = &exporting->choice.settings;

	return !exporting->chooses_stalls && !settings->from.type && !settings->to.type;
}

static struct error *make_queries(struct exporting *exporting)
{
	struct stall_choice *choice = &exporting->choice;
	bool is_whole = exports_whole(exporting);
	struct query *query;

	if (exporting->chooses_stalls)
		TRY(stall_choice_plan(choice));
	exporting->first_list = choice->queries.count;
	for (const struct analysis *const *table = analyses; *table; table++) {
		if (!(*table)->stall || (is_whole && !(exporting->format == AS_PERFETTO &&
						       (*table)->stall->lock_track)))
			continue;
		TRY(every_stall_query_create(
			*table, &(struct query_text){ .takes_unfinished = true }, &query));
		query->is_unasked = query->ignores_window = true;
		*VECTOR_PUSH(&choice->queries) = query;
	}
	TRY(query_create(&window_only, &(struct query_text){ SHAPE_TOTAL, .by = "none" }, &query));
	*VECTOR_PUSH(&choice->queries) = query;
	return NULL;
}

static struct error *find_stalls(struct exporting *exporting, struct results *results,
				 struct time_range *window)
{
	struct stall_choice choice = exporting->choice;
	int64_t covered = 0;
	bool is_calm = false;

	choice.queries.count = exporting->first_list;
	TRY(stalls_choose(&choice, exporting->trace, results, &exporting->stalls, &is_calm));
	if (!exporting->stalls.count || is_calm)
		return error_new("'%s' has no such stall, so nothing is written", exporting->trace);
	*window = (struct time_range){ INT64_MAX, 0 };
	VECTOR_EACH(stall, &exporting->stalls) {
		*window = (struct time_range){ MIN(window->start, stall->start),
					       MAX(window->end, stall->end) };
		covered = MIN(covered + stall->end - stall->start +
				      MIN(exporting->margin, TIME_MAX / 4) * 2,
			      TIME_MAX / 2);
	}
	if (window->end - window->start > 2 * covered) {
		SCOPED(free)
		char *warning = xasprintf(
			"the %zu stalls lie %s apart, and all the time between them is "
			"exported; --worst 1 takes only the longest",
			exporting->stalls.count, duration_text(window->end - window->start).at);

		print_warning(exporting->trace, warning);
	}
	return NULL;
}

/* A loop is known as one from so many cycles before the one in question. */
struct recent_cycles {
	int64_t starts[4]; /* the oldest first */
};

static struct error *widen_by_table(const struct tally *tally, struct time_range window,
				    struct time_range *kept)
{
	const struct analysis *table = tally->query->analysis;
	int64_t reach = MAX(window.end - window.start, LEAD_MAX);
	SCOPED(stretch_reader) struct stretch_reader list = { 0 };
	struct map loops;

	map_init(&loops, 1, sizeof(struct recent_cycles));
	for (stretch_reader_init(&list, &tally->list, tally->query); list.has_entry;
	     stretch_reader_next(&list)) {
		struct stall stall;

		if (list.entry.start > window.end || list.entry.start < window.start - reach)
			continue;
		listed_stall(table, &list.entry, &stall);

		struct recent_cycles *loop =
			table->stall->deadline ? map_insert(&loops, MAP_KEY(stall.pid)) : NULL;

		if (stall.end >= window.start) {
			kept->start = MIN(kept->start,
					  loop && loop->starts[0] ? loop->starts[0] : stall.start);
			if (stall.end <= window.end + reach)
				kept->end = MAX(kept->end, stall.end);
		}
		for (size_t i = 0; loop && i < COUNT_OF(loop->starts); i++)
			loop->starts[i] = i + 1 < COUNT_OF(loop->starts)
						  ? loop->starts[i + 1] ?: stall.start
						  : stall.start;
	}
	map_deinit(&loops);
	return spill_reader_error(list.bytes);
}

/* A stall that reaches into the window is explained from its start, and known by its end. */
static struct error *find_leads(const struct exporting *exporting, const struct results *results,
				struct export *export)
{
	struct time_range window = { export->cutting.start, export->cutting.end }, kept = window;

	for (size_t i = exporting->first_list; i + 1 < results->answer_count; i++) {
		if (results->answers[i].tally)
			TRY(widen_by_table(results->answers[i].tally, window, &kept));
	}
	/* What led to a stall's start, such as its timer's interrupt, comes just before it. */
	export->cutting.whole_from =
		MAX(kept.start - NS_PER_MS, results->recording->cutting.whole_from);
	export->cutting.first = results->recording->found.first;
	export->cutting.whole_from = MAX(export->cutting.whole_from, export->cutting.first);
	export->cutting.last = results->recording->found.last;
	export->lead_out = kept.end;
	return NULL;
}

static struct error *find_window(struct exporting *exporting, struct results *results,
				 struct export *export)
{
	struct cutting *ret = &export->cutting;
	const struct recording *recording = results->recording;
	struct answer *all = &results->answers[results->answer_count - 1];

	TRY(TAKE(all->unusable));

	/* All of an export is that export again. */
	*ret = recording->cutting;
	export->lead_out = ret->last;

	struct time_range window = { tally_window(all->tally)->start,
				     tally_window(all->tally)->end };

	if (exports_whole(exporting))
		return NULL;
	if (exporting->chooses_stalls)
		TRY(find_stalls(exporting, results, &window));
	ret->start = ret->whole_from =
		MAX(window.start - exporting->margin,
		    MAX(recording->found.first, recording->cutting.whole_from));
	ret->end = MIN(window.end + exporting->margin, recording_end(recording));
	if (ret->start >= ret->end)
		return error_new("the window at %s has no length: give a --margin",
				 seconds_text(ret->start).at);
	return find_leads(exporting, results, export);
}

static struct error *write_perfetto(struct exporting *exporting, const struct export *export,
				    const struct results *results, struct output *output)
{
	SCOPED(tracks) struct tracks tracks = { output };
	struct explain_request request = { true,
					   .assumes_wakers = exporting->choice.assumes_wakers };

	if (exporting->chooses_stalls)
		TRY(explain_stalls(results->timeline, &request, &exporting->stalls));
	if (recording_holds(export->recording, &cobalt_switch_context) ||
	    recording_holds(export->recording, &evl_switch_context))
		print_warning(
			exporting->trace,
			"Perfetto has no events for Xenomai's core, so the runs of its threads are left out");
	TRY(export_perfetto(export, &tracks));
	TRY(tracks_add_stalls(&tracks, &exporting->stalls));
	for (size_t i = exporting->first_list; i + 1 < results->answer_count; i++) {
		if (results->answers[i].tally)
			TRY(tracks_add_lock_waits(&tracks, results->answers[i].tally,
						  &export->cutting));
	}
	return NULL;
}

static struct error *run(struct exporting *exporting, struct output *output, enum status *status)
{
	const struct stall_choice *choice = &exporting->choice;
	SCOPED(trace) struct trace *trace = NULL;
	SCOPED(results) struct results *results = NULL;

	TRY(trace_open(exporting->trace, &choice->settings, &trace));

	struct export export = { trace->reader, trace->recording,
				 .threads = choice->settings.threads, .progress = progress_show };
	bool is_perfetto = exporting->format == AS_PERFETTO;

	if (!is_perfetto)
		TRY(error_wrap(export_check_records(&export), "cannot export '%s' as %s",
			       trace->path, formats[exporting->format].name));

	/* To copy all the records, nothing has to be known of them beforehand. */
	bool looks_first =
		is_perfetto || !exports_whole(exporting) || trace->recording->cutting.end;

	if (looks_first) {
		TRY(run_pass(
			(struct pass_plan){ trace, &choice->settings, choice->queries.at,
					    choice->queries.count,
					    exporting->chooses_stalls &&
						    (is_perfetto || looks_for_standouts(choice)) },
			&results));
		print_warnings(trace->path, &trace->recording->warnings);
		TRY(find_window(exporting, results, &export));
	}
	TRY(error_wrap(is_perfetto ? write_perfetto(exporting, &export, results, output)
		       : exporting->format == AS_DAT ? export_dat(&export, output)
						     : export_text(&export, output),
		       "cannot export '%s'", trace->path));
	if (!looks_first)
		print_warnings(trace->path, &trace->recording->warnings);
	progress_clear();
	if (trace->recording->damaged)
		*status = STATUS_INCOMPLETE;
	return NULL;
}

static void print_help(const struct flag_group *groups, struct output *output)
{
	output_text(
		output,
		"Usage: ftally export [OPTIONS] [TRACE] -o FILE\n\nWrites " SUMMARY ".\n"
		"With --of, --worst or --longer-than, it is the time around the stalls that explain\n"
		"would choose. Otherwise it is --from and --to, or the whole. dat and text take a\n"
		"trace.dat or a copy of tracefs, and perfetto any input.\n\n");
	flags_describe(groups, output);
	output_text(
		output,
		"\nExamples:\n  ftally export miss.dat --of periodic --worst 1 -o miss.pftrace\n"
		"      the worst response, for Perfetto's viewer\n"
		"  ftally export run.dat --from 17.2 --to 17.4 -o small.dat\n"
		"      200 ms to send to a colleague\n");
}

static struct error *export_main(int argc, char **argv, enum status *status)
{
	SCOPED(exporting) struct exporting exporting = { .margin = -1 };
	struct settings *settings = &exporting.choice.settings;
	SCOPED(free) struct flag_groups groups = { 0 };
	SCOPED(output) struct output *output = NULL;

	stall_choice_init(&exporting.choice);
	settings->progress = progress_show;
	flag_groups_add(&groups, window_flags, settings);
	flag_groups_add(&groups, stall_choice_flags, &exporting.choice);
	flag_groups_add(&groups, export_flags, &exporting);
	flag_groups_add_stall_tables(&groups, settings);
	flag_groups_add(&groups, thread_flags, settings);

	struct command_line line = { "export", groups.at, set_trace, &exporting };

	TRY(flags_parse(&line, argc, argv));
	exporting.trace = exporting.trace ?: DEFAULT_TRACE;
	if (line.wants_help) {
		TRY(output_open(NULL, &output));
		print_help(groups.at, output);
		return output_commit(output);
	}
	TRY(settle(&exporting));
	TRY(make_queries(&exporting));
	TRY(output_open(exporting.output, &output));
	if (exporting.format != AS_TEXT && isatty(output->fd))
		return error_new(
			"the export is binary, and a terminal would garble it; give -o FILE");
	TRY(run(&exporting, output, status));
	return output_commit(output);
}

const struct command export_command = { "export", SUMMARY, export_main };
