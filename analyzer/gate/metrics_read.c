#include <strings.h>

#include "analyzer/gate/metrics_file.h"
#include "analyzer/gate/run_options.h"
#include "analyzer/gate/stored_causes.h"
#include "formats/sheet/csv.h"
#include "formats/sheet/local_number.h"
#include "formats/sheet/saved_text.h"

#define UNCHECKED (-1)
/* A recording has far fewer. */
#define WARNINGS_MAX 100

enum field {
	FIELD_METRIC,
	FIELD_SUBJECT,
	FIELD_VALUE,
	FIELD_UNIT,
	FIELDS
};

static const char *const field_names[FIELDS] = { "metric", "subject", "value", "unit" };

struct row {
	const char *fields[FIELDS];
	size_t line;
};

struct parser {
	struct cause_rows causes; /* first, for SCOPED(free) */
	struct metrics *metrics;
	struct catalogue *catalogue;
	char decimal_mark; /* 0 if the file does not show it */
	int64_t checksums[2]; /* of the subjects and of the values */
	bool has_checksum[2];
};

static bool find_header(const char *text, struct csv_header *header)
{
	return csv_find_header(text, field_names, FIELDS, FIELDS, header);
}

bool metrics_recognize(const char *head, size_t size)
{
	SCOPED(free) struct text text = { 0 };
	struct csv_header header;

	/* An archive or a trace may hold such a header, but never as text from its first byte on.
	 */
	saved_text_decode(head, MIN(size, CSV_HEADER_BYTES), &text);
	return find_header(text.at, &header) && !memmem(text.at, header.end, "\ufffd", 3);
}

static char *unescaped(const char *cell)
{
	struct text text = { 0 };

	text_add(&text, "", 0);
	for (const char *at = cell; *at; at++) {
		const char *digits = text_after(at, "\\x"), *end = digits;
		uint64_t byte = 0;

		if (digits && number_scan(&end, digits + strnlen(digits, 2), 16, &byte) &&
		    end == digits + 2 && byte) {
			text_add(&text, &(char){ (char)byte }, 1);
			at += 3;
		} else {
			text_add(&text, at, 1);
		}
	}
	return text.at;
}

static char *unescaped_subject(const char *cell)
{
	return unescaped(cell + (*cell == '\''));
}

/* UNIT is NULL for the row's own. */
static struct error *read_number(const struct parser *parser, const struct row *row,
				 const char *unit, enum dimension dimension, int64_t *ret)
{
	SCOPED(free) struct text number = { 0 };

	TRY(local_number_normalize(row->fields[FIELD_VALUE], parser->decimal_mark, &number));
	return quantity_parse(number.at, unit ?: row->fields[FIELD_UNIT], dimension, ret);
}

/* A spreadsheet may have given it decimals or an exponent, like any other. */
static struct error *read_whole(const struct parser *parser, const struct row *row, int64_t *ret)
{
	return read_number(parser, row, "ns", DIMENSION_TIME, ret);
}

static struct error *read_flag(const struct parser *parser, const struct row *row, bool *ret)
{
	int64_t number = 0;

	TRY(read_whole(parser, row, &number));
	*ret = number;
	return NULL;
}

/* The row is meta.quiet, or else meta.known. */
static struct error *read_part(struct parser *parser, const struct row *row, const char *name,
			       bool is_quiet)
{
	const struct part *part = catalogue_part(parser->catalogue, name);
	int64_t known = 0;

	if (!part || !part->index)
		return error_new("'%s' is not a table", name);
	if (is_quiet) {
		VECTOR_REACH(&parser->metrics->parts, part->index)->is_quiet = true;
		return NULL;
	}
	TRY(read_number(parser, row, NULL, DIMENSION_SHARE, &known));
	metrics_give(parser->metrics, part, known);
	return known > WHOLE_SHARE ? error_new("meta.known is over 100%%") : NULL;
}

static struct error *read_machine(struct metrics *metrics, char *value)
{
	const char *name = strsep(&value, "=");

	for (enum machine_fact fact = 0; value && fact < MACHINE_FACTS; fact++) {
		if (text_equal(name, machine_fact_names[fact])) {
			metrics->machine[fact] = metrics_keep(metrics, value);
			return NULL;
		}
	}
	return error_new("meta.machine needs kernel=, architecture= or cpus= as its subject");
}

/* TITLE is "METRIC[SUBJECT]". LIST has lengths, or else values of the metric. */
static struct error *read_unfinished(struct parser *parser, const struct row *row, char *title,
				     struct readings *list)
{
	const char *name = strsep(&title, "[");
	char *close = title ? strrchr(title, ']') : NULL;
	const struct gate_metric *metric;
	int64_t number = 0;

	if (!close || close[1])
		return error_new("%s needs METRIC[SUBJECT] as its subject",
				 row->fields[FIELD_METRIC]);
	*close = '\0';
	TRY(catalogue_find(parser->catalogue, name, &metric));
	TRY(read_number(parser, row, NULL,
			list == &parser->metrics->unfinished ? DIMENSION_TIME : metric->dimension,
			&number));
	metrics_add(parser->metrics, list, metric, title, number);
	return NULL;
}

/* NAMES are metrics that the file's release looked for. */
static struct error *read_known_metrics(struct parser *parser, char *names)
{
	for (const char *name; (name = strsep(&names, " "));) {
		const struct gate_metric *metric = catalogue_lookup(parser->catalogue, name);

		if (metric)
			metrics_learn(parser->metrics, metric);
		else if (*name)
			return error_new(
				"this ftally does not know the metric '%s': use a later ftally",
				name);
	}
	return NULL;
}

static struct error *read_user_metric(struct parser *parser, char *definition, const char *unit)
{
	static const enum dimension dimensions[] = { DIMENSION_TIME,  DIMENSION_LOAD,
						     DIMENSION_SHARE, DIMENSION_THROUGHPUT,
						     DIMENSION_POWER, DIMENSION_NUMBER_RATE,
						     DIMENSION_NUMBER };
	const char *name = strsep(&definition, "=");
	const struct gate_metric *metric;

	for (size_t i = 0; definition && i < COUNT_OF(dimensions); i++) {
		if (!text_equal(unit, dimension_unit(dimensions[i])))
			continue;
		TRY(catalogue_define(parser->catalogue, name, definition, dimensions[i], &metric));
		metrics_learn(parser->metrics, metric);
		return NULL;
	}
	return error_new("meta.user_metric needs NAME=TABLE OPTIONS and the metric's unit");
}

/* These rows give others their meaning, and a spreadsheet may have sorted them anywhere. */
static struct error *read_declaration(struct parser *parser, const struct row *row)
{
	bool lists_metrics = text_equal(row->fields[FIELD_METRIC], "meta.metrics");

	if (!lists_metrics && !text_equal(row->fields[FIELD_METRIC], "meta.user_metric"))
		return NULL;

	SCOPED(free) char *subject = unescaped_subject(row->fields[FIELD_SUBJECT]);

	return lists_metrics ? read_known_metrics(parser, subject)
			     : read_user_metric(parser, subject, row->fields[FIELD_UNIT]);
}

static struct error *read_checksum(struct parser *parser, const struct row *row,
				   const char *subject)
{
	bool of_values = text_equal(subject, "values");

	if (!of_values && !text_equal(subject, "subjects"))
		return error_new("there is no checksum of '%s'", subject);
	parser->has_checksum[of_values] = true;
	parser->checksums[of_values] = UNCHECKED;
	return *row->fields[FIELD_VALUE] ? read_whole(parser, row, &parser->checksums[of_values])
					 : NULL;
}

static struct breakdown *causes_of(struct metrics *metrics)
{
	return metrics->causes = metrics->causes ?: breakdown_create();
}

static struct error *read_cause(struct parser *parser, const struct row *row)
{
	const char *cell = row->fields[FIELD_SUBJECT];
	SCOPED(free) char *subject = xstrdup(cell + (*cell == '\''));
	struct cause_row cause = { row->fields[FIELD_METRIC] };

	for (char *rest = subject; rest;) {
		SCOPED(free) char *field = unescaped(strsep(&rest, "|"));

		if (cause.field_count == COUNT_OF(cause.fields))
			return error_new("its subject has more than %zu fields", cause.field_count);
		cause.fields[cause.field_count++] =
			breakdown_keep(causes_of(parser->metrics), field);
	}
	TRY(read_number(parser, row, *row->fields[FIELD_UNIT] ? NULL : "ns", DIMENSION_TIME,
			&cause.value));
	*VECTOR_PUSH(&parser->causes) = cause;
	return NULL;
}

static struct error *read_row(struct parser *parser, const struct row *row)
{
	SCOPED(free) char *subject = unescaped_subject(row->fields[FIELD_SUBJECT]);
	const char *name = row->fields[FIELD_METRIC];
	struct metrics *metrics = parser->metrics;
	const struct gate_metric *metric;
	int64_t number = 0;

	if (text_equal(name, "meta.version") || text_equal(name, "meta.metrics") ||
	    text_equal(name, "meta.user_metric"))
		return NULL;
	if (text_after(name, CAUSES_PREFIX))
		return read_cause(parser, row);
	if (text_equal(name, "meta.causes")) {
		causes_of(metrics);
		return NULL;
	}
	if (text_equal(name, "meta.interval"))
		return read_number(parser, row, NULL, DIMENSION_TIME, &metrics->interval);
	if (text_equal(name, "meta.run"))
		return read_whole(parser, row, &metrics->run_id);
	if (text_equal(name, "meta.known") || text_equal(name, "meta.quiet"))
		return read_part(parser, row, subject, text_equal(name, "meta.quiet"));
	if (text_equal(name, "meta.machine"))
		return read_machine(metrics, subject);
	if (text_equal(name, "meta.warning")) {
		if (metrics->warnings.count < WARNINGS_MAX)
			notes_add(&metrics->warnings, "%s", subject);
		return NULL;
	}
	if (text_equal(name, "meta.unfinished"))
		return read_unfinished(parser, row, subject, &metrics->unfinished);
	if (text_equal(name, "meta.with_unfinished"))
		return read_unfinished(parser, row, subject, &metrics->with_unfinished);
	if (text_equal(name, "meta.option"))
		return metrics_read_option(metrics, subject);
	if (text_equal(name, "meta.checksum"))
		return read_checksum(parser, row, subject);
	if (text_equal(name, "meta.damaged"))
		return read_flag(parser, row, &metrics->damaged);
	if (text_equal(name, "meta.lost_untimed"))
		return read_flag(parser, row, &metrics->lost_untimed);
	TRY(catalogue_find(parser->catalogue, name, &metric));
	TRY(read_number(parser, row, NULL, metric->dimension, &number));
	metrics_add(metrics, &metrics->readings, metric, subject, number);
	return NULL;
}

struct rows {
	struct row *at;
	size_t count, capacity;
};

static struct error *split_rows(char *text, const struct csv_header *header, struct rows *rows)
{
	struct csv_reader csv = { text + header->end, header->separator,
				  .next_line = header->line + 1 };

	while (csv_next_row(&csv)) {
		struct row row = { .line = csv.line };
		bool empty = true;

		for (enum field field = 0; field < FIELDS; field++) {
			row.fields[field] = csv_cell(&csv, header->columns[field]);
			empty &= !*row.fields[field];
		}
		if (csv.open_quote)
			return error_new("line %zu: a quote is never closed", row.line);
		if (empty || *row.fields[FIELD_METRIC] == '#')
			continue;
		if (*csv_cell(&csv, header->width))
			return error_new(
				"line %zu has more cells than the header: a name or a number "
				"that holds '%c' needs quotes",
				row.line, header->separator);
		if (!strcasecmp(row.fields[FIELD_METRIC], field_names[FIELD_METRIC]))
			return error_new(
				"line %zu is a second header: keep each run in a file of its own",
				row.line);
		*VECTOR_PUSH(rows) = row;
	}
	return NULL;
}

static char find_decimal_mark(const struct rows *rows, char separator)
{
	bool points = false, commas = false;

	VECTOR_EACH(row, rows) {
		char mark = local_number_mark(row->fields[FIELD_VALUE]);

		points |= mark == '.';
		commas |= mark == ',';
	}
	if (points || commas)
		return points && commas ? 0 : points ? '.' : ',';
	return separator == ',' ? '.' : separator == ';' ? ',' : 0;
}

/* First of all, since the rows of a later version need not make sense to us. */
static struct error *read_version(const struct parser *parser, const struct rows *rows,
				  int64_t *ret)
{
	VECTOR_EACH(row, rows) {
		if (!text_equal(row->fields[FIELD_METRIC], "meta.version"))
			continue;
		TRY(error_wrap(read_whole(parser, row, ret), "line %zu", row->line));
		if (*ret >= 1 && *ret <= METRICS_VERSION)
			return NULL;
		return error_new(
			"its format version is %s, and this ftally reads up to version %d: use a "
			"later ftally",
			row->fields[FIELD_VALUE], METRICS_VERSION);
	}
	return error_new("it has no meta.version row: make it with 'ftally metrics'");
}

static struct error *check_complete(const struct parser *parser)
{
	const struct metrics *metrics = parser->metrics;

	if (!parser->has_checksum[0] || !parser->has_checksum[1])
		return error_new(
			"it lacks the two meta.checksum rows at its end, so it seems to be cut short");
	if (!metrics->interval)
		return error_new("it has no meta.interval above 0");
	VECTOR_EACH(metric, &parser->catalogue->metrics) {
		if (metric_is_meta(metric) && !metrics_find(metrics, metric, ""))
			return error_new("it has no %s row", metric->name);
	}
	VECTOR_EACH(reading, &metrics->readings) {
		const struct gate_metric *metric = reading->metric;

		if (reading > metrics->readings.at && !reading_compare(reading - 1, reading))
			return error_new("it has two rows for %s[%s]", metric->name,
					 reading->subject);
		if (!metrics_gives(metrics, metric->part))
			return error_new("it has %s, but no meta.known row for %s", metric->name,
					 metric->part->name);
	}
	return NULL;
}

/* An editor changes a file on purpose. A spreadsheet does so unasked, and leaves its marks. */
static struct error *check_sums(const struct parser *parser, bool from_spreadsheet,
				struct notes *warnings)
{
	struct checksums sums = metrics_checksums(parser->metrics);
	const char *change, *cause;

	if (parser->checksums[0] != UNCHECKED && parser->checksums[0] != sums.subjects) {
		change = "a name was changed, or a row added or removed";
		cause = "turned a name into a number or a date";
	} else if (parser->checksums[1] != UNCHECKED && parser->checksums[1] != sums.values) {
		change = "a value was changed";
		cause = "rounded it, or misread its decimal mark";
	} else {
		return NULL;
	}

	SCOPED(free)
	char *message = xasprintf(
		"%s since ftally wrote it; a spreadsheet may have %s. "
		"Restore the file or, if the change is meant, empty the values of its meta.checksum rows",
		change, cause);

	if (from_spreadsheet)
		return error_new("%s", message);
	notes_add(warnings, "%s", message);
	return NULL;
}

/* Files of version 1 do not say which metrics their release looked for. This list never changes. */
static const char *const first_metrics[] = {
	"rt.runtime",	  "rt.runtime_peak",	  "wakeups.latency_p99", "wakeups.latency_max",
	"locks.wait",	  "locks.wait_peak",	  "locks.wait_mean",	 "locks.wait_p99",
	"locks.wait_max", "locks.acquires",	  "locks.hold",		 "locks.hold_mean",
	"locks.hold_max", "contention.wait_mean", "freq.mean",		 "freq.residency",
	"io.bytes",	  "io.service_mean",	  "spans.calls",	 "spans.span_mean",
	"spans.span_p99",
};

static void upgrade_from_1(struct metrics *metrics)
{
	for (size_t i = 0; i < COUNT_OF(first_metrics); i++) {
		const struct gate_metric *metric =
			catalogue_lookup(metrics->catalogue, first_metrics[i]);

		/* That release read no probes and few kinds of marker, so a lack of spans says
		 * nothing. */
		if (!text_equal(metric->part->name, "spans") ||
		    metrics_gives(metrics, metric->part))
			metrics_learn(metrics, metric);
	}
}

/* Version 2 keeps no warnings, but it tells the one that matters most. */
static void upgrade_from_2(struct metrics *metrics)
{
	int64_t lost = metrics_find(metrics, metrics->catalogue->lost, "")->value;

	if (lost)
		notes_add(&metrics->warnings, "the recording lost events in %s of its time",
			  quantity_text(lost, DIMENSION_SHARE).at);
}

struct error *metrics_parse(struct catalogue *catalogue, const char *bytes, size_t size,
			    struct notes *warnings, struct metrics **ret)
{
	SCOPED(metrics) struct metrics *metrics = metrics_create(catalogue);
	SCOPED(free) struct text text = { 0 };
	SCOPED(free) struct rows rows = { 0 };
	bool plain = saved_text_decode(bytes, size, &text);
	SCOPED(free) struct parser parser = { .metrics = metrics, .catalogue = catalogue };
	struct csv_header header;
	int64_t version = 0;

	if (!find_header(text.at, &header))
		return error_new(
			"it lacks the header of a metrics file: metric,subject,value,unit");
	TRY(split_rows(text.at, &header, &rows));
	parser.decimal_mark = find_decimal_mark(&rows, header.separator);
	TRY(read_version(&parser, &rows, &version));
	VECTOR_EACH(row, &rows)
		TRY(error_wrap(read_declaration(&parser, row), "line %zu", row->line));
	VECTOR_EACH(row, &rows)
		TRY(error_wrap(read_row(&parser, row), "line %zu", row->line));
	VECTOR_SORT(&metrics->readings, reading_compare);
	VECTOR_SORT(&metrics->unfinished, reading_compare);
	VECTOR_SORT(&metrics->with_unfinished, reading_compare);
	TRY(check_complete(&parser));
	if (metrics->causes)
		TRY(causes_read_rows(metrics->causes, &parser.causes));
	TRY(check_sums(&parser, !plain || header.separator != ',' || parser.decimal_mark != '.',
		       warnings));
	/* Nothing else knows of the earlier versions. */
	if (version <= 1)
		upgrade_from_1(metrics);
	if (version <= 2)
		upgrade_from_2(metrics);
	*ret = TAKE(metrics);
	return NULL;
}
