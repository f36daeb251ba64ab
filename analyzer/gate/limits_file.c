/* A limits file. Each line is a rule, or `gate`, `ignore` or `metric` with its argument. */
#include <strings.h>

#include "analyzer/gate/policy.h"
#include "formats/sheet/csv.h"
#include "formats/sheet/saved_text.h"

/* Drops the quotes that TEXT needed in a shell, and may have been pasted with. */
static char *unquoted(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("'\"", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* TEXT is a line without its comment. */
static struct error *add_statement(struct policy *policy, char *text)
{
	static const struct {
		const char *keyword;
		struct error *(*add)(void *policy, const char *text);
	} statements[] = {
		{ "gate", policy_add_gate },
		{ "ignore", policy_add_ignore },
		{ "metric", policy_add_definition },
	};

	for (size_t i = 0; i < COUNT_OF(statements); i++) {
		size_t length = strlen(statements[i].keyword);

		if (strncasecmp(text, statements[i].keyword, length) != 0)
			continue;

		char *argument = saved_text_trim(text + length);

		if (argument > text + length || !*argument)
			return statements[i].add(policy, unquoted(argument));
	}
	return policy_add_rule(policy, text);
}

/*
 * A subject or a quoted option may hold '#', and a comment may hold ']'. So the comment starts at
 * the first '#' that follows a whole statement. Of several errors, the first with a closed subject
 * says the most.
 */
static struct error *add_line(struct policy *policy, const char *line)
{
	SCOPED(error) struct error *reported = NULL;
	bool is_definition = !strncasecmp(line, "metric", strlen("metric"));

	if (strlen(line) > RULE_MAX)
		return error_new("it is longer than %d bytes", RULE_MAX);
	for (const char *end = strchrnul(line, '#');; end = strchrnul(end + 1, '#')) {
		SCOPED(free) char *text = xstrndup(line, end - line);
		/* Among options, as in a shell, a comment starts only at the start of a word. */
		bool is_inside = is_definition ? !strchr(" \t", end[-1])
					       : strchr(text, '[') && !strchr(text, ']');

		if (*end && is_inside)
			continue;

		SCOPED(error) struct error *error = add_statement(policy, saved_text_trim(text));

		if (!error)
			return NULL;
		if (!reported)
			reported = TAKE(error);
		if (!*end)
			return TAKE(reported);
	}
}

/* A spreadsheet saves a line that has a comma or a quote as a quoted cell. */
static const char *without_cell_quotes(char *line)
{
	struct csv_reader csv = { .at = line, .separator = '\t' };

	if (*line != '"' || line[strlen(line) - 1] != '"' || strstr(line, "\"\t"))
		return line;
	return csv_next_row(&csv) ? csv_cell(&csv, 0) : "";
}

struct error *policy_parse(struct policy *policy, const char *bytes, size_t size)
{
	SCOPED(free) struct text text = { 0 };
	size_t number = 1;
	bool is_empty = true;

	saved_text_decode(bytes, size, &text);
	for (char *rest = text.at; rest; number++) {
		const char *line = without_cell_quotes(saved_text_trim(strsep(&rest, "\n")));

		if (!*line || *line == '#')
			continue;
		TRY(error_wrap(add_line(policy, line), "line %zu", number));
		is_empty = false;
	}
	return is_empty ? error_new("it holds no rule") : NULL;
}
