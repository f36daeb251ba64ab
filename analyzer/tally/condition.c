#include "analyzer/tally/condition.h"

#include "analyzer/tally/key_cell.h"
#include "util/text.h"

struct error *condition_split(struct condition *condition, const char *text)
{
	static const char *const signs[] = { "!=", "<=", ">=", "<", ">", "=" };

	for (const char *at = text; *at; at++) {
		/* The equals sign of this modifier belongs to the key. */
		if (text_after(at, ".buckets=")) {
			at += strlen(".buckets");
			continue;
		}
		for (size_t i = 0; i < COUNT_OF(signs); i++) {
			if (!text_after(at, signs[i]))
				continue;
			condition->name = xstrndup(text, at - text);
			condition->sign = signs[i];
			condition->match = xstrdup(at + strlen(signs[i]));
			condition->negated = *at == '!';
			condition->is_bound = *at == '<' || *at == '>';
			/* A bound may be typed as in 'ret < 0'. */
			while (condition->is_bound && at > text && at[-1] == ' ')
				condition->name[--at - text] = '\0';
			return NULL;
		}
	}
	return error_new("'%s' is not KEY=MATCH or KEY!=MATCH, nor a bound such as 'KEY<N'", text);
}

static struct error *check_choice(const struct key *key, const char *pattern)
{
	SCOPED(free) struct text valid = { 0 };

	if (!key->choices || !*pattern)
		return NULL;
	for (const char *const *choice = key->choices; *choice; choice++) {
		if (text_matches(pattern, *choice))
			return NULL;
		text_list(&valid, "%s", *choice);
	}
	return error_new("%s is never '%s'; it is one of %s%s", key->name, pattern, valid.at,
			 strchr(pattern, ',') ? " (repeat --where for alternatives)" : "");
}

/* "0-3,6", "-13--11" or "0x10". */
static bool read_numbers(struct condition *condition, bool may_be_negative)
{
	const char *at = condition->match, *end = at + strlen(at);

	do {
		struct interval interval;

		at += strspn(at, " ");
		if (!int128_scan(&at, end, &interval.low) ||
		    (interval.low.high < 0 && !may_be_negative))
			break;
		interval.high = interval.low;
		if (*at == '-' && (at++, !int128_scan(&at, end, &interval.high) ||
						 int128_compare(interval.high, interval.low) < 0))
			break;
		*VECTOR_PUSH(&condition->numbers) = interval;
		if (!*at)
			return true;
	} while (*at++ == ',');
	condition->numbers.count = 0;
	return false;
}

/* A key in nanoseconds, such as period_ns, may be compared with a duration such as "10ms". */
static bool read_duration(const struct key *key, const char *text, struct int128 *ret)
{
	const char *unit = strrchr(key->name, '_');
	int64_t ns = 0;

	if (!unit || !text_equal(unit, "_ns"))
		return false;

	SCOPED(error) struct error *error = duration_parse(text, &ns);

	*ret = int128_of(ns);
	return !error;
}

static struct error *read_bound(struct condition *condition, const struct key *key)
{
	const char *at = condition->match + strspn(condition->match, " ");
	struct interval interval = { { 0, INT64_MIN }, { 0, INT64_MAX } };
	bool is_strict = !condition->sign[1];
	struct int128 bound;

	if (key->type == KEY_TEXT)
		return error_new("%s is text, and %s compares numbers", key->name, condition->sign);
	if (!read_duration(key, at, &bound) && (!int128_scan(&at, at + strlen(at), &bound) || *at))
		return error_new("'%s' is not a whole number to compare %s with", condition->match,
				 key->name);
	if (*condition->sign == '<')
		interval.high = int128_add(bound, int128_of(-(int64_t)is_strict));
	else
		interval.low = int128_add(bound, int128_of(is_strict));
	*VECTOR_PUSH(&condition->numbers) = interval;
	return NULL;
}

struct error *condition_read_match(struct condition *condition, const struct key *key)
{
	const char *match = condition->match;
	struct int128 duration;

	if (condition->is_bound)
		return read_bound(condition, key);
	if (key->type == KEY_TEXT || !*match)
		return check_choice(key, match);
	if (key->label && (strpbrk(match, "*?") || !is_digit(*match)))
		return NULL;
	if (read_duration(key, match, &duration)) {
		*VECTOR_PUSH(&condition->numbers) = (struct interval){ duration, duration };
		return NULL;
	}
	/* A field may turn out to hold text, so what is no list of numbers is a pattern. */
	if (read_numbers(condition, key->type == KEY_FIELD) || key->type == KEY_FIELD)
		return NULL;
	return error_new("'%s' is not a list of numbers such as 0-3,6", match);
}

void condition_deinit(struct condition *condition)
{
	free(condition->name);
	free(condition->match);
	free(condition->numbers.at);
}

static bool has_number(const struct condition *condition, struct int128 number)
{
	VECTOR_EACH(interval, &condition->numbers) {
		if (int128_compare(number, interval->low) >= 0 &&
		    int128_compare(number, interval->high) <= 0)
			return true;
	}
	return false;
}

bool condition_matches(const struct condition *condition, const struct key *key, key_value value)
{
	char digits[NUMBER_ROOM + 1] = "";
	struct int128 number;

	if (condition->numbers.count && key_number(key, value, &number))
		return has_number(condition, number);
	if (condition->is_bound)
		return false;

	struct cell cell = key_cell(key, value);

	if (cell.is_number)
		key_put_digits(digits, key, value);
	return text_matches(condition->match, cell.text ?: digits);
}
