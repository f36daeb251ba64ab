/* The ways in which a gate could pass by accident. Each reason says what to do about it. */
#include "analyzer/gate/judge.h"
#include "util/text.h"

#define LISTED_MAX 5

/* The first few of some names, and how many there are. */
struct run_list {
	struct text text;
	size_t count;
};

static void listing_add(struct run_list *listing, const char *name)
{
	if (++listing->count <= LISTED_MAX)
		text_list(&listing->text, "'%s'", name);
}

static void listing_add_row(struct run_list *listing, const struct comparison_row *row)
{
	SCOPED(free) char *title = row_title(row);

	listing_add(listing, title);
}

static const char *listing_end(struct run_list *listing)
{
	if (listing->count > LISTED_MAX)
		text_printf(&listing->text, " and %zu more", listing->count - LISTED_MAX);
	return listing->text.at;
}

static size_t count_giving(const struct comparison *comparison, enum part part)
{
	size_t count = 0;

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side])
			count += sample->metrics->gives[part];
	}
	return count;
}

static void doubt_part(struct comparison *comparison, enum part part)
{
	SCOPED(free) struct run_list lacking = { 0 };

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side]) {
			if (!sample->metrics->gives[part])
				listing_add(&lacking, sample->name);
		}
	}
	if (lacking.count && count_giving(comparison, part))
		notes_add(
			&comparison->reasons,
			"only some runs give the %s metrics, and %s cannot: record every run with the "
			"same events ('ftally info' tells what a trace lacks)",
			part_names[part], listing_end(&lacking));
}

static bool part_is_judged(enum part part, const struct rules *rules)
{
	VECTOR_EACH(rule, rules) {
		if (rule->metric->part == part)
			return true;
	}
	return !rules->count && part != PART_FREQ;
}

static void doubt_unknown_time(struct comparison *comparison, const struct sample *sample,
			       const struct policy *policy)
{
	const struct metrics *metrics = sample->metrics;
	struct short_text allowed = quantity_exact(policy->max_lost, DIMENSION_SHARE);

	for (enum part part = PART_META + 1; part < PARTS; part++) {
		int64_t unknown = WHOLE_SHARE - metrics->known[part];
		struct short_text share = quantity_text(unknown, DIMENSION_SHARE);

		if (!metrics->gives[part] || unknown <= policy->max_lost ||
		    !part_is_judged(part, &policy->rules))
			continue;
		/* No frequency is known before its first change, so that alone is no reason. */
		if (part == PART_FREQ)
			notes_add(
				&comparison->warnings,
				"in '%s', a CPU's frequency is unknown for %s of the time, which the "
				"freq metrics leave out: see --initial-freq",
				sample->name, share.at);
		else
			notes_add(
				&comparison->reasons,
				"in '%s', %s of the time is unknown to the %s table, and %s%% is allowed: "
				"see where with 'ftally %.*s', then record again, leave that time out "
				"with --from and --to, or raise --max-lost",
				sample->name, share.at, part_names[part], allowed.at,
				(int)strcspn(part_names[part], "."), part_names[part]);
	}
}

static void doubt_run(struct comparison *comparison, const struct sample *sample,
		      const struct policy *policy)
{
	int64_t lost = metrics_find(sample->metrics, &metric_catalog[META_LOST], "")->value;

	if (sample->metrics->damaged)
		notes_add(
			&comparison->reasons,
			"the recording behind '%s' is damaged, so a part of the run is missing: copy "
			"or record it again, or leave it out",
			sample->name);
	if (sample->metrics->lost_untimed && policy->max_lost < WHOLE_SHARE)
		notes_add(&comparison->reasons,
			  "'%s' lost events, and nothing says when: record it again with a larger "
			  "buffer, or accept any loss with --max-lost 100%%",
			  sample->name);
	if (lost > policy->max_lost)
		notes_add(
			&comparison->reasons,
			"'%s' lost events in %s of its time, and %s%% is allowed: record it again with "
			"a larger buffer or fewer events, or raise --max-lost",
			sample->name, quantity_text(lost, DIMENSION_SHARE).at,
			quantity_exact(policy->max_lost, DIMENSION_SHARE).at);
	else
		doubt_unknown_time(comparison, sample, policy);
}

static void doubt_subjects(struct comparison *comparison)
{
	SCOPED(free) struct run_list gone = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		if (row->verdict == VERDICT_GONE)
			listing_add_row(&gone, row);
	}
	if (gone.count)
		notes_add(
			&comparison->reasons,
			"%s mattered in every base run and %s missing from most or all new ones: see that the workload ran "
			"or, if the change is meant, record a new baseline",
			listing_end(&gone), gone.count == 1 ? "is" : "are");
}

/* One row that is too sparse must not stop a gate that can judge the others, but it is named. */
static void warn_of_untested_rises(struct comparison *comparison)
{
	SCOPED(free) struct run_list risen = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		if (row->verdict == VERDICT_UNTESTED && row->change > 0)
			listing_add_row(&risen, row);
	}
	if (risen.count)
		notes_add(
			&comparison->warnings,
			"%s rose, but too few runs have a value for the test: record longer runs, or "
			"give a rule with --limit",
			listing_end(&risen));
}

static void doubt_test(struct comparison *comparison)
{
	size_t bases = comparison->runs[SIDE_BASE].count, news = comparison->runs[SIDE_NEW].count;
	bool any_gated = false;

	VECTOR_EACH(row, &comparison->rows) {
		if (!(row->metric->traits & METRIC_GATED))
			continue;
		if (enough_runs(row_value_count(comparison, row, SIDE_BASE),
				row_value_count(comparison, row, SIDE_NEW))) {
			warn_of_untested_rises(comparison);
			return;
		}
		any_gated = true;
	}
	if (!any_gated)
		notes_add(
			&comparison->reasons,
			"the runs hold no gated metric, so nothing could fail: record real-time tasks, "
			"locks, I/O or spans, or give rules with --limit");
	else if (enough_runs(bases, news))
		notes_add(
			&comparison->reasons,
			"too few runs have a value for any one gated metric to tell a change from "
			"noise: record more or longer runs, or give rules with --limit");
	else
		notes_add(
			&comparison->reasons,
			"too few runs to tell a change from noise (%zu base, %zu new): record at least 4 a "
			"side, and better 5 to 7, or give rules such as --limit 'rt.runtime[*] <= +10%%'",
			bases, news);
}

static void list_subjects(const struct comparison *comparison, const struct metric *metric,
			  struct run_list *listing)
{
	VECTOR_EACH(reading, &comparison->runs[SIDE_NEW].at[0].metrics->readings) {
		if (reading->metric == metric)
			listing_add(listing, reading->subject);
	}
}

static void doubt_rule(struct comparison *comparison, const struct rule *rule)
{
	SCOPED(free) struct run_list subjects = { 0 };
	const char *name = rule->metric->name;
	bool in_new_run = false;

	VECTOR_EACH(row, &comparison->rows) {
		if (row->metric != rule->metric || !rule_names(rule, row->subject))
			continue;
		if (rule_applies(rule, row) &&
		    (row->present[SIDE_NEW] || row->verdict == VERDICT_BROKEN))
			return;
		in_new_run |= row->present[SIDE_NEW] > 0;
	}
	list_subjects(comparison, rule->metric, &subjects);
	if (in_new_run)
		notes_add(
			&comparison->reasons,
			"the rule '%s' matches nothing in the base runs: record a new baseline, or "
			"give it a fixed bound",
			rule->text);
	else if (subjects.count)
		notes_add(
			&comparison->reasons,
			"the rule '%s' matches nothing: see that the workload ran, or correct the "
			"subject; '%s' has %s for %s",
			rule->text, comparison->runs[SIDE_NEW].at[0].name, name,
			listing_end(&subjects));
	else
		notes_add(
			&comparison->reasons,
			"the rule '%s' matches nothing, since '%s' has no %s: record its events ('ftally "
			"info' tells how), or drop the rule",
			rule->text, comparison->runs[SIDE_NEW].at[0].name, name);
}

void comparison_add_doubts(struct comparison *comparison, const struct policy *policy)
{
	for (enum part part = PART_META + 1; part < PARTS; part++)
		doubt_part(comparison, part);
	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side])
			doubt_run(comparison, sample, policy);
	}
	doubt_subjects(comparison);
	VECTOR_EACH(rule, &policy->rules)
		doubt_rule(comparison, rule);
	if (!policy->rules.count)
		doubt_test(comparison);
}
