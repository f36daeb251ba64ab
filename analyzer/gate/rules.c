#include "analyzer/gate/rules.h"

#include <math.h>

#include "formats/sheet/local_number.h"
#include "formats/sheet/saved_text.h"
#include "util/uint128.h"

#define EXAMPLE "as in 'rt.runtime[motor] <= 150ms/s' or 'rt.runtime[*] <= +5%%'"

void rule_clear(struct rule *rule)
{
	free(rule->text);
	free(rule->name);
	free(rule->pattern);
	free(rule->bound_text);
}

/* Moves *TEXT past one of two spellings: the plain one, or the one that a word processor makes. */
static bool take(char **text, const char *plain, const char *typeset)
{
	const char *rest = text_after(*text, plain);

	if (!rest)
		rest = text_after(*text, typeset);
	if (rest)
		*text = saved_text_trim(*text + (rest - *text));
	return rest;
}

static struct error *parse_amount(struct rule *rule, const char *number, const char *unit,
				  bool has_sign)
{
	enum dimension dimension = rule->metric->dimension;
	bool percent = text_equal(unit, "%");

	rule->type = has_sign ? BOUND_DIFFERENCE : BOUND_ABSOLUTE;
	if (percent && has_sign) {
		rule->type = BOUND_RATIO;
		dimension = DIMENSION_SHARE;
	} else if (percent && dimension == DIMENSION_NUMBER) {
		return error_new("a change from the baseline needs its sign, as in +%s%%", number);
	} else if (percent && dimension != DIMENSION_SHARE) {
		return error_new("a change from the baseline needs its sign, as in +%s%%; a fixed "
				 "bound needs a unit such as %s",
				 number, dimension_unit(dimension));
	} else if (!has_sign && rule->metric->traits & METRIC_PEAK &&
		   dimension_has_unit(DIMENSION_LOAD, unit)) {
		rule->type = BOUND_LOAD;
		dimension = DIMENSION_LOAD;
	} else if (!*unit && dimension_has_unit(dimension, "/s")) {
		return error_new("the unit is missing: write %s/s", number);
	}
	return quantity_parse(number, unit, dimension, &rule->bound);
}

struct error *rule_parse_bound(struct rule *rule, const struct catalogue *catalogue)
{
	SCOPED(free) char *copy = xstrdup(rule->bound_text);
	char *text = copy;
	bool negative = take(&text, "-", "\u2212"),
	     has_sign = negative || take(&text, "+", "\uff0b");
	size_t length = strspn(text, "0123456789.,");
	SCOPED(free) char *typed = xstrndup(text, length);
	SCOPED(free) struct text number = { 0 };

	TRY(catalogue_find(catalogue, rule->name, &rule->metric));
	if (!length)
		return error_new("the bound is not a number with a unit, " EXAMPLE);
	/* A point is a decimal point, as everywhere on the command line. */
	TRY(local_number_normalize(typed, strchr(typed, ',') ? 0 : '.', &number));
	TRY(parse_amount(rule, number.at, saved_text_trim(text + length), has_sign));
	if (negative && rule->type == BOUND_RATIO && rule->bound > WHOLE_SHARE)
		return error_new("nothing can fall by more than 100%%");
	rule->bound = negative ? -rule->bound : rule->bound;
	return NULL;
}

struct error *rule_parse(struct rule *rule, const struct catalogue *catalogue, const char *typed)
{
	SCOPED(free) char *copy = xstrdup(typed);
	char *text = saved_text_trim(copy), *open = strchr(text, '['), *close = strrchr(text, ']');
	/* \xe2 starts the typeset signs. */
	size_t length = open ? (size_t)(open - text) : strcspn(text, "<>=\xe2");
	SCOPED(free) char *name = xstrndup(text, length);

	rule->text = xstrdup(text);
	if (open && (!close || close < open))
		return error_new("its '[' has no ']'");
	if (!text[length])
		return error_new(
			"it has no '<=' or '>='; in a shell, put the whole rule in quotes, " EXAMPLE);
	rule->name = xstrdup(saved_text_trim(name));

	bool is_users = text_after(rule->name, USER_PREFIX);

	if (!is_users)
		TRY(catalogue_find(catalogue, rule->name, &rule->metric));
	rule->pattern = open ? xstrndup(open + 1, close - open - 1) : xstrdup("*");
	text = saved_text_trim(open ? close + 1 : text + length);
	rule->at_least = take(&text, ">=", "\u2265");
	if (!rule->at_least && !take(&text, "<=", "\u2264"))
		return error_new("'<=' or '>=' has to follow the metric and its subject, " EXAMPLE);
	rule->bound_text = xstrdup(text);
	return is_users ? NULL : rule_parse_bound(rule, catalogue);
}

bool subject_matches(const char *pattern, const char *subject)
{
	if (text_matches(pattern, subject))
		return true;
	if (!strchr(pattern, '\\'))
		return false;

	SCOPED(free) char *shown = text_escaped(subject);

	return text_matches(pattern, shown);
}

/* The sign of A * B - C * D. */
static int compare_products(int64_t a, int64_t b, int64_t c, int64_t d)
{
	struct uint128 left = uint128_multiply(llabs(a), llabs(b)),
		       right = uint128_multiply(llabs(c), llabs(d));
	int left_sign = ORDER(a, 0) * ORDER(b, 0), right_sign = ORDER(c, 0) * ORDER(d, 0);

	if (left_sign != right_sign)
		return ORDER(left_sign, right_sign);
	return left_sign * (ORDER(left.high, right.high) ?: ORDER(left.low, right.low));
}

bool rule_holds(const struct rule *rule, int64_t base, int64_t value, int64_t interval)
{
	int order;

	if (rule->type == BOUND_RATIO)
		order = compare_products(value - base, WHOLE_SHARE, llabs(base), rule->bound);
	else if (rule->type == BOUND_LOAD)
		order = compare_products(value, NS_PER_S, rule->bound, interval);
	else
		order = ORDER(value, rule->bound + (rule->type == BOUND_DIFFERENCE ? base : 0));
	return rule->at_least ? order >= 0 : order <= 0;
}

double rule_excess(const struct rule *rule, int64_t base, int64_t value, int64_t interval)
{
	double bound = (double)rule->bound;

	if (rule->type == BOUND_RATIO)
		bound = (double)base + fabs((double)base) * bound / WHOLE_SHARE;
	else if (rule->type == BOUND_LOAD)
		bound *= (double)interval / NS_PER_S;
	else if (rule->type == BOUND_DIFFERENCE)
		bound += (double)base;
	return fabs((double)value - bound) / MAX(fabs(bound), 1);
}
