#include "analyzer/diff/gate_why.h"

#include "analyzer/diff/differences.h"

/* A CI log gets only the first few. `explain --vs` shows more. */
#define SUBJECTS_MAX 3
#define BUILDS_TOLD_MAX 3
/*
 * To explain a change in a history, builds on each side of it are added until that side has this
 * many runs.
 */
#define NEAREST_RUNS 10

void diff_runs(struct diff *diff, const struct samples runs[SIDES], struct notes *notes)
{
	const struct sample *old = NULL;
	size_t others = 0;

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(run, &runs[side]) {
			if (run->metrics->causes)
				*VECTOR_PUSH(&diff->runs[side]) =
					(struct diff_run){ run->metrics->causes, run->name };
			else if (old)
				others++;
			else
				old = run;
		}
	}
	diff_subtract(diff);
	if (diff->calls_differ_in_names)
		notes_add(notes,
			  "Only some runs have names for their system calls, so none is told here: "
			  "measure all runs from one format, with one build of ftally.");
	if (!old)
		return;

	SCOPED(free) char *more = others ? xasprintf(" and %zu more", others) : xstrdup("");

	notes_add(notes,
		  "'%s'%s %s no causes, since an older ftally measured %s: run 'ftally metrics' on "
		  "the traces again.",
		  old->name, more, others ? "keep" : "keeps", others ? "them" : "it");
}

static bool was_left_out(const struct diff *diff, const char *kind, const char *name)
{
	for (enum side side = 0; side < SIDES; side++) {
		bool has_it = false, is_cut = false;

		VECTOR_EACH(run, &diff->runs[side]) {
			const struct split *split = breakdown_find(run->causes, kind);

			has_it |= split_find(split, name) != NULL;
			is_cut |= split && split->largest_left_out;
		}
		if (is_cut && !has_it)
			return true;
	}
	return false;
}

/*
 * Marks the subject NAME of METRIC as one to explain. IS_TESTED says that the statistical test
 * found the CHANGE; a broken rule alone does not show that it is more than noise.
 */
static void want(struct diff *diff, const struct gate_metric *metric, const char *name,
		 int64_t change, bool is_tested, struct notes *notes)
{
	const char *kind = split_of_metric(metric);
	struct subject_change *subject = kind ? diff_find(diff, kind, name) : NULL;

	if (kind && was_left_out(diff, kind, name) &&
	    !(subject && subject->clarity == CLARITY_PLAIN)) {
		SCOPED(free) char *title = subject_title(metric, name);

		if (notes->count < SUBJECTS_MAX)
			notes_add(
				notes,
				"A metrics file keeps the causes of its largest subjects only, and not of %s: "
				"give the traces to 'ftally explain --vs'.",
				title);
		return;
	}
	if (!subject || !diff->runs[SIDE_BASE].count || !diff->runs[SIDE_NEW].count)
		return;
	subject->is_wanted = true;
	/* The test may have been of a percentile, which can move without the mean. */
	subject->is_real |= is_worth_telling(subject, subject->change) &&
			    ORDER(subject->change, 0) == ORDER(change, 0) &&
			    (is_tested || subject->clarity != CLARITY_NOISE);
}

void diff_want_rows(struct diff *diff, const struct comparison *comparison, bool with_untested,
		    struct notes *notes)
{
	VECTOR_EACH(row, &comparison->rows) {
		const struct subject_change *subject =
			diff_find(diff, split_of_metric(row->metric) ?: "", row->subject);
		bool may_have_risen = with_untested && row->verdict == VERDICT_UNTESTED &&
				      row->change > 0 && subject &&
				      subject->clarity != CLARITY_NOISE;

		if (verdict_fails(row->verdict) || may_have_risen)
			want(diff, row->metric, row->subject,
			     row->change == NO_VALUE ? 0 : row->change,
			     row->verdict == VERDICT_WORSE, notes);
	}
}

void diff_advise_markers(const struct diff *diff, struct notes *notes)
{
	VECTOR_EACH(subject, &diff->subjects) {
		if (subject->kind.rank <= LAST_RANK_OF_WORK)
			return;
	}
	if (diff->runs[SIDE_BASE].count && diff->runs[SIDE_NEW].count)
		notes_add(
			notes,
			"The runs have no spans or loops. To follow a request through its steps, write "
			"the markers 'B|PID|NAME' and 'E' to trace_marker, and record with ftally-record.");
}

static struct error *load_sides(const struct loader *loader, const struct samples runs[SIDES])
{
	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(run, &runs[side])
			TRY(load_causes(loader, run));
	}
	return NULL;
}

/* Writes the explanation into WHY. NOTES has what diff_runs() noted. */
static struct error *tell(struct diff *diff, const struct samples runs[SIDES],
			  const struct policy *policy, struct notes *notes, struct why *why)
{
	SCOPED(free) struct chosen_subjects subjects = { 0 };

	TRY(subjects_that_got_worse(diff, policy, &subjects));
	TRY(tell_subjects(&subjects,
			  &(struct telling){ 0, SUBJECTS_MAX, "'ftally explain --vs' has more" },
			  why, notes));
	if (!subjects.count && !notes->count)
		why_add(why, WHY_NOTE,
			"No span, loop, wait or task clearly changed with it, so no cause can be named.");
	if (!subjects.count) {
		why_add_notes(why, notes);
		notes_clear(notes);
	}
	tell_differences(runs, diff, &subjects, SUBJECTS_MAX, why);
	diff_advise_markers(diff, notes);
	why_add_notes(why, notes);
	return NULL;
}

static void note_failure(struct error *failure, struct why *why)
{
	SCOPED(error) struct error *error = failure;

	if (error)
		why_add(why, WHY_NOTE, "The causes are unknown: %s.", error->message);
}

static struct error *explain_comparison(const struct loader *loader,
					const struct comparison *comparison, struct why *why)
{
	SCOPED(diff) struct diff diff = { .leaves_out_disturbed = true };
	SCOPED(notes) struct notes notes = { 0 };

	TRY(load_sides(loader, comparison->runs));
	diff_runs(&diff, comparison->runs, &notes);
	diff_want_rows(&diff, comparison, false, &notes);
	return tell(&diff, comparison->runs, comparison->policy, &notes, why);
}

void comparison_why(const struct loader *loader, const struct comparison *comparison,
		    struct why *why)
{
	if (comparison->outcome == OUTCOME_FAIL && comparison->runs[SIDE_BASE].count)
		note_failure(explain_comparison(loader, comparison, why), why);
}

static void add_build(struct samples *side, const struct samples *build)
{
	VECTOR_EACH(run, build)
		*VECTOR_PUSH(side) = *run;
}

static struct error *explain_change(const struct loader *loader, const struct history *history,
				    const struct level_change *change, struct samples runs[SIDES],
				    struct why *why)
{
	SCOPED(diff) struct diff diff = { .leaves_out_disturbed = true };
	SCOPED(notes) struct notes notes = { 0 };

	for (size_t build = change->first;
	     build-- > change->from && runs[SIDE_BASE].count < NEAREST_RUNS;)
		add_build(&runs[SIDE_BASE], &history->builds.at[build]);
	for (size_t build = change->last;
	     build <= change->to && runs[SIDE_NEW].count < NEAREST_RUNS; build++)
		add_build(&runs[SIDE_NEW], &history->builds.at[build]);
	TRY(load_sides(loader, runs));
	diff_runs(&diff, runs, &notes);
	for (const struct history_row *row = history->rows.at;
	     row < history->rows.at + history->changed; row++) {
		/*
		 * A metric that is not gated, such as a maximum, can move while the mean stays the
		 * same.
		 */
		if (row->change.first == change->first)
			want(&diff, row->series->metric, row->series->subject,
			     row->change.after - row->change.before, row->series->is_judged,
			     &notes);
	}
	return tell(&diff, runs, history->policy, &notes, why);
}

void history_why(const struct loader *loader, const struct history *history, struct why *why)
{
	size_t told[BUILDS_TOLD_MAX], count = 0;

	for (size_t i = 0; i < history->changed && count < BUILDS_TOLD_MAX; i++) {
		const struct level_change *change = &history->rows.at[i].change;
		struct samples runs[SIDES] = { 0 }; /* They borrow the history's. */
		bool is_told = false;

		for (size_t earlier = 0; earlier < count; earlier++)
			is_told |= told[earlier] == change->first;
		if (is_told)
			continue;
		told[count++] = change->first;
		if (change_is_drift(change))
			why_add(why, WHY_HEADING, "From %s to %s:", history->names[change->first],
				history->names[change->last]);
		else
			why_add(why, WHY_HEADING, "At %s:", history->names[change->first]);
		note_failure(explain_change(loader, history, change, runs, why), why);
		free(runs[SIDE_BASE].at);
		free(runs[SIDE_NEW].at);
	}
}
