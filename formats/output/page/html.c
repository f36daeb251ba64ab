#include "formats/output/page/html.h"

#include "formats/output/page/assets.h"
#include "util/text.h"

/* A history may have a warning for each of its runs. Those past this many are folded. */
#define WARNINGS_OPEN_MAX 8

void html_lines(struct output *output, const char *text)
{
	SCOPED(free) char *lines = xstrdup(text);

	for (char *rest = lines; rest;) {
		char *line = strsep(&rest, "\n");

		for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab, '\t'))
			*tab = ' ';
		xml_put_text(output, line);
		if (rest)
			output_text(output, "\n");
	}
}

void html_element(struct output *output, const char *tag, const char *text)
{
	output_printf(output, "<%s>", tag);
	xml_put_text(output, text);
	output_printf(output, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void html_warnings(struct output *output, const char *heading, const struct notes *notes)
{
	if (!notes->count)
		return;
	output_text(output, "<div class=\"warnings\">");
	html_element(output, "h2", heading);
	output_text(output, "<ul>\n");
	for (size_t i = 0; i < notes->count; i++) {
		if (i == WARNINGS_OPEN_MAX)
			output_printf(output, "</ul><details><summary>%zu more</summary><ul>\n",
				      notes->count - i);
		html_element(output, "li", notes->at[i]);
	}
	output_printf(output, "</ul>%s</div>\n",
		      notes->count > WARNINGS_OPEN_MAX ? "</details>" : "");
}

void html_facts(struct output *output, const struct document *document)
{
	output_text(output, "<dl class=\"facts\">\n");
	VECTOR_EACH(fact, &document->facts) {
		output_text(output, "<div>");
		html_element(output, "dt", fact->label);
		html_element(output, "dd", fact->text);
		output_text(output, "</div>\n");
	}
	output_text(output, "</dl>\n");
}

void html_glossary(struct output *output, const struct document *document)
{
	if (!document->glossary.count)
		return;
	output_text(output, "<h2>How to read this</h2>\n<dl class=\"glossary\">\n");
	VECTOR_EACH(entry, &document->glossary) {
		html_element(output, "dt", entry->label);
		html_element(output, "dd", entry->text);
	}
	output_text(output, "</dl>\n");
}

void html_begin(struct output *output, const char *title, const char *verdict, bool good)
{
	/*
	 * The content security policy forbids the network. The empty icon keeps a browser from
	 * asking for one.
	 */
	output_text(output,
		    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
		    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		    "<link rel=\"icon\" href=\"data:,\">\n");
	html_element(output, "title", title);
	output_text(output, "\n<style>\n");
	output_text(output, page_style);
	output_text(output, "</style>\n</head>\n<body>\n<header>");
	html_element(output, "h1", title);
	html_element(output, good ? "p class=\"verdict good\"" : "p class=\"verdict bad\"",
		     verdict);
	output_text(output, "</header>\n");
}

void html_end(struct output *output)
{
	output_text(output,
		    "<footer>Made by ftally " FTALLY_VERSION ".</footer>\n</body>\n</html>\n");
}
