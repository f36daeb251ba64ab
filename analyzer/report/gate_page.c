#include "analyzer/report/gate_page.h"

#include "formats/output/page/html.h"

void gate_page_begin(const struct showing *showing, const char *title, const char *summary,
		     bool is_good)
{
	SCOPED(free) char *window = xasprintf("Window: %s.", showing->window);

	html_begin(showing->output, title, summary, is_good);
	html_warnings(showing->output, "What the gate cannot decide", showing->reasons);
	html_warnings(showing->output, "Warnings", showing->warnings);
	html_element(showing->output, "p class=\"note\"", window);
}
