/*
 * The `why.` rows of metrics files: reading them, subtracting two sides, and wording the result.
 * An input is the base's rows, a form feed, and the new side's. The rest of each file is added
 * here, with empty checksums, so that no change of a row is refused for its checksum.
 */
#include "analyzer/diff/change_table.h"
#include "analyzer/diff/differences.h"
#include "analyzer/diff/gate_why.h"
#include "analyzer/gate/metrics_file.h"
#include "formats/output/writer.h"
#include "tools/fuzz/harness/harness.h"

#define RUNS_A_SIDE_MAX 5
#define SUBJECTS_MAX 20

static const char other_rows[] = "metric,subject,value,unit\n"
				 "meta.version,,4,\n"
				 "meta.interval,,100000000,ns\n"
				 "meta.window,,1000000000,ns\n"
				 "meta.lost,,0,%\n"
				 "meta.causes,,1,\n"
				 "meta.checksum,subjects,,\n"
				 "meta.checksum,values,,\n";

/* Gives each run a little noise, and makes the fifth an outlier. */
static void add_noise(struct breakdown *causes, size_t run)
{
	VECTOR_EACH(split, &causes->splits) {
		VECTOR_EACH(subject, &split->subjects) {
			VECTOR_EACH(part, &subject->parts)
				part->amount =
					metric_scale(part->amount, run == 4 ? 500 : 100 + run, 100);
		}
	}
}

/* False if ROWS are refused. */
static bool add_runs(struct catalogue *catalogue, const uint8_t *rows, size_t size, size_t count,
		     struct samples *side)
{
	SCOPED(free) struct text file = { 0 };
	SCOPED(notes) struct notes warnings = { 0 };

	text_printf(&file, "%s", other_rows);
	text_add(&file, (const char *)rows, size);
	for (size_t run = 0; run < count; run++) {
		struct metrics *metrics = NULL;

		error_destroy(metrics_parse(catalogue, file.at, file.count, &warnings, &metrics));
		if (!metrics)
			return false;
		*VECTOR_PUSH(side) = (struct sample){ xstrdup("run"), metrics };
		add_noise(metrics->causes, run);
	}
	return true;
}

/* However a subject is split, the changes of its parts add up to its own. */
static void check_sum_of_parts(const struct subject_change *subject, key_mask keys)
{
	SCOPED(free) struct part_changes parts = { 0 };
	int64_t sum = 0;

	require_success(subject_split(subject, keys, &parts));
	VECTOR_EACH(part, &parts)
		sum += part->change;
	REQUIRE(sum == subject->change);
}

static void write_answer(const struct samples runs[SIDES], const struct diff *diff,
			 const struct chosen_subjects *subjects, const struct change_keys *keys,
			 size_t variant)
{
	struct telling telling = { variant & 1 ? keys->mask : 0, SUBJECTS_MAX, "", variant & 2 };
	SCOPED(output) struct output *output = NULL;
	SCOPED(notes) struct notes notes = { 0 };
	SCOPED(why) struct why why = { 0 };

	require_success(output_open("/dev/null", &output));
	require_success(tell_subjects(subjects, &telling, &why, &notes));
	tell_differences(runs, diff, subjects, SUBJECTS_MAX, &why);
	diff_advise_markers(diff, &notes);
	why_add_notes(&why, &notes);
	why_write(&why, output);

	SCOPED(table_sink) struct table_sink *sink = output_formats[0].create(output, NULL);

	require_success(changes_write(subjects, keys, sink));
	sink->end(sink);
}

/* As `explain --vs` does, with no --of and then with each table. */
static void explain(const struct samples runs[SIDES], const struct policy *policy, size_t variant)
{
	static const char *const choices[] = { "span,cause,culprit_comm", "span,activity,symbol",
					       "culprit_comm" };
	SCOPED(diff) struct diff diff = { .leaves_out_disturbed = true };
	SCOPED(notes) struct notes notes = { 0 };
	SCOPED(free) struct chosen_subjects worse = { 0 };
	struct change_keys keys;

	require_success(change_keys_parse(choices[variant % COUNT_OF(choices)], &keys));
	diff_runs(&diff, runs, &notes);
	VECTOR_EACH(subject, &diff.subjects)
		check_sum_of_parts(subject, keys.mask);
	require_success(subjects_that_got_worse(&diff, policy, &worse));
	write_answer(runs, &diff, &worse, &keys, variant);
	VECTOR_EACH(split, &runs[SIDE_NEW].at->metrics->causes->splits) {
		SCOPED(free) struct chosen_subjects of_table = { 0 };

		if (!split->kind.table)
			continue;
		require_success(subjects_of_kind(&diff, split->kind.name, &of_table));
		write_answer(runs, &diff, &of_table, &keys, variant);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *cut = size ? memchr(data, '\f', size) : NULL;
	SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
	SCOPED(policy) struct policy policy = { catalogue, DEFAULT_MAX_LOST };
	SCOPED(comparison) struct comparison *comparison = comparison_create();
	size_t count = 1 + size % RUNS_A_SIDE_MAX;

	if (cut && add_runs(catalogue, data, cut - data, count, &comparison->runs[SIDE_BASE]) &&
	    add_runs(catalogue, cut + 1, data + size - cut - 1, count, &comparison->runs[SIDE_NEW]))
		explain(comparison->runs, &policy, size / RUNS_A_SIDE_MAX);
	return 0;
}
