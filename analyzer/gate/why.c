#include "analyzer/gate/why.h"

#include "util/text.h"

void why_scope_end(struct why *why)
{
	VECTOR_EACH(line, why)
		free(line->text);
	free(why->at);
}

void why_add(struct why *why, enum why_kind kind, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*VECTOR_PUSH(why) = (struct why_line){ kind, xvasprintf(format, arguments) };
	va_end(arguments);
}

void why_add_part(struct why *why, struct why_part part, const char *words)
{
	char *text = xasprintf("%13s %5s  %s", part.size.at, part.share.at, words);

	part.words = strlen(text) - strlen(words);
	*VECTOR_PUSH(why) = (struct why_line){ WHY_PART, text, part };
}

void why_add_notes(struct why *why, const struct notes *notes)
{
	VECTOR_EACH(note, notes)
		why_add(why, WHY_NOTE, "%s", *note);
}

void why_each_line(const struct why *why, void (*put)(struct output *output, const char *raw),
		   struct output *output)
{
	VECTOR_EACH(line, why) {
		if (line > why->at && line->kind == WHY_HEADING)
			put(output, "");
		put(output, line->text);
	}
}

static void put_line(struct output *output, const char *raw)
{
	SCOPED(free) char *text = text_escaped(raw);

	output_printf(output, "%s\n", text);
}

void why_write(const struct why *why, struct output *output)
{
	why_each_line(why, put_line, output);
}
