#include "analyzer/gate/junit.h"

#include "formats/output/markup.h"

void junit_cases_scope_end(struct junit_cases *cases)
{
	VECTOR_EACH(one, cases)
		free(one->finding);
	free(cases->at);
}

/* ELEMENT is NULL for a case that passed. */
static void put_case(struct output *output, const char *group, const char *name,
		     const char *element, const char *message)
{
	output_printf(output, "<testcase classname=\"%s\" name=\"", group);
	xml_put_text(output, name);
	output_printf(output, "\"><%s", element ?: "system-out");
	if (element) {
		output_text(output, " message=\"");
		xml_put_text(output, message);
		output_text(output, "\"");
	}
	output_text(output, ">");
	xml_put_text(output, message);
	output_printf(output, "</%s></testcase>\n", element ?: "system-out");
}

void junit_write(const struct showing *showing, const struct junit_cases *cases)
{
	const struct notes *reasons = showing->reasons;
	struct output *output = showing->output;
	size_t failures = 0, skipped = 0;

	VECTOR_EACH(one, cases) {
		failures += one->fails;
		skipped += one->is_skipped;
	}
	output_printf(
		output,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
		"<testsuite name=\"ftally\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		cases->count + reasons->count, failures, reasons->count, skipped);
	output_text(output, "<properties><property name=\"window\" value=\"");
	xml_put_text(output, showing->window);
	output_text(output, "\"/></properties>\n");
	for (size_t i = 0; i < reasons->count; i++) {
		SCOPED(free) char *name = xasprintf("cannot decide %zu", i + 1);

		put_case(output, "gate", name, "error", reasons->at[i]);
	}
	VECTOR_EACH(one, cases) {
		const char *element = one->is_skipped ? "skipped" : NULL;

		put_case(output, one->metric, *one->subject ? one->subject : one->metric,
			 one->fails ? "failure" : element, one->finding);
	}
	output_text(output, "<system-err>");
	VECTOR_EACH(warning, showing->warnings) {
		xml_put_text(output, *warning);
		output_text(output, "\n");
	}
	output_text(output, "</system-err>\n</testsuite>\n</testsuites>\n");
}
