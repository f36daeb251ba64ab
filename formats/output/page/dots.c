#include "formats/output/page/dots.h"

#include <math.h>

#include "formats/output/page/html.h"

/* In pixels. The axis has a label at either end. */
#define LABEL_WIDTH 84
#define AXIS_WIDTH 320
#define MARGIN 10
#define LINE_HEIGHT 18
#define WIDTH (AXIS_WIDTH + 2 * (LABEL_WIDTH + MARGIN))

static int x_of(const struct dot_axis *axis, int64_t value)
{
	double share = axis->high > axis->low
			       ? (double)(value - axis->low) / (axis->high - axis->low)
			       : 0.5;

	return LABEL_WIDTH + MARGIN + (int)lround(share * AXIS_WIDTH);
}

static int y_of(size_t set)
{
	return LINE_HEIGHT / 2 + (int)set * LINE_HEIGHT;
}

void dots_begin(struct output *output, const char *low_label, const char *high_label)
{
	output_printf(output,
		      "<svg class=\"dots\" width=\"%d\" height=\"%d\"><path class=\"axis\" "
		      "d=\"M%d %dh%d\"/><text x=\"%d\" y=\"%d\" text-anchor=\"end\">",
		      WIDTH, 2 * LINE_HEIGHT, LABEL_WIDTH + MARGIN, LINE_HEIGHT, AXIS_WIDTH,
		      LABEL_WIDTH, LINE_HEIGHT);
	xml_put_text(output, low_label);
	output_printf(output, "</text><text x=\"%d\" y=\"%d\">", WIDTH - LABEL_WIDTH, LINE_HEIGHT);
	xml_put_text(output, high_label);
	output_text(output, "</text>");
}

void dots_add(struct output *output, const struct dot_axis *axis, size_t set, size_t index,
	      int64_t value, const char *label)
{
	static const int nudges[] = { 0, -3, 3 };
	int x = x_of(axis, value), y = y_of(set) + nudges[index % COUNT_OF(nudges)];

	if (set)
		output_printf(output, "<path class=\"dot second\" d=\"M%d %dl5 5l-5 5l-5-5z\">", x,
			      y - 5);
	else
		output_printf(output, "<circle class=\"dot first\" cx=\"%d\" cy=\"%d\" r=\"4\">", x,
			      y);
	html_element(output, "title", label);
	output_text(output, set ? "</path>" : "</circle>");
}

void dots_mark(struct output *output, const struct dot_axis *axis, size_t set, int64_t value)
{
	output_printf(output, "<path class=\"stroke\" d=\"M%d %dv%d\"/>", x_of(axis, value),
		      y_of(set) - LINE_HEIGHT / 2, LINE_HEIGHT);
}

void dots_end(struct output *output)
{
	output_text(output, "</svg>");
}
