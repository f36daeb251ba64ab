#include "formats/output/page/trend.h"

#include <math.h>

#include "formats/output/page/html.h"

/* In pixels. Across, places are percentages. */
#define HEIGHT 170
/* A narrow page shows only every other one. */
#define STEP_TICKS 5
/* A label this near to either end is set against it, and not centred on its tick. */
#define EDGE 6

/* STEP + 0.5 is the border between that step and the next. */
static double x_of(const struct trend *trend, double step)
{
	return 100 * (step + 0.5) / (double)trend->steps;
}

static int y_of(const struct trend *trend, int64_t value)
{
	double range = (double)(trend->high - trend->low);

	return (int)lround(HEIGHT * (range > 0 ? (double)(trend->high - value) / range : 0.5));
}

static void put_line(const struct trend *trend, const char *class, double x1, int y1, double x2,
		     int y2)
{
	output_printf(trend->output,
		      "<line class=\"%s\" x1=\"%.2f%%\" y1=\"%d\" x2=\"%.2f%%\" y2=\"%d\"/>", class,
		      x1, y1, x2, y2);
}

void trend_begin(const struct trend *trend)
{
	output_text(trend->output, "<figure class=\"trend\">");
}

void trend_note(const struct trend *trend, size_t step, const char *label, const char *class)
{
	double x = x_of(trend, (double)step - 0.5);
	const char *side = x <= 50 ? "left" : "right";

	output_printf(trend->output, "<div class=\"flag %s %s\" style=\"margin-%s:%.2f%%\">", class,
		      side, side, x <= 50 ? x : 100 - x);
	xml_put_text(trend->output, label);
	output_text(trend->output, "</div>");
}

void trend_begin_plot(const struct trend *trend, const char *description)
{
	output_printf(
		trend->output,
		"<svg class=\"dots\" width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"",
		HEIGHT);
	xml_put_text(trend->output, description);
	output_text(trend->output, "\">");
}

void trend_value_tick(const struct trend *trend, int64_t value, const char *label)
{
	put_line(trend, "axis", 0, y_of(trend, value), 100, y_of(trend, value));
	output_printf(trend->output, "<text x=\"-6\" y=\"%d\">", y_of(trend, value));
	xml_put_text(trend->output, label);
	output_text(trend->output, "</text>");
}

void trend_mark(const struct trend *trend, size_t first, size_t last, const char *class)
{
	double left = x_of(trend, (double)first - 0.5), right = x_of(trend, (double)last + 0.5);

	output_printf(trend->output,
		      "<g class=\"mark %s\"><rect x=\"%.2f%%\" width=\"%.2f%%\" height=\"%d\"/>",
		      class, left, right - left, HEIGHT);
	put_line(trend, "edge", left, 0, left, HEIGHT);
	output_text(trend->output, "</g>");
}

void trend_divider(const struct trend *trend, size_t step)
{
	double x = x_of(trend, (double)step - 0.5);

	put_line(trend, "divider", x, 0, x, HEIGHT);
}

void trend_line(const struct trend *trend, size_t from, int64_t from_value, size_t to,
		int64_t to_value)
{
	/* A level reaches out to either side, so that it shows even if it holds for one step. */
	double reach = from_value == to_value ? 0.4 : 0;

	put_line(trend, "stroke", x_of(trend, (double)from - reach), y_of(trend, from_value),
		 x_of(trend, (double)to + reach), y_of(trend, to_value));
}

void trend_dot(const struct trend *trend, size_t step, int64_t value, const char *label)
{
	output_printf(trend->output,
		      "<circle class=\"dot first\" cx=\"%.2f%%\" cy=\"%d\" r=\"%d\">",
		      x_of(trend, (double)step), y_of(trend, value), trend->steps > 40 ? 2 : 4);
	html_element(trend->output, "title", label);
	output_text(trend->output, "</circle>");
}

/* The step of tick INDEX, of COUNT. */
static size_t step_of_tick(const struct trend *trend, size_t index, size_t count)
{
	return count > 1 ? (index * (trend->steps - 1) + (count - 1) / 2) / (count - 1) : 0;
}

/* Each label has a share of the width to itself, and wraps within it. */
void trend_end(const struct trend *trend, char *const *names)
{
	size_t count = MIN(trend->steps, STEP_TICKS);

	for (size_t i = 0; i < count; i++) {
		double x = x_of(trend, (double)step_of_tick(trend, i, count));

		put_line(trend, count == STEP_TICKS && i % 2 ? "tick minor" : "tick", x, HEIGHT, x,
			 HEIGHT + 6);
	}
	output_printf(trend->output, "</svg><div class=\"builds\"%s>",
		      count < STEP_TICKS ? " style=\"--width:24%\"" : "");
	for (size_t i = 0; i < count; i++) {
		size_t step = step_of_tick(trend, i, count);
		double x = x_of(trend, (double)step);

		output_printf(trend->output, "<span class=\"%s\" style=\"--x:%.2f%%\">",
			      count == STEP_TICKS && i % 2 ? "minor"
			      : x < EDGE		   ? "left"
			      : x > 100 - EDGE		   ? "right"
							   : "",
			      x);
		xml_put_text(trend->output, names[step]);
		output_text(trend->output, "</span>");
	}
	output_text(trend->output, "</div></figure>\n");
}
