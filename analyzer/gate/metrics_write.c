#include <inttypes.h>
#include <strings.h>

#include "analyzer/gate/metrics_file.h"
#include "analyzer/gate/stored_causes.h"
#include "util/text.h"

/* The length of "am", "pm", or a month's name or its short form, at TEXT. */
static size_t date_word_length(const char *text)
{
	static const char *const words[] = { "january",	  "february", "march",	  "april",
					     "may",	  "june",     "july",	  "august",
					     "september", "october",  "november", "december",
					     "am",	  "pm" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		size_t length = 0;

		while (words[i][length] && (text[length] | 0x20) == words[i][length])
			length++;
		if (length >= 3 || !words[i][length])
			return length;
	}
	return 0;
}

/* Whether a spreadsheet could take it for a number, a date, a time or a truth value. */
static bool looks_like_a_value(const char *text)
{
	static const char marks[] = "0123456789.,:/-+%$() eE";
	const char *rest = text + strspn(text, marks);

	if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
		return true;
	rest += date_word_length(rest);
	return !rest[strspn(rest, marks)] && strpbrk(text, "0123456789");
}

static void put_escaped_cell(struct output *output, const char *text, bool guard)
{
	/* A spreadsheet set for another country splits at semicolons. */
	const char *quote = strpbrk(text, ",;\"") ? "\"" : "";

	output_text(output, quote);
	/* With GUARD a first space is written as \x20, which starts no formula. */
	if ((text_needs_apostrophe(text) && !(guard && *text == ' ')) ||
	    (guard && looks_like_a_value(text)))
		output_text(output, "'");
	for (const char *at = text; *at; at++) {
		if (guard && *at == ' ' && (at == text || !at[1]))
			output_text(output, "\\x20");
		else if (*at == '"')
			output_text(output, "\"\"");
		else
			output_write(output, at, 1);
	}
	output_text(output, quote);
}

void put_csv_name(struct output *output, const char *name, bool guard)
{
	SCOPED(free) char *text = text_escaped(name);

	put_escaped_cell(output, text, guard);
}

static void put_cause(void *output, const struct cause_row *row)
{
	SCOPED(free) struct text subject = { 0 };

	for (size_t i = 0; i < row->field_count; i++) {
		SCOPED(free) char *field = text_escaped(row->fields[i]);

		text_add(&subject, "|", i > 0);
		for (const char *at = field; *at; at++)
			text_add(&subject, *at == '|' ? "\\x7c" : at, *at == '|' ? 4 : 1);
	}
	output_printf(output, "%s,", row->name);
	put_escaped_cell(output, subject.at, true);
	output_printf(output, ",%" PRId64 ",%s\n", row->value, row->unit);
}

static void put_quantity(struct output *output, const char *name, const char *subject,
			 int64_t value, enum dimension dimension)
{
	output_printf(output, "%s,", name);
	put_csv_name(output, subject, true);
	output_printf(output, ",%s,%s\n", quantity_for_csv(value, dimension).at,
		      dimension_unit(dimension));
}

static void put_readings(const struct metrics *metrics, bool meta, struct output *output)
{
	VECTOR_EACH(reading, &metrics->readings) {
		if (metric_is_meta(reading->metric) == meta)
			put_quantity(output, reading->metric->name, reading->subject,
				     reading->value, reading->metric->dimension);
	}
}

/* A row that says all in its subject. */
static void put_statement(struct output *output, const char *row, const char *subject,
			  const char *unit)
{
	output_printf(output, "%s,", row);
	put_csv_name(output, subject, true);
	output_printf(output, ",1,%s\n", unit);
}

static void put_setting(struct output *output, const char *row, const char *name, const char *value,
			const char *unit)
{
	SCOPED(free) char *setting = xasprintf("%s=%s", name, value);

	put_statement(output, row, setting, unit);
}

/* Such a row's subject is "METRIC[SUBJECT]". */
static void put_unfinished(const struct metrics *metrics, bool has_values, struct output *output)
{
	VECTOR_EACH(reading, has_values ? &metrics->with_unfinished : &metrics->unfinished) {
		SCOPED(free)
		char *title = xasprintf("%s[%s]", reading->metric->name, reading->subject);

		put_quantity(output, has_values ? "meta.with_unfinished" : "meta.unfinished", title,
			     reading->value,
			     has_values ? reading->metric->dimension : DIMENSION_TIME);
	}
}

/* A row for each table, with the names of its metrics, and one for each of the user's own. */
static void put_known_metrics(const struct metrics *metrics, struct output *output)
{
	const struct analysis *table = NULL;

	VECTOR_EACH(metric, &metrics->catalogue->metrics) {
		if (!metric->declared || !metrics_knows(metrics, metric))
			continue;
		if (metric->part->analysis == table)
			output_text(output, " ");
		else
			output_printf(output, "%smeta.metrics,", table ? ",1,\n" : "");
		output_text(output, metric->name);
		table = metric->part->analysis;
	}
	output_text(output, table ? ",1,\n" : "");
	VECTOR_EACH(metric, &metrics->catalogue->metrics) {
		if (metric->definition && metrics_knows(metrics, metric))
			put_setting(output, "meta.user_metric", metric->name + strlen(USER_PREFIX),
				    metric->definition, dimension_unit(metric->dimension));
	}
}

void metrics_write(const struct metrics *metrics, struct output *output)
{
	struct checksums sums = metrics_checksums(metrics);

	output_printf(output, "metric,subject,value,unit\nmeta.version,,%d,\n", METRICS_VERSION);
	put_quantity(output, "meta.interval", "", metrics->interval, DIMENSION_TIME);
	put_readings(metrics, true, output);
	output_printf(output, "meta.lost_untimed,,%d,\n", metrics->lost_untimed);
	output_printf(output, "meta.damaged,,%d,\n", metrics->damaged);
	output_printf(output, "meta.run,,%" PRId64 ",\n", metrics->run_id);
	VECTOR_EACH(option, &metrics->options)
		put_setting(output, "meta.option", option->name, option->value, "");
	for (enum machine_fact fact = 0; fact < MACHINE_FACTS; fact++) {
		if (metrics->machine[fact])
			put_setting(output, "meta.machine", machine_fact_names[fact],
				    metrics->machine[fact], "");
	}
	VECTOR_EACH(warning, &metrics->warnings)
		put_statement(output, "meta.warning", *warning, "");
	put_known_metrics(metrics, output);
	if (metrics->causes)
		put_statement(output, "meta.causes", "", "");
	VECTOR_EACH(part, &metrics->catalogue->parts) {
		if (part->index && metrics_gives(metrics, part))
			put_quantity(output, "meta.known", part->name,
				     metrics->parts.at[part->index].known, DIMENSION_SHARE);
		if (metrics_is_quiet(metrics, part))
			put_statement(output, "meta.quiet", part->name, "");
	}
	put_unfinished(metrics, false, output);
	put_unfinished(metrics, true, output);
	put_readings(metrics, false, output);
	if (metrics->causes)
		causes_each_row(metrics->causes, put_cause, output);
	/* Last, so that a file that was cut short lacks them. */
	output_printf(output,
		      "meta.checksum,subjects,%" PRId64 ",\nmeta.checksum,values,%" PRId64 ",\n",
		      sums.subjects, sums.values);
}
