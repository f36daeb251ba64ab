#include "analyzer/gate/comparison.h"

#include <math.h>
#include <stdio.h>

#include "util/text.h"
#include "util/uint128.h"

/* A title stands in sentences, which one enormous name must not swamp. */
#define TITLE_SUBJECT_MAX 500

struct comparison *comparison_create(void)
{
	return NEW(struct comparison);
}

void comparison_destroy(struct comparison *comparison)
{
	for (enum side side = 0; side < SIDES; side++) {
		samples_clear(&comparison->runs[side]);
		VECTOR_EACH(row, &comparison->rows)
			free(row->values[side]);
	}
	free(comparison->rows.at);
	notes_clear(&comparison->reasons);
	notes_clear(&comparison->warnings);
	free(comparison);
}

const char *const side_names[SIDES] = { "base", "new" };

struct run_groups comparison_groups(const struct comparison *comparison)
{
	return (struct run_groups){ comparison->runs, SIDES, side_names };
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_WORSE] = "worse",	   [VERDICT_BROKEN] = "broken",
		[VERDICT_GONE] = "gone",	   [VERDICT_UNTESTED] = "untested",
		[VERDICT_NOISE] = "noise",	   [VERDICT_HIGHER] = "higher",
		[VERDICT_LOWER] = "lower",	   [VERDICT_BETTER] = "better",
		[VERDICT_HOLDS] = "holds",	   [VERDICT_ONE_SIDED] = "one-sided",
		[VERDICT_UNCHANGED] = "unchanged", [VERDICT_UNFINISHED] = "unfinished",
	};

	return names[verdict];
}

const char *outcome_name(enum outcome outcome)
{
	return outcome == OUTCOME_PASS ? "pass" : outcome == OUTCOME_FAIL ? "fail" : "undecided";
}

struct short_text row_value_text(const struct comparison_row *row, int64_t value)
{
	return quantity_text(value, row->metric->dimension);
}

/*
 * AMOUNT as a percentage of BASE, or in the metric's unit where BASE is 0. A percentage of a
 * percentage is easily misread, so a share moves by points.
 */
struct short_text change_text(enum dimension dimension, int64_t base, int64_t amount,
			      const char *plus)
{
	struct short_text text = { "" }, size = { "" };
	const char *unit = "";

	if (amount == NO_VALUE)
		return text;
	if (dimension == DIMENSION_SHARE) {
		number_put_fixed(size.at, metric_scale(llabs(amount), 10, ONE_PERCENT), 1, '.');
		unit = " points";
	} else if (base) {
		number_put_fixed(size.at,
				 uint128_ratio(uint128_multiply(llabs(amount), 1000), llabs(base)),
				 1, '.');
		unit = "%";
	} else {
		size = quantity_text(llabs(amount), dimension);
	}
	snprintf(text.at, sizeof(text.at), "%.1s%.30s%.7s",
		 amount < 0 ? "-"
		 : amount   ? plus
			    : "",
		 size.at, unit);
	return text;
}

int64_t change_share(int64_t base, int64_t change)
{
	if (change == NO_VALUE || !base)
		return NO_VALUE;
	return ORDER(change, 0) *
	       uint128_ratio(uint128_multiply(llabs(change), WHOLE_SHARE), llabs(base));
}

double relative_size(int64_t base, int64_t change)
{
	if (change == NO_VALUE || !change)
		return 0;
	return base ? fabs((double)change / (double)base) : INFINITY;
}

struct short_text row_change_text(const struct comparison_row *row)
{
	return change_text(row->metric->dimension, row->medians[SIDE_BASE], row->change, "+");
}

struct short_text row_uncertainty_text(const struct comparison_row *row)
{
	return change_text(row->metric->dimension, row->medians[SIDE_BASE], row->uncertainty, "");
}

char *subject_title(const struct gate_metric *metric, const char *subject)
{
	if (!*subject)
		return xstrdup(metric->name);
	return xasprintf("%s[%.*s%s]", metric->name, TITLE_SUBJECT_MAX, subject,
			 strlen(subject) > TITLE_SUBJECT_MAX ? "..." : "");
}

char *row_title(const struct comparison_row *row)
{
	return subject_title(row->metric, row->subject);
}

/* The rows are in order, so a row that got worse comes first. Broken ones go by their excess. */
static void describe_worst(struct text *text, const struct comparison *comparison)
{
	const struct comparison_row *worst = comparison->rows.at;

	VECTOR_EACH(row, &comparison->rows) {
		if (worst->verdict == VERDICT_BROKEN && row->verdict == VERDICT_BROKEN &&
		    row->excess > worst->excess)
			worst = row;
	}

	SCOPED(free) char *title = row_title(worst);

	text_printf(text, "; the worst is %s at %s", title,
		    row_value_text(worst, worst->medians[SIDE_NEW]).at);
	if (worst->change != NO_VALUE)
		text_printf(text, " (%s)", row_change_text(worst).at);
}

void describe_shown(struct text *text, size_t higher)
{
	if (higher)
		text_printf(text, "; %zu metric%s that %s only shown rose", higher, plural(higher),
			    higher == 1 ? "is" : "are");
	else
		text_printf(text, "; no metric that is only shown rose");
}

struct summary comparison_summarize(const struct comparison *comparison)
{
	size_t counts[VERDICT_UNCHANGED + 1] = { 0 }, untested_rises = 0;
	size_t bases = comparison->runs[SIDE_BASE].count, news = comparison->runs[SIDE_NEW].count;
	struct text text = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		counts[row->verdict]++;
		untested_rises += row->verdict == VERDICT_UNTESTED && row->change > 0;
	}

	size_t worse = counts[VERDICT_WORSE], broken = counts[VERDICT_BROKEN],
	       holds = counts[VERDICT_HOLDS];
	bool passed = comparison->outcome == OUTCOME_PASS, has_test = comparison->policy->has_test;

	text_printf(&text, "%s: ", outcome_name(comparison->outcome));
	if (worse)
		text_printf(&text, "%zu metric%s got worse%s", worse, plural(worse),
			    broken ? ", and " : "");
	if (broken)
		text_printf(&text, "%zu of %zu metric%s broke a limit", broken, broken + holds,
			    plural(broken + holds));
	if (comparison->outcome == OUTCOME_UNDECIDED)
		text_printf(&text, "the gate can neither pass nor fail");
	if (passed && (holds || !has_test))
		text_printf(&text, "the limits hold for %zu metric%s%s", holds, plural(holds),
			    has_test ? ", and " : "");
	if (passed && has_test)
		text_printf(&text,
			    "no gated metric rose by more than %d%%, its floor and the noise",
			    THRESHOLD_PERCENT);
	if (passed && bases && !has_test && comparison->policy->defaults != GATE_NONE)
		text_printf(&text, ", and the runs are too few to test the others");
	if (bases)
		text_printf(&text, " (%zu base run%s, %zu new run%s)", bases, plural(bases), news,
			    plural(news));

	size_t result_length = text.count;

	if (worse || broken)
		describe_worst(&text, comparison);
	else if (passed && untested_rises)
		text_printf(&text, "; %zu gated metric%s rose untested", untested_rises,
			    plural(untested_rises));
	else if (passed && bases)
		describe_shown(&text, counts[VERDICT_HIGHER]);
	return (struct summary){ text.at, result_length, worse || broken };
}

bool rule_applies(const struct rule *rule, const struct comparison_row *row)
{
	return rule_is_about(rule, row->metric, row->subject) &&
	       row->medians[SIDE_NEW] != NO_VALUE &&
	       (!rule_needs_base(rule) || row->medians[SIDE_BASE] != NO_VALUE);
}
