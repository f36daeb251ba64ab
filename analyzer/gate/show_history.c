/* A history in each format but the page. */
#include "analyzer/gate/history.h"
#include "analyzer/gate/junit.h"
#include "analyzer/gate/show.h"
#include "analyzer/gate/text_table.h"
#include "formats/output/writer.h"

static size_t rows_to_show(const struct showing *showing)
{
	return showing->unchanged ? showing->history->rows.count : showing->history->changed;
}

enum field {
	VERDICT,
	METRIC,
	SUBJECT,
	KIND,
	BUILD,
	UNTIL,
	BEFORE,
	AFTER,
	CHANGE,
	RULE,
};

static const struct text_column columns[] = {
	[VERDICT] = { "verdict", TEXT_WORD },
	[METRIC] = { "metric", TEXT_WORD },
	[SUBJECT] = { "subject", TEXT_NAME },
	[KIND] = { "kind", TEXT_WORD },
	[BUILD] = { "build", TEXT_NAME },
	[UNTIL] = { "until", TEXT_NAME },
	[BEFORE] = { "before", TEXT_NUMBER },
	[AFTER] = { "after", TEXT_NUMBER },
	[CHANGE] = { "change", TEXT_NUMBER },
	[RULE] = { "rule", TEXT_NAME },
	{ NULL },
};

static const char *last_build(const struct history *history, const struct history_row *row)
{
	return change_is_drift(&row->change) ? history->names[row->change.last] : NULL;
}

static void fill_line(const void *rows, size_t index, struct text_line *line)
{
	const struct history *history = rows;
	const struct history_row *row = &history->rows.at[index];
	enum dimension dimension = row->series->metric->dimension;

	line->fails = row->fails;
	line->texts[VERDICT] = verdict_name(row->verdict);
	line->texts[METRIC] = row->series->metric->name;
	line->texts[SUBJECT] = row->series->subject;
	line->texts[KIND] = history_row_kind(row);
	line->texts[BUILD] = history_row_build(history, row);
	line->texts[UNTIL] = last_build(history, row);
	line->texts[RULE] = row->rule;
	line->numbers[BEFORE] = quantity_text(row->change.before, dimension);
	line->numbers[AFTER] = quantity_text(row->change.after, dimension);
	line->numbers[CHANGE] = history_row_change(row);
}

static void show_with(const struct showing *showing,
		      void (*write)(const struct text_table *table, struct output *output))
{
	const struct history *history = showing->history;
	SCOPED(summary) struct summary summary = history_summarize(history);
	size_t count = rows_to_show(showing), hidden = history->rows.count - count;
	size_t untested = 0;

	VECTOR_EACH(row, &history->rows)
		untested += row->verdict == VERDICT_UNTESTED;

	const char *kind = !untested		? "unchanged"
			   : untested == hidden ? "untested"
						: "unchanged or untested";
	SCOPED(free)
	char *folded = !hidden ? NULL
			       : xasprintf("%zu %s row%s not shown (see --unchanged)", hidden, kind,
					   plural(hidden));

	write(&(struct text_table){ columns, history, count, folded, fill_line, &summary, showing },
	      showing->output);
}

void show_history_table(const struct showing *showing)
{
	show_with(showing, text_table_align);
}

void show_history_markdown(const struct showing *showing)
{
	show_with(showing, text_table_markdown);
}

/* The four numbers of a row, each after the matching one of LEADS. */
static void put_numbers(struct output *output, const struct history_row *row,
			const char *const leads[4], put_value_fn *put)
{
	const struct level_change *change = &row->change;
	int64_t values[] = { change->before, change->after,
			     change_share(change->before, change->after - change->before),
			     change->chance };

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		output_text(output, leads[i]);
		put(output, values[i], i < 2 ? row->series->metric->dimension : DIMENSION_SHARE);
	}
}

void show_history_csv(const struct showing *showing)
{
	const struct history *history = showing->history;
	struct output *output = showing->output;

	output_text(output,
		    "metric,subject,unit,build,before,after,change_pct,chance_pct,verdict\n");
	for (size_t i = 0; i < rows_to_show(showing); i++) {
		const struct history_row *row = &history->rows.at[i];

		output_printf(output, "%s,", row->series->metric->name);
		put_csv_name(output, row->series->subject, false);
		output_printf(output, ",%s,", dimension_unit(row->series->metric->dimension));
		put_csv_name(output, history_row_build(history, row), false);
		put_numbers(output, row, (const char *const[]){ ",", ",", ",", "," },
			    put_csv_value);
		output_printf(output, ",%s\n", verdict_name(row->verdict));
	}
	/* Otherwise each row is a change, which scripts count on. */
	if (showing->unchanged)
		put_csv_notes(showing, 9);
}

static void put_json_member(struct output *output, const char *name, const char *text)
{
	output_printf(output, ",\"%s\":", name);
	json_put_text(output, text);
}

static void put_json_row(struct output *output, const struct history *history,
			 const struct history_row *row)
{
	const struct gate_metric *metric = row->series->metric;
	const int64_t *value = row->series->values;

	output_printf(output, "{\"metric\":\"%s\"", metric->name);
	put_json_member(output, "subject", row->series->subject);
	output_printf(output, ",\"unit\":\"%s\"", dimension_unit(metric->dimension));
	put_json_member(output, "build", history_row_build(history, row));
	put_numbers(output, row,
		    (const char *const[]){
			    ",\"before\":", ",\"after\":", ",\"change_pct\":", ",\"chance_pct\":" },
		    put_json_value);
	put_json_member(output, "verdict", verdict_name(row->verdict));
	put_json_member(output, "kind", history_row_kind(row));
	put_json_member(output, "until", last_build(history, row));
	put_json_member(output, "rule", row->rule);
	output_printf(output, ",\"fails\":%s,\"values\":[", row->fails ? "true" : "false");
	VECTOR_EACH(build, &history->builds) {
		output_text(output, build > history->builds.at ? ",[" : "[");
		for (size_t i = 0; i < build->count; i++) {
			output_text(output, i ? "," : "");
			put_json_value(output, *value++, metric->dimension);
		}
		output_text(output, "]");
	}
	output_text(output, "]}");
}

void show_history_json(const struct showing *showing)
{
	const struct history *history = showing->history;
	struct output *output = showing->output;

	put_json_head(showing);
	output_text(output, "\"builds\":[");
	for (size_t i = 0; i < history->builds.count; i++) {
		output_text(output, i ? "," : "");
		json_put_text(output, history->names[i]);
	}
	output_text(output, "]");
	put_json_member(output, "since",
			history->since == NO_BUILD ? NULL : history->names[history->since]);
	output_text(output, ",\n\"rows\":[");
	for (size_t i = 0; i < rows_to_show(showing); i++) {
		output_text(output, i ? ",\n" : "\n");
		put_json_row(output, history, &history->rows.at[i]);
	}
	output_text(output, "\n]}\n");
}

void show_history_junit(const struct showing *showing)
{
	const struct history *history = showing->history;
	SCOPED(free) bool *seen = xcalloc(history->series.count + 1, sizeof(bool));
	SCOPED(junit_cases) struct junit_cases cases = { 0 };

	/* A case for each series, by its worst row, keeps its name from one build to the next. */
	VECTOR_EACH(row, &history->rows) {
		const struct history_series *series = row->series;

		if (seen[series - history->series.at] || !(series->is_judged || series->ignored_by))
			continue;
		seen[series - history->series.at] = true;

		SCOPED(free) char *sentence = history_row_sentence(history, row);

		*VECTOR_PUSH(&cases) = (struct junit_case){
			series->metric->name, series->subject,
			xasprintf("%s: %s", verdict_name(row->verdict), sentence), row->fails,
			series->ignored_by || row->verdict == VERDICT_UNTESTED
		};
	}
	junit_write(showing, &cases);
}
