/* ftally explain: finds stalls, and says why they took so long. */
#include "analyzer/cli/explain_command.h"

#include "analyzer/cli/help.h"
#include "analyzer/cli/wall_clock.h"
#include "analyzer/engine/window.h"
#include "analyzer/explain/explain.h"
#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/standouts.h"
#include "analyzer/explain/story.h"
#include "util/date.h"

#define SUMMARY "why the worst stalls took so long"

static void explaining_scope_end(struct explaining *explaining)
{
	free(explaining->runs[SIDE_BASE].at);
	free(explaining->runs[SIDE_NEW].at);
	stalls_scope_end(&explaining->stalls);
	piece_totals_scope_end(&explaining->totals);
	query_scope_end(&explaining->piece_query);
	stall_choice_scope_end(&explaining->choice);
}

static struct error *set_pid(void *target, const char *value)
{
	return number_parse(value, 1, INT32_MAX, &((struct explaining *)target)->pid);
}

static struct error *set_unit(void *target, const char *value)
{
	return time_unit_find(value, &((struct explaining *)target)->unit);
}

static struct error *set_format(void *target, const char *value)
{
	struct explaining *explaining = target;
	SCOPED(error) struct error *unknown = output_format_find(value, &explaining->format);

	if (!unknown)
		return NULL;
	explaining->format = NULL;
	if (text_equal(value, "text"))
		return NULL;
	return error_new("explain has no format '%s'; its formats are text, csv, tsv, excel, "
			 "excel-eu, json, table, folded",
			 value);
}

static struct error *set_trace(void *target, const char *value)
{
	struct explaining *explaining = target;

	*VECTOR_PUSH(&explaining->runs[explaining->has_vs]) = value;
	return NULL;
}

static struct error *start_new_runs(void *target, UNUSED const char *value)
{
	struct explaining *explaining = target;

	if (explaining->has_vs)
		return error_new("it is given twice");
	explaining->has_vs = true;
	return NULL;
}

#define TYPED(member) .offset = offsetof(struct explaining, member)

static const struct flag choice_flags[] = {
	{ "pid", 0, "N", "explain this thread from --from to --to instead", set_pid },
	{ "vs", 0, NULL, "stands between base runs and new ones: say why those got slower",
	  start_new_runs },
	{ "vs-rest", 0, NULL,
	  "say why the chosen stalls are slower than the others of their subject", TYPED(vs_rest) },
	{ NULL },
};

static const struct flag form_flags[] = {
	{ "total", 0, NULL, "sum the pieces of all the stalls, largest first", TYPED(total) },
	{ "by", 0, "KEY,...",
	  "the columns of the rows, from " PIECE_KEYS " (default with --total: " TOTAL_DEFAULT_KEYS
	  ")",
	  TYPED(by) },
	{ "format", 0, "FORMAT", "text (default), csv, tsv, excel, excel-eu, json, table or folded",
	  set_format },
	{ "relative", 0, NULL, "count start from the window's start, not on the trace clock",
	  TYPED(relative) },
	{ "wall-clock", 0, NULL, "give the date of each stall or piece too, in ISO 8601 and UTC",
	  TYPED(wall_clock) },
	{ "unit", 0, "UNIT", "of all time columns: ns (default), us, ms or s", set_unit },
	{ "input", 'i', "TRACE", "the trace to read", set_trace },
	{ "output", 'o', "FILE", "write there; the file is replaced whole or not at all",
	  TYPED(output) },
	{ "strict", 0, NULL, "exit with 3 if events were lost", TYPED(strict) },
	{ NULL },
};

static bool is_folded(const struct explaining *explaining)
{
	return explaining->format && text_equal(explaining->format->name, "folded");
}

static struct error *check_sides(const struct explaining *explaining)
{
	const char *flag = explaining->has_vs ? "--vs" : "--vs-rest";

	if (!explaining->has_vs && explaining->runs[SIDE_BASE].count > 1)
		return error_new("explain takes one trace, or runs before and after --vs");
	if (!explaining->has_vs && !explaining->vs_rest)
		return NULL;
	if (explaining->pid || explaining->total || explaining->relative ||
	    explaining->wall_clock || is_folded(explaining))
		return error_new(
			"%s does not go with --pid, --total, --relative, --wall-clock or --format folded",
			flag);
	if (!explaining->choice.table &&
	    (explaining->vs_rest || explaining->choice.text.has_longer_than))
		return error_new("%s needs --of, to say which stalls are meant",
				 explaining->vs_rest ? flag : "with --vs, --longer-than");
	if (explaining->has_vs &&
	    (explaining->vs_rest || explaining->choice.text.worst || explaining->strict))
		return error_new(
			"--vs compares all stalls, and does not go with --vs-rest, --worst or --strict");
	if (explaining->has_vs &&
	    (!explaining->runs[SIDE_BASE].count || !explaining->runs[SIDE_NEW].count))
		return error_new(
			"--vs needs runs on both sides: ftally explain BASE... --vs NEW...");
	return NULL;
}

static struct error *check_choice(const struct explaining *explaining)
{
	const struct query_text *choice = &explaining->choice.text;

	TRY(check_sides(explaining));
	if (explaining->pid && (explaining->choice.table || choice->worst ||
				choice->has_longer_than || explaining->choice.where.count))
		return error_new(
			"--pid takes one thread from --from to --to, so it does not go with --of, "
			"--worst, --longer-than or --where; try --where pid=N");
	if (explaining->wall_clock && (explaining->total || is_folded(explaining)))
		return error_new("--wall-clock does not go with sums, which have no start");
	TRY(check_not_workbook(explaining->output));
	return check_not_overwritten(explaining->output, explaining->trace);
}

static struct error *plan_rows(struct explaining *explaining)
{
	const char *keys = is_folded(explaining) ? FOLDED_DEFAULT_KEYS
			   : explaining->total	 ? TOTAL_DEFAULT_KEYS
						 : ROW_DEFAULT_KEYS;

	TRY(piece_query_create(explaining->by ?: keys, &explaining->piece_query));
	if (explaining->total || explaining->by)
		explaining->format = explaining->format ?: output_formats;
	if (explaining->total || is_folded(explaining))
		explaining->totals = piece_totals_create(
			explaining->piece_query, &explaining->choice.settings, &explaining->stalls);
	return NULL;
}

static struct error *make_queries(struct explaining *explaining)
{
	struct query *query;

	explaining->has_worst = explaining->choice.text.worst;
	if (!explaining->pid)
		return stall_choice_plan(&explaining->choice);
	/* Any table will do to find the window, and every recording gives this one. */
	TRY(query_create(analysis_find("counts"), &(struct query_text){ SHAPE_TOTAL, .by = "none" },
			 &query));
	*VECTOR_PUSH(&explaining->choice.queries) = query;
	return NULL;
}

/* Looks for one finding more than is told, so that the list does not pass for all there is. */
static struct error *choose_stalls(struct explaining *explaining, struct results *results)
{
	struct stall_choice *choice = &explaining->choice;
	struct stalls *stalls = &explaining->stalls;
	bool looks_further =
		!explaining->format && !explaining->has_worst && looks_for_standouts(choice);

	choice->text.worst += looks_further;
	TRY(stalls_choose(choice, explaining->trace, results, stalls, &explaining->is_calm));
	explaining->has_more =
		looks_further && !explaining->is_calm && stalls->count > DEFAULT_FINDINGS;
	if (explaining->has_more)
		stall_clear(&stalls->at[--stalls->count]);
	return NULL;
}

/* Sets *START to that of the window. */
static struct error *find_stalls(struct explaining *explaining, struct results *results,
				 int64_t *start)
{
	for (size_t i = 0; i < results->answer_count; i++)
		*start = results->answers[i].tally ? tally_window(results->answers[i].tally)->origin
						   : *start;
	if (!explaining->pid || !results->answers->tally)
		return choose_stalls(explaining, results);

	const struct window *window = tally_window(results->answers->tally);

	*VECTOR_PUSH(&explaining->stalls) = (struct stall){ .start = window->start,
							    .end = window->end,
							    .pid = (int32_t)explaining->pid };
	return explaining->choice.settings.to.type
		       ? NULL
		       : stall_end_at_exit(results->timeline, explaining->stalls.at);
}

static void count_unknown(struct explaining *explaining, const struct stall *stall)
{
	VECTOR_EACH(share, &stall->shares) {
		int64_t *sum = &explaining->unknown[share->piece.blind_spot];

		*sum = MIN(*sum + share->time, TIME_MAX);
	}
}

static void add_to_totals(void *explaining, const struct stall *stall)
{
	count_unknown(explaining, stall);
	piece_totals_add(((struct explaining *)explaining)->totals, stall);
}

static void write_stories(const struct explaining *explaining, const struct recording *recording,
			  struct output *output)
{
	if (explaining->is_calm && explaining->stalls.count) {
		output_text(
			output,
			"Nothing stands out. These are the longest stalls of each kind; --of TABLE says more.\n");
		VECTOR_EACH(stall, &explaining->stalls) {
			output_printf(output, "  %s: ", stall->table->name);
			story_write_headline(stall, output);
		}
		return;
	}
	VECTOR_EACH(stall, &explaining->stalls) {
		output_text(output, stall == explaining->stalls.at ? "" : "\n");
		story_write(stall, recording, output);
		if (explaining->wall_clock)
			output_printf(
				output, "  It began at %s\n",
				date_text(date_of_time(recording_dates(recording), stall->start))
					.at);
	}
	if (explaining->has_more)
		output_text(output, "\nMore stalls stand out. --worst 20 shows up to twenty.\n");
	if (!explaining->stalls.count)
		output_text(output, "The recording has no such stall.\n");
}

static void warn_of_unfinished(const struct explaining *explaining)
{
	const struct stall *first = NULL;
	size_t count = 0;

	VECTOR_EACH(stall, &explaining->stalls) {
		if (stall->least && !count++)
			first = stall;
	}
	if (!first)
		return;

	SCOPED(free) struct text warning = { 0 };

	text_printf(&warning, "explain: stall %td was not seen to its end, and lasted at least %s",
		    first - explaining->stalls.at + 1, duration_text(first->least).at);
	if (count > 1)
		text_printf(&warning, "; %zu more %s unfinished too", count - 1,
			    count == 2 ? "is" : "are");
	print_warning(explaining->trace, warning.at);
}

/* Rows have no room for why a piece is unknown or a stall unfinished, so warnings say that. */
static struct error *write_rows(struct explaining *explaining, const struct recording *recording,
				int64_t start, struct output *output)
{
	const struct output_format *format = explaining->format;

	SCOPED(table_sink) struct table_sink *sink = format->create(output, explaining->unit);
	int64_t zero = explaining->relative || format->for_spreadsheet ? start : 0;
	SCOPED(wall_clock) struct wall_clock clock;

	wall_clock_init(&clock, sink);
	*VECTOR_PUSH(&clock.traces) =
		(struct dated_trace){ NULL, recording_dates(recording), zero };
	if (explaining->is_calm && explaining->stalls.count)
		print_warning(
			explaining->trace,
			"explain: nothing stands out, so these are the longest stalls of each kind");
	warn_of_unfinished(explaining);
	VECTOR_EACH(stall, &explaining->stalls)
		count_unknown(explaining, stall);
	for (enum blind_spot spot = BLIND_NOWHERE + 1; spot < BLIND_SPOTS; spot++) {
		SCOPED(free)
		char *warning = xasprintf("explain: the cause of %s is unknown. %s",
					  duration_text(explaining->unknown[spot]).at,
					  blind_spot_advice(spot));

		if (explaining->unknown[spot])
			print_warning(explaining->trace, warning);
	}
	if (explaining->totals)
		TRY(piece_totals_write(explaining->totals, !is_folded(explaining), sink));
	else
		TRY(pieces_write(&explaining->stalls, explaining->piece_query, zero,
				 explaining->wall_clock ? &clock.sink : sink));
	sink->end(sink);
	return NULL;
}

static struct error *explain(struct explaining *explaining, struct output *output,
			     enum status *status)
{
	const struct settings *settings = &explaining->choice.settings;
	SCOPED(trace) struct trace *trace = NULL;
	SCOPED(results) struct results *results = NULL;
	struct explain_request request = { explaining->format && !explaining->totals,
					   explaining->totals ? add_to_totals : NULL, explaining,
					   explaining->choice.assumes_wakers };
	int64_t start = 0;

	TRY(trace_open(explaining->trace, settings, &trace));
	TRY(run_pass((struct pass_plan){ trace, settings, explaining->choice.queries.at,
					 explaining->choice.queries.count, .wants_timeline = true },
		     &results));
	print_run_warnings(explaining->trace, results);
	if (explaining->wall_clock)
		TRY(error_wrap(check_has_dates(results->recording), "--wall-clock: '%s'",
			       explaining->trace));
	TRY(find_stalls(explaining, results, &start));
	TRY(explain_stalls(results->timeline, &request, &explaining->stalls));
	progress_clear();
	if (explaining->pid && !explaining->stalls.at->comm &&
	    recording_holds(results->recording, &sched_switch))
		return error_new("'%s' shows no thread %d in that time", explaining->trace,
				 (int)explaining->pid);
	if (results_is_incomplete(results, explaining->strict))
		*status = STATUS_INCOMPLETE;
	if (explaining->format)
		return write_rows(explaining, results->recording, start, output);
	write_stories(explaining, results->recording, output);
	return NULL;
}

static void print_help(const struct flag_group *groups, struct output *output)
{
	SCOPED(free) struct text names = tables_with_stalls();

	output_printf(
		output,
		"Usage: ftally explain [OPTIONS] [TRACE | BASE... --vs NEW...]\n\nSays " SUMMARY
		", by following the threads that they waited for.\n"
		"A stall is a stretch of one of the tables %s.\n"
		"TRACE is ./trace.dat by default, and - is standard input. It is read once,\n"
		"unless a key needs an earlier pass or its end shows that a table needs another.\n"
		"With --vs it says why runs got slower. They are traces, metrics files or folders\n"
		"of them, --of also takes rt, and --by defaults to span,cause,culprit_comm.\n\n",
		names.at);
	flags_describe(groups, output);
	output_text(output,
		    "\nExamples:\n  ftally explain run.dat\n      what stands out, and its causes\n"
		    "  ftally explain --of locks --longer-than 1ms --total --format table run.dat\n"
		    "      the culprits of all long waits for a btrfs lock\n"
		    "  ftally explain before/ --vs after/\n      what got slower, and why\n"
		    "  ftally explain --of spans --where name=frame --worst 5 --vs-rest run.dat\n"
		    "      what makes the slow frames slow\n");
}

static struct error *explain_main(int argc, char **argv, enum status *status)
{
	SCOPED(explaining) struct explaining explaining = { 0 };
	SCOPED(free) struct flag_groups groups = { 0 };
	SCOPED(output) struct output *output = NULL;

	stall_choice_init(&explaining.choice);
	explaining.choice.settings.progress = progress_show;
	flag_groups_add(&groups, stall_choice_flags, &explaining.choice);
	flag_groups_add(&groups, choice_flags, &explaining);
	flag_groups_add(&groups, window_flags, &explaining.choice.settings);
	flag_groups_add_stall_tables(&groups, &explaining.choice.settings);
	flag_groups_add(&groups, form_flags, &explaining);
	flag_groups_add(&groups, thread_flags, &explaining.choice.settings);

	struct command_line line = { "explain", groups.at, set_trace, &explaining };

	TRY(flags_parse(&line, argc, argv));
	explaining.trace = explaining.runs->count ? explaining.runs->at[0] : DEFAULT_TRACE;
	if (line.wants_help) {
		TRY(output_open(NULL, &output));
		print_help(groups.at, output);
		return output_commit(output);
	}
	TRY(check_choice(&explaining));
	TRY(stall_choice_settle(&explaining.choice, explaining.has_vs));
	if (explaining.format && explaining.format->for_spreadsheet && !explaining.unit)
		TRY(time_unit_find("ms", &explaining.unit));
	if (!explaining.has_vs && !explaining.vs_rest)
		TRY(plan_rows(&explaining));
	if (!explaining.has_vs)
		TRY(make_queries(&explaining));
	TRY(output_open(explaining.output, &output));
	TRY(explaining.has_vs	 ? explain_vs(&explaining, output)
	    : explaining.vs_rest ? explain_vs_rest(&explaining, output, status)
				 : explain(&explaining, output, status));
	return output_commit(output);
}

const struct command explain_command = { "explain", SUMMARY, explain_main };
