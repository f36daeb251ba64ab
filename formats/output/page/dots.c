#include "formats/output/page/dots.h"

#include "formats/output/page/html.h"

/* In pixels. Across, places are percentages, so that the picture takes whatever width there is. */
#define LINE_HEIGHT 18

static double x_of(const struct dot_axis *axis, int64_t value)
{
	return axis->high > axis->low ? 100.0 * (value - axis->low) / (axis->high - axis->low) : 50;
}

static int y_of(size_t set)
{
	return LINE_HEIGHT / 2 + (int)set * LINE_HEIGHT;
}

void dots_begin(struct output *output, const char *low_label)
{
	output_text(output, "<div class=\"dots\">");
	html_element(output, "span", low_label);
	output_printf(output,
		      "<svg width=\"100%%\" height=\"%d\"><line class=\"axis\" x2=\"100%%\" "
		      "y1=\"%d\" y2=\"%d\"/>",
		      2 * LINE_HEIGHT, LINE_HEIGHT, LINE_HEIGHT);
}

void dots_add(struct output *output, const struct dot_axis *axis, size_t set, size_t index,
	      int64_t value, const char *label)
{
	static const int nudges[] = { 0, -3, 3 };

	output_printf(output, "<svg x=\"%.2f%%\" y=\"%d\">", x_of(axis, value),
		      y_of(set) + nudges[index % COUNT_OF(nudges)]);
	output_text(output, set ? "<path class=\"dot second\" d=\"M0 -5l5 5l-5 5l-5-5z\">"
				: "<circle class=\"dot first\" r=\"4\">");
	html_element(output, "title", label);
	output_text(output, set ? "</path></svg>" : "</circle></svg>");
}

void dots_mark(struct output *output, const struct dot_axis *axis, size_t set, int64_t value)
{
	double x = x_of(axis, value);

	output_printf(output,
		      "<line class=\"stroke\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>", x,
		      x, y_of(set) - LINE_HEIGHT / 2, y_of(set) + LINE_HEIGHT / 2);
}

void dots_end(struct output *output, const char *high_label)
{
	output_text(output, "</svg>");
	html_element(output, "span", high_label);
	output_text(output, "</div>");
}
