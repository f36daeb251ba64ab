#include "formats/output/markup.h"

#include "util/text.h"

void xml_put_text(struct output *output, const char *text)
{
	SCOPED(free) char *escaped = text_escaped(text);

	for (const char *at = escaped; *at; at++) {
		if (strchr("&<>\"'", *at))
			output_printf(output, "&#%d;", *at);
		else
			output_write(output, at, 1);
	}
}

/*
 * Sites such as GitHub turn @names, #numbers, :emoji: and addresses into links or pictures, except
 * in code.
 */
void markdown_put_code(struct output *output, const char *text, bool in_table)
{
	SCOPED(free) char *escaped = text_escaped(text);
	SCOPED(free) struct text fence = { 0 };

	if (!*escaped)
		return;
	text_add(&fence, "`", 1);
	for (const char *at = escaped; *at; at += MAX(strspn(at, "`"), 1)) {
		while (fence.count <= strspn(at, "`"))
			text_add(&fence, "`", 1);
	}

	/* Markdown strips one space from each end of a code span, so this padding does not show. */
	const char *pad = fence.count > 1 || *escaped == ' ' ? " " : "";

	output_printf(output, "%s%s", fence.at, pad);
	for (const char *at = escaped; *at; at++) {
		output_write(output, "\\", in_table && *at == '|');
		output_write(output, at, 1);
	}
	output_printf(output, "%s%s", pad, fence.at);
}
