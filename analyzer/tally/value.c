/* The names of values: what each measure of an analysis can be asked for. */
#include "analyzer/tally/query.h"

#include <stdio.h>

#include "util/text.h"

/* How a statistic's name ends. One of stretches or of samples also has percentiles. */
static const struct suffix {
	enum statistic statistic;
	const char *of_stretches, *of_samples; /* the latter may be NULL */
} suffixes[] = {
	{ STAT_SUM, "", "_sum" },     { STAT_PERCENT, "_pct" },	       { STAT_MAX, "_max", "_max" },
	{ STAT_MIN, "_min", "_min" }, { STAT_MEAN, "_mean", "_mean" },
};

/* "_p99" or "_p99_9" */
static bool parse_percentile(const char *suffix, int64_t *millionths)
{
	const char *digits = text_after(suffix, "_p");
	char decimal[16];
	const char *at = decimal;

	if (!digits || !is_digit(*digits) || !is_digit(digits[strlen(digits) - 1]) ||
	    strchr(digits, '.') ||
	    snprintf(decimal, sizeof(decimal), "%s", digits) >= (int)sizeof(decimal))
		return false;
	if (strchr(decimal, '_'))
		*strchr(decimal, '_') = '.';
	return number_scan_scaled(&at, 10000, millionths) && !*at && *millionths > 0 &&
	       *millionths <= 1000000;
}

static bool parse_suffix(const char *suffix, enum measure_type type, struct value *value)
{
	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		const char *known =
			type == MEASURE_SAMPLE ? suffixes[i].of_samples : suffixes[i].of_stretches;

		value->statistic = suffixes[i].statistic;
		if (known && text_equal(suffix, known))
			return true;
	}
	value->statistic = STAT_PERCENTILE;
	return parse_percentile(suffix, &value->millionths);
}

size_t value_sampled_field(const char *name)
{
	struct value value;

	for (size_t length = strlen(name); length; length--) {
		if (parse_suffix(name + length, MEASURE_SAMPLE, &value))
			return length;
	}
	return 0;
}

static bool is_called(const struct value *value, const char *name)
{
	return name && text_equal(value->name, name);
}

static bool names_measure(const struct measure *measure, struct value *value)
{
	const char *suffix = text_after(value->name, measure->name);

	value->type = COLUMN_COUNT;
	value->is_signed = measure->type == MEASURE_LEVEL || measure->type == MEASURE_SAMPLE;
	if (is_called(value, measure->min_name) || is_called(value, measure->max_name)) {
		value->statistic = is_called(value, measure->min_name) ? STAT_MIN : STAT_MAX;
		return true;
	}
	if (is_called(value, measure->count_name)) {
		value->statistic = STAT_COUNT;
		return true;
	}
	if (is_called(value, measure->rate_name)) {
		value->statistic = STAT_FLOW_RATE;
		value->type = COLUMN_DECIMAL;
		return true;
	}
	if (!suffix)
		return false;
	if (measure->type != MEASURE_STRETCH && measure->type != MEASURE_SAMPLE) {
		value->statistic = measure->type == MEASURE_FLOW    ? STAT_FLOW
				   : measure->type == MEASURE_LEVEL ? STAT_LEVEL
								    : STAT_SUM;
		return !*suffix;
	}
	if (!parse_suffix(suffix, measure->type, value))
		return false;
	if (measure->type == MEASURE_STRETCH)
		value->type = value->statistic == STAT_PERCENT ? COLUMN_PERCENT : COLUMN_DURATION;
	return true;
}

bool is_time_unit_suffix(const char *suffix)
{
	return suffix && (text_equal(suffix, "_ns") || text_equal(suffix, "_us") ||
			  text_equal(suffix, "_ms") || text_equal(suffix, "_s"));
}

static struct error *unknown_value(const struct analysis *analysis, const char *name)
{
	SCOPED(free) struct text valid = { 0 };

	for (const struct measure *measure = analysis->measures; measure->name; measure++) {
		if (measure->count_name)
			text_list(&valid, "%s", measure->count_name);
		if (measure->type == MEASURE_SAMPLE)
			continue;
		if (measure->type != MEASURE_STRETCH) {
			text_list(&valid, "%s", measure->name);
			if (measure->rate_name)
				text_list(&valid, "%s", measure->rate_name);
			if (measure->min_name)
				text_list(&valid, "%s, %s", measure->min_name, measure->max_name);
			continue;
		}
		for (size_t i = 0; i < COUNT_OF(suffixes); i++)
			text_list(&valid, "%s%s%s", measure->name, suffixes[i].of_stretches,
				  suffixes[i].statistic == STAT_PERCENT ? "" : "_ns");
		text_list(&valid, "%s_pNN_ns", measure->name);
	}
	if (analysis->takes_field_values)
		text_list(&valid, "and for a field F, F_sum, F_min, F_max, F_mean, F_pNN");
	return error_new("%s has no value '%s'; its values are %s", analysis->name, name, valid.at);
}

struct error *value_parse(const struct analysis *analysis, const char *name, struct value *ret)
{
	*ret = (struct value){ 0 };
	if (snprintf(ret->name, sizeof(ret->name), "%s", name) >= (int)sizeof(ret->name))
		return unknown_value(analysis, name);

	char *last = strrchr(ret->name, '_');
	bool had_unit = is_time_unit_suffix(last);

	if (had_unit)
		*last = '\0';
	for (; analysis->measures[ret->measure].name; ret->measure++) {
		if (names_measure(&analysis->measures[ret->measure], ret) &&
		    (!had_unit || ret->type == COLUMN_DURATION))
			return NULL;
	}
	return unknown_value(analysis, name);
}
