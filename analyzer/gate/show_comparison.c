/* A comparison in each format but the page and the workbook. */
#include "analyzer/gate/show_data.h"
#include "analyzer/gate/text_table.h"
#include "formats/output/writer.h"

#define DATA_COLUMNS \
	"metric,subject,unit,base,new,change,change_pct,uncertainty,chance_pct,verdict,rule"

/* By how many times it rose, or 0 where change_text() gives no percentage. */
static double relative_rise(const struct comparison_row *row)
{
	int64_t base = llabs(row->medians[SIDE_BASE]);

	return base && row->metric->dimension != DIMENSION_SHARE
		       ? (double)row->change / (double)base
		       : 0;
}

/* What to say of the rows from FIRST on. NULL if there are none. */
static char *describe_folded(const struct comparison *comparison, size_t first)
{
	size_t noise = comparison_first_with(comparison, VERDICT_UNCHANGED), rises = 0;
	size_t unchanged = comparison->rows.count - MAX(noise, first);
	const struct comparison_row *largest = NULL;
	struct text text = { 0 };

	noise -= MIN(noise, first);
	for (size_t i = first; i < first + noise; i++) {
		const struct comparison_row *row = &comparison->rows.at[i];

		if (row_may_hide_a_rise(row) &&
		    (!rises++ || relative_rise(row) > relative_rise(largest)))
			largest = row;
	}
	if (noise)
		text_printf(&text, "%zu row%s of noise not shown", noise, plural(noise));
	if (rises)
		text_printf(&text, ", among them %zu gated rise%s of up to %s", rises,
			    plural(rises), row_change_text(largest).at);
	if (noise)
		text_printf(&text, " (see --noise)%s", unchanged ? "; " : "");
	if (unchanged)
		text_printf(&text, "%zu unchanged row%s not shown (see --unchanged)", unchanged,
			    plural(unchanged));
	return text.at;
}

static void show_with(const struct showing *showing, void (*write)(const struct text_table *table))
{
	const struct comparison *comparison = showing->comparison;
	const char *headings = comparison->runs[SIDE_BASE].count
				       ? "verdict,metric,subject,base,new,change,+/-,rule"
				       : "verdict,metric,subject,base,value,change,+/-,rule";
	size_t count = showing->unchanged ? comparison->rows.count
					  : comparison_first_with(comparison,
								  showing->noise ? VERDICT_UNCHANGED
										 : VERDICT_NOISE);
	SCOPED(free) char *folded = describe_folded(comparison, count);

	write(&(struct text_table){ showing, shown_columns(headings).at, count, folded });
}

void show_table(const struct showing *showing)
{
	show_with(showing, text_table_align);
}

void show_markdown(const struct showing *showing)
{
	show_with(showing, text_table_markdown);
}

void show_csv(const struct showing *showing)
{
	put_csv(showing, shown_columns(DATA_COLUMNS).at, showing->row_count, true);
}

static void put_run_values(const struct showing *showing, size_t index)
{
	const struct comparison_row *row = &showing->comparison->rows.at[index];

	for (enum side side = 0; side < SIDES; side++) {
		output_printf(showing->output, ",\"%s_values\":", side_names[side]);
		put_json_values(showing->output, row->values[side], showing->runs.at[side].count,
				row->metric->dimension);
	}
}

void show_json(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	struct output *output = showing->output;

	put_json_head(showing);
	for (enum side side = 0; side < SIDES; side++) {
		output_printf(output, "\"%s_runs\":[", side_names[side]);
		VECTOR_EACH(sample, &comparison->runs[side]) {
			output_text(output, sample > comparison->runs[side].at ? "," : "");
			json_put_text(output, sample->name);
		}
		output_text(output, "],\n");
	}
	put_json_rows(showing, shown_columns(DATA_COLUMNS).at, showing->row_count, put_run_values);
}

static bool is_skipped(const struct comparison_row *row)
{
	return row->verdict == VERDICT_UNTESTED || row->verdict == VERDICT_ONE_SIDED ||
	       row->verdict == VERDICT_GONE || row->verdict == VERDICT_UNFINISHED ||
	       row->is_ignored;
}

static char *describe_finding(const struct comparison_row *row)
{
	SCOPED(free) char *title = row_title(row);
	struct text text = { 0 };

	text_printf(&text, "%s: %s", verdict_name(row->verdict), title);
	if (row->medians[SIDE_NEW] != NO_VALUE)
		text_printf(&text, " is %s", row_value_text(row, row->medians[SIDE_NEW]).at);
	if (row->medians[SIDE_BASE] != NO_VALUE)
		text_printf(&text, " (base %s)", row_value_text(row, row->medians[SIDE_BASE]).at);
	if (row->change != NO_VALUE)
		text_printf(&text, ", %s", row_change_text(row).at);
	if (row->uncertainty != NO_VALUE)
		text_printf(&text, " +/- %s", row_uncertainty_text(row).at);
	if (row->rule)
		text_printf(&text, "; rule: %s", row->rule);
	return text.at;
}

void show_junit(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	struct junit_cases cases = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		if (row->is_tested || row->rule ||
		    (row->is_gated && row->verdict <= VERDICT_UNTESTED))
			*VECTOR_PUSH(&cases) =
				(struct junit_case){ row->metric->name, row->subject,
						     describe_finding(row),
						     verdict_fails(row->verdict), is_skipped(row) };
	}
	junit_write(showing, &cases);
}
