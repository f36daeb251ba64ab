#include "analyzer/gate/definition.h"

#include "util/text.h"

#define SPACES " \t\n"
#define EXAMPLE "as in 'writes=io --by dev --where op=write --values requests'"

/* Reads the word at *AT, and moves *AT past it. */
static struct error *take_word(const char **at, struct text *word)
{
	text_add(word, "", 0);
	while (**at && !strchr(SPACES, **at)) {
		const char *start = (*at)++;

		if (*start != '\'' && *start != '"') {
			text_add(word, start, 1);
			continue;
		}

		const char *end = strchr(*at, *start);

		if (!end)
			return error_new("the quote at %s is never closed", start);
		text_add(word, *at, end - *at);
		*at = end + 1;
	}
	return NULL;
}

static void add_quoted(struct text *command, const char *word)
{
	text_printf(command, "%s", command->count ? " " : "");
	if (!*word || strpbrk(word, SPACES "'\"#"))
		text_add_quoted(command, word);
	else
		text_printf(command, "%s", word);
}

struct error *definition_split(const char *text, struct definition *ret)
{
	SCOPED(free) struct text command = { 0 };

	/* Typing an option's quotes in a word processor gives these, and they would stay in the
	 * word. */
	if (strstr(text, "\u2018") || strstr(text, "\u201c") || strstr(text, "\u201e"))
		return error_new("'%s' has typographic quotes: use ' or \"", text);
	while (*(text += strspn(text, SPACES))) {
		SCOPED(free) struct text word = { 0 };

		TRY(take_word(&text, &word));
		add_quoted(&command, word.at);
		*VECTOR_PUSH(&ret->words) = TAKE(word.at);
	}
	ret->command = TAKE(command.at);
	return NULL;
}

struct error *definition_parse(const char *text, struct definition *ret)
{
	const char *name = text + strspn(text, SPACES);
	size_t length = strcspn(name, SPACES "=");
	const char *at = name + length + strspn(name + length, SPACES);

	if (!length || *at++ != '=' || !at[strspn(at, SPACES)])
		return error_new("'%s' is not NAME=TABLE OPTIONS, " EXAMPLE, text);
	ret->name = xstrndup(name, length);
	return definition_split(at, ret);
}

void definition_scope_end(struct definition *definition)
{
	VECTOR_EACH(word, &definition->words)
		free(*word);
	free(definition->words.at);
	free(definition->name);
	free(definition->command);
}
