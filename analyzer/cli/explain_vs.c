/* ftally explain --vs and --vs-rest: why some stalls are slower than others. */
#include "analyzer/cli/explain_command.h"
#include "analyzer/diff/change_table.h"
#include "analyzer/diff/differences.h"
#include "analyzer/diff/gate_why.h"
#include "analyzer/diff/main_part.h"
#include "analyzer/explain/selection.h"
#include "analyzer/gate/run_options.h"
#include "analyzer/tally/condition.h"

#define SUBJECTS_MAX 20

struct versus {
	struct explaining *explaining;
	struct change_keys keys;
	struct catalogue *catalogue;
	struct policy policy;
	struct comparison *comparison;
	struct loader loader;
	struct breakdown *sides[SIDES]; /* for --vs-rest */
	struct diff diff;
	struct chosen_subjects subjects;
	struct notes notes;
	const char *why_none; /* NULL if there are subjects */
};

static void versus_scope_end(struct versus *versus)
{
	/* Any that are left came before an error, and may explain it. */
	notes_clear(&versus->notes);
	loader_take_warnings(&versus->loader, &versus->notes);
	print_warnings(NULL, &versus->notes);
	notes_clear(&versus->notes);
	free(versus->subjects.at);
	diff_scope_end(&versus->diff);
	breakdown_scope_end(&versus->sides[SIDE_BASE]);
	breakdown_scope_end(&versus->sides[SIDE_NEW]);
	comparison_scope_end(&versus->comparison);
	policy_scope_end(&versus->policy);
	catalogue_scope_end(&versus->catalogue);
}

static struct error *plan(struct versus *versus)
{
	const struct explaining *explaining = versus->explaining;
	bool is_cpu_time = explaining->choice.table && !explaining->choice.table->stall;

	TRY(change_keys_parse(explaining->by
				      ?: is_cpu_time ? "span,activity,symbol"
						     : "span,cause,culprit_comm",
			      &versus->keys));
	versus->loader.asked = (struct breakdown_request){
		explaining->choice.table ? explaining->choice.table->name : NULL,
		explaining->choice.text, versus->keys.mask & ~STORED_PART_MASK,
		explaining->choice.assumes_wakers
	};
	return NULL;
}

static struct error *write_sentences(struct versus *versus, struct output *output)
{
	const struct explaining *explaining = versus->explaining;
	struct telling telling = { explaining->by ? versus->keys.mask : 0, SUBJECTS_MAX,
				   "--format table lists all", explaining->vs_rest };
	SCOPED(why) struct why why = { 0 };

	if (versus->why_none)
		why_add(&why, WHY_NOTE, "%s", versus->why_none);
	TRY(tell_subjects(&versus->subjects, &telling, &why, &versus->notes));
	if (versus->comparison)
		tell_differences(versus->comparison->runs, &versus->diff, &versus->subjects,
				 SUBJECTS_MAX, &why);
	why_add_notes(&why, &versus->notes);
	why_write(&why, output);
	return NULL;
}

static struct error *write_answer(struct versus *versus, struct output *output)
{
	const struct explaining *explaining = versus->explaining;

	if (!explaining->format)
		return write_sentences(versus, output);

	SCOPED(table_sink)
	struct table_sink *sink = explaining->format->create(output, explaining->unit);

	if (versus->why_none)
		print_warning(NULL, versus->why_none);
	print_warnings(NULL, &versus->notes);
	TRY(changes_write(&versus->subjects, &versus->keys, sink));
	sink->end(sink);
	return NULL;
}

/* A metrics file has the sums of whole subjects, so only a subject's name can be chosen by. */
static struct error *narrow_file(const struct versus *versus, const struct sample *run)
{
	const struct explaining *explaining = versus->explaining;
	const struct breakdown_request *asked = &versus->loader.asked;
	const char *lack = asked->more_keys		   ? "the keys comm, callchain and cgroup"
			   : asked->choice.has_longer_than ? "--longer-than"
			   : asked->assumes_wakers	   ? "--assume-wakers"
			   : explaining->choice.settings.all_tasks &&
					   (!asked->kind || explaining->choice.table->stall)
				   ? "--all"
			   : text_equal(asked->kind ?: "", "states") ? "--of states"
								     : NULL;
	struct split *split = breakdown_find(run->metrics->causes, asked->kind ?: "");
	SCOPED(breakdown_plan) struct breakdown_plan plan = { 0 };

	if (lack)
		return error_new("'%s' is a metrics file, and %s takes the traces", run->name,
				 lack);
	if (!asked->choice.where_count)
		return NULL;
	TRY(breakdown_plan_init(&plan, asked));
	return error_wrap(split_narrow(split, plan.queries.at[0], asked->choice.where_count),
			  "'%s' is a metrics file", run->name);
}

static struct error *load(struct versus *versus)
{
	const struct explaining *explaining = versus->explaining;
	struct comparison *comparison = versus->comparison;

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(path, &explaining->runs[side])
			TRY(load_runs(&versus->loader, *path, &comparison->runs[side]));
		VECTOR_EACH(run, &comparison->runs[side]) {
			TRY(check_not_overwritten(explaining->output, run->name));
			if (run->metrics->is_from_file)
				TRY(narrow_file(versus, run));
			/* Only peaks depend on it, and none is looked at. */
			run->metrics->interval = explaining->choice.settings.interval;
		}
	}
	progress_clear();
	TRY(runs_check_alike(comparison->runs, SIDES, &explaining->choice.settings,
			     &comparison->warnings));
	loader_take_warnings(&versus->loader, &comparison->warnings);
	print_warnings(NULL, &comparison->warnings);
	return NULL;
}

struct error *explain_vs(struct explaining *explaining, struct output *output)
{
	SCOPED(versus)
	struct versus versus = { explaining, .catalogue = catalogue_create(),
				 .comparison = comparison_create() };
	struct comparison *comparison = versus.comparison;

	versus.policy = (struct policy){ versus.catalogue, DEFAULT_MAX_LOST };
	explaining->choice.settings.progress = progress_show_each;
	versus.loader = (struct loader){ versus.catalogue, &explaining->choice.settings,
					 &comparison->warnings, .causes = CAUSES_IN_FULL };
	TRY(plan(&versus));
	TRY(load(&versus));
	comparison_judge(comparison, &versus.policy);
	versus.diff.leaves_out_disturbed = !explaining->format;
	diff_runs(&versus.diff, comparison->runs, &versus.notes);

	bool has_sides = versus.diff.runs[SIDE_BASE].count && versus.diff.runs[SIDE_NEW].count;

	diff_want_rows(&versus.diff, comparison, true, &versus.notes);
	if (!explaining->choice.table)
		TRY(subjects_that_got_worse(&versus.diff, &versus.policy, &versus.subjects));
	else if (has_sides)
		TRY(subjects_of_kind(&versus.diff, explaining->choice.table->name,
				     &versus.subjects));
	if (has_sides && !versus.subjects.count)
		versus.why_none =
			explaining->choice.table
				? "The runs have no such stall."
				: "No span, loop, wait or task got slower by more than 10% and the noise, so there is no cause to name.";
	if (!explaining->choice.table)
		diff_advise_markers(&versus.diff, &versus.notes);
	return write_answer(&versus, output);
}

struct error *explain_vs_rest(struct explaining *explaining, struct output *output,
			      enum status *status)
{
	SCOPED(versus) struct versus versus = { explaining };
	SCOPED(breakdown_plan) struct breakdown_plan all = { 0 };
	SCOPED(results) struct results *results = NULL;

	TRY(plan(&versus));
	versus.loader.asked.choice.has_longer_than = false;
	versus.loader.asked.choice.takes_unfinished = true;
	TRY(breakdown_plan_init(&all, &versus.loader.asked));
	all.queries.at[0]->is_unasked = true;
	TRY(run_trace(explaining->trace,
		      (struct pass_plan){ NULL, &explaining->choice.settings,
					  (struct query *[]){ explaining->choice.queries.at[0],
							      all.queries.at[0] },
					  2, .wants_timeline = true },
		      &results));
	print_run_warnings(explaining->trace, results);
	TRY(TAKE(results->answers->unusable));
	TRY(stalls_add_all(&explaining->stalls, results->answers->tally));
	TRY(breakdown_measure_apart(&all, results, &explaining->stalls, versus.sides));
	progress_clear();
	for (enum side side = 0; side < SIDES; side++)
		*VECTOR_PUSH(&versus.diff.runs[side]) = (struct diff_run){ versus.sides[side] };
	diff_subtract(&versus.diff);
	TRY(subjects_of_kind(&versus.diff, explaining->choice.table->name, &versus.subjects));

	size_t kept = 0, unfinished = 0;

	VECTOR_EACH(subject, &versus.subjects) {
		if ((*subject)->runs[SIDE_NEW])
			versus.subjects.at[kept++] = *subject;
	}
	versus.subjects.count = kept;
	VECTOR_EACH(stall, &explaining->stalls)
		unfinished += stall->least > 0;
	if (unfinished)
		notes_add(
			&versus.notes,
			"Of the chosen stalls, %zu %s not seen to end, and count%s as far as %s seen.",
			unfinished, unfinished == 1 ? "was" : "were", unfinished == 1 ? "s" : "",
			unfinished == 1 ? "it was" : "they were");
	if (!kept)
		versus.why_none = "The recording has no such stall.";
	if (results_is_incomplete(results, explaining->strict))
		*status = STATUS_INCOMPLETE;
	return write_answer(&versus, output);
}
