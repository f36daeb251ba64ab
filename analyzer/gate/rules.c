#include "analyzer/gate/rules.h"

#include "formats/sheet/local_number.h"
#include "formats/sheet/saved_text.h"
#include "util/uint128.h"

#define RULE_MAX 4096
#define EXAMPLE "as in 'rt.runtime[motor] <= 150ms/s' or 'rt.runtime[*] <= +5%%'"

static void rule_clear(struct rule *rule)
{
	free(rule->text);
	free(rule->pattern);
}

void rules_scope_end(struct rules *rules)
{
	VECTOR_EACH(rule, rules)
		rule_clear(rule);
	free(rules->at);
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
	} else if (percent && dimension != DIMENSION_SHARE) {
		return error_new("a change from the baseline needs its sign, as in +%s%%; a fixed "
				 "bound needs a unit such as %s",
				 number, dimension_unit(dimension));
	} else if (!has_sign && rule->metric->traits & METRIC_PEAK &&
		   dimension_has_unit(DIMENSION_LOAD, unit)) {
		rule->type = BOUND_LOAD;
		dimension = DIMENSION_LOAD;
	} else if (!*unit && dimension == DIMENSION_RATE) {
		return error_new("the unit is missing: write %s/s", number);
	}
	return quantity_parse(number, unit, dimension, &rule->bound);
}

static struct error *parse_bound(struct rule *rule, char *text)
{
	bool negative = take(&text, "-", "\u2212"),
	     has_sign = negative || take(&text, "+", "\uff0b");
	size_t length = strspn(text, "0123456789.,");
	SCOPED(free) char *typed = xstrndup(text, length);
	SCOPED(free) struct text number = { 0 };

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

static struct error *parse_rule(struct rule *rule, const char *typed)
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
	TRY(metric_find(saved_text_trim(name), &rule->metric));
	rule->pattern = open ? xstrndup(open + 1, close - open - 1) : xstrdup("*");
	text = saved_text_trim(open ? close + 1 : text + length);
	rule->at_least = take(&text, ">=", "\u2265");
	if (!rule->at_least && !take(&text, "<=", "\u2264"))
		return error_new("'<=' or '>=' has to follow the metric and its subject, " EXAMPLE);
	return parse_bound(rule, text);
}

struct error *rules_add(struct rules *rules, const char *text)
{
	struct rule rule = { 0 };

	if (strlen(text) > RULE_MAX)
		return error_new("a rule is longer than %d bytes", RULE_MAX);

	struct error *error = parse_rule(&rule, text);

	if (error)
		rule_clear(&rule);
	else
		*VECTOR_PUSH(rules) = rule;
	return error_wrap(error, "bad rule '%s'", text);
}

/*
 * A subject may hold '#', and a comment may hold ']'. So the comment starts at the first '#' that
 * follows a whole rule. Of several errors, the first with a closed subject says the most.
 */
static struct error *add_line(struct rules *rules, const char *line)
{
	SCOPED(error) struct error *reported = NULL;

	if (strlen(line) > RULE_MAX)
		return error_new("it is longer than %d bytes", RULE_MAX);
	for (const char *end = strchrnul(line, '#');; end = strchrnul(end + 1, '#')) {
		SCOPED(free) char *text = xstrndup(line, end - line);

		if (*end && strchr(text, '[') && !strchr(text, ']'))
			continue;

		SCOPED(error) struct error *error = rules_add(rules, saved_text_trim(text));

		if (!error)
			return NULL;
		if (!reported)
			reported = TAKE(error);
		if (!*end)
			return TAKE(reported);
	}
}

struct error *rules_parse(struct rules *rules, const char *bytes, size_t size)
{
	SCOPED(free) struct text text = { 0 };
	size_t before = rules->count, number = 1;

	saved_text_decode(bytes, size, &text);
	for (char *rest = text.at; rest; number++) {
		const char *line = saved_text_trim(strsep(&rest, "\n"));

		if (*line && *line != '#')
			TRY(error_wrap(add_line(rules, line), "line %zu", number));
	}
	return rules->count == before ? error_new("it holds no rule") : NULL;
}

bool rule_names(const struct rule *rule, const char *subject)
{
	if (text_matches(rule->pattern, subject))
		return true;
	if (!strchr(rule->pattern, '\\'))
		return false;

	SCOPED(free) char *shown = text_escaped(subject);

	return text_matches(rule->pattern, shown);
}

/* The sign of A * B - C * D. */
static int compare_products(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	struct uint128 left = uint128_multiply(a, b), right = uint128_multiply(c, d);

	return left.high != right.high ? ORDER(left.high, right.high) : ORDER(left.low, right.low);
}

bool rule_holds(const struct rule *rule, int64_t base, int64_t value, int64_t interval)
{
	int order;

	if (rule->type == BOUND_RATIO)
		order = compare_products(value, WHOLE_SHARE, base, WHOLE_SHARE + rule->bound);
	else if (rule->type == BOUND_LOAD)
		order = compare_products(value, NS_PER_S, rule->bound, interval);
	else
		order = ORDER(value, rule->bound + (rule->type == BOUND_DIFFERENCE ? base : 0));
	return rule->at_least ? order >= 0 : order <= 0;
}
