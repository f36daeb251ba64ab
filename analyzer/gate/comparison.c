#include "analyzer/gate/comparison.h"

#include <stdio.h>

#include "util/text.h"
#include "util/uint128.h"

struct comparison *comparison_create(void)
{
	return NEW(struct comparison);
}

void comparison_destroy(struct comparison *comparison)
{
	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side]) {
			free(sample->name);
			metrics_destroy(sample->metrics);
		}
		free(comparison->runs[side].at);
		VECTOR_EACH(row, &comparison->rows)
			free(row->values[side]);
	}
	free(comparison->rows.at);
	notes_clear(&comparison->reasons);
	notes_clear(&comparison->warnings);
	free(comparison);
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_WORSE] = "worse",	   [VERDICT_BROKEN] = "broken",
		[VERDICT_GONE] = "gone",	   [VERDICT_UNTESTED] = "untested",
		[VERDICT_NOISE] = "noise",	   [VERDICT_HIGHER] = "higher",
		[VERDICT_LOWER] = "lower",	   [VERDICT_BETTER] = "better",
		[VERDICT_HOLDS] = "holds",	   [VERDICT_ONE_SIDED] = "one-sided",
		[VERDICT_UNCHANGED] = "unchanged",
	};

	return names[verdict];
}

const char *outcome_name(enum outcome outcome)
{
	return outcome == OUTCOME_PASS ? "pass" : outcome == OUTCOME_FAIL ? "fail" : "undecided";
}

struct short_text row_value_text(const struct comparison_row *row, int64_t value)
{
	return value == NO_VALUE ? (struct short_text){ "" }
				 : quantity_text(value, row->metric->dimension);
}

/* AMOUNT as a percentage of the base, or in the metric's unit where the base is 0. */
static struct short_text relative_text(const struct comparison_row *row, int64_t amount,
				       const char *plus)
{
	int64_t base = row->medians[SIDE_BASE];
	struct short_text text = { "" }, size = { "" };

	if (amount == NO_VALUE)
		return text;
	if (base) {
		int64_t tenths = uint128_ratio(uint128_multiply(llabs(amount), 1000), base);

		*number_put_fixed(size.at, tenths, 1, '.') = '%';
	} else {
		size = row_value_text(row, llabs(amount));
	}
	snprintf(text.at, sizeof(text.at), "%.1s%.32s",
		 amount < 0 ? "-"
		 : amount   ? plus
			    : "",
		 size.at);
	return text;
}

struct short_text row_change_text(const struct comparison_row *row)
{
	return relative_text(row, row->change, "+");
}

struct short_text row_uncertainty_text(const struct comparison_row *row)
{
	return relative_text(row, row->uncertainty, "");
}

char *row_title(const struct comparison_row *row)
{
	return *row->subject ? xasprintf("%s[%s]", row->metric->name, row->subject)
			     : xstrdup(row->metric->name);
}

char *comparison_summary(const struct comparison *comparison)
{
	size_t counts[VERDICT_UNCHANGED + 1] = { 0 };
	size_t bases = comparison->runs[SIDE_BASE].count, news = comparison->runs[SIDE_NEW].count;
	struct text text = { 0 };

	VECTOR_EACH(row, &comparison->rows)
		counts[row->verdict]++;

	size_t worse = counts[VERDICT_WORSE], broken = counts[VERDICT_BROKEN],
	       holds = counts[VERDICT_HOLDS];

	text_printf(&text, "%s: ", outcome_name(comparison->outcome));
	if (worse)
		text_printf(&text, "%zu metric%s got worse", worse, plural(worse));
	else if (broken)
		text_printf(&text, "%zu of %zu metric%s broke a limit", broken, broken + holds,
			    plural(broken + holds));
	else if (comparison->outcome == OUTCOME_UNDECIDED)
		text_printf(&text, "the gate can neither pass nor fail");
	else if (holds)
		text_printf(&text, "the limits hold for %zu metric%s", holds, plural(holds));
	else
		text_printf(&text,
			    "no gated metric rose by more than %d%%, its floor and the noise",
			    THRESHOLD_PERCENT);
	if (bases)
		text_printf(&text, " (%zu base run%s, %zu new run%s)", bases, plural(bases), news,
			    plural(news));
	return text.at;
}
