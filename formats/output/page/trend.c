#include "formats/output/page/trend.h"

#include <math.h>

#include "formats/output/page/html.h"

/* In pixels. */
#define LEFT 90
#define RIGHT 20
#define TOP 24
#define BOTTOM 26
#define PLOT_WIDTH 900
#define PLOT_HEIGHT 170
#define WIDTH (LEFT + PLOT_WIDTH + RIGHT)
#define HEIGHT (TOP + PLOT_HEIGHT + BOTTOM)

#define STEP_TICKS 6
/* Of a longer name only the end is shown, since that is where paths differ. */
#define NAME_BYTES_MAX 18

/* STEP + 0.5 is the border between that step and the next. */
static int x_of(const struct trend *trend, double step)
{
	return LEFT + (int)lround((step + 0.5) / (double)trend->steps * PLOT_WIDTH);
}

static int y_of(const struct trend *trend, int64_t value)
{
	double range = (double)(trend->high - trend->low);
	double share = range > 0 ? (double)(trend->high - value) / range : 0.5;

	return TOP + (int)lround(share * PLOT_HEIGHT);
}

static void put_text(const struct trend *trend, int x, int y, const char *anchor, const char *text)
{
	output_printf(trend->output, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">", x, y, anchor);
	xml_put_text(trend->output, text);
	output_text(trend->output, "</text>");
}

void trend_begin(const struct trend *trend, const char *description)
{
	output_printf(trend->output,
		      "<svg class=\"dots trend\" viewBox=\"0 0 %d %d\" style=\"max-width: %dpx\" "
		      "role=\"img\" aria-label=\"",
		      WIDTH, HEIGHT, WIDTH);
	xml_put_text(trend->output, description);
	output_text(trend->output, "\">");
}

void trend_value_tick(const struct trend *trend, int64_t value, const char *label)
{
	output_printf(trend->output, "<path class=\"axis\" d=\"M%d %dh%d\"/>", LEFT,
		      y_of(trend, value), PLOT_WIDTH);
	put_text(trend, LEFT - 8, y_of(trend, value), "end", label);
}

static char *shortened(const char *name)
{
	if (strlen(name) <= NAME_BYTES_MAX)
		return xstrdup(name);

	const char *end = name + strlen(name) - NAME_BYTES_MAX;

	while ((*end & 0xc0) == 0x80)
		end++;
	return xasprintf("\u2026%s", end);
}

void trend_step_ticks(const struct trend *trend, const char *const *names)
{
	size_t stride = (trend->steps + STEP_TICKS - 1) / STEP_TICKS;

	for (size_t step = 0; step < trend->steps; step++) {
		/* A tick that is too near the last one gives way to it. */
		if (step + 1 < trend->steps && (step % stride || step + stride >= trend->steps))
			continue;

		SCOPED(free) char *label = shortened(names[step]);
		int x = x_of(trend, (double)step);
		bool is_at_edge = x > WIDTH - LEFT;

		output_printf(trend->output, "<path class=\"axis\" d=\"M%d %dv6\"/>", x,
			      TOP + PLOT_HEIGHT);
		put_text(trend, is_at_edge ? x + RIGHT / 2 : x, HEIGHT - BOTTOM / 3,
			 is_at_edge ? "end" : "middle", label);
	}
}

void trend_dot(const struct trend *trend, size_t step, int64_t value, const char *label)
{
	output_printf(trend->output, "<circle class=\"dot first\" cx=\"%d\" cy=\"%d\" r=\"%d\">",
		      x_of(trend, (double)step), y_of(trend, value), trend->steps > 100 ? 2 : 4);
	html_element(trend->output, "title", label);
	output_text(trend->output, "</circle>");
}

void trend_mark(const struct trend *trend, size_t first, size_t last, const char *label,
		bool is_bad)
{
	int left = x_of(trend, (double)first - 0.5), right = x_of(trend, (double)last + 0.5);
	bool is_at_edge = left > LEFT + PLOT_WIDTH * 3 / 4;
	SCOPED(free) char *text = shortened(label);

	output_printf(trend->output,
		      "<g class=\"mark %s\"><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
		      "fill=\"currentColor\" opacity=\"0.12\"/><path d=\"M%d %dv%d\" "
		      "stroke=\"currentColor\" stroke-width=\"2\"/>",
		      is_bad ? "second" : "first", left, TOP, right - left, PLOT_HEIGHT, left,
		      TOP / 4, PLOT_HEIGHT + TOP * 3 / 4);
	put_text(trend, left + (is_at_edge ? -5 : 5), TOP / 2, is_at_edge ? "end" : "start", text);
	output_text(trend->output, "</g>");
}

void trend_divider(const struct trend *trend, size_t step, const char *label)
{
	int x = x_of(trend, (double)step + 0.5);
	bool is_at_edge = x < LEFT + PLOT_WIDTH / 4;

	output_printf(trend->output,
		      "<path d=\"M%d %dv%d\" stroke=\"currentColor\" stroke-dasharray=\"3 4\"/>", x,
		      TOP, PLOT_HEIGHT);
	put_text(trend, x + (is_at_edge ? 5 : -5), TOP + 10, is_at_edge ? "start" : "end", label);
}

void trend_line(const struct trend *trend, size_t from, int64_t from_value, size_t to,
		int64_t to_value)
{
	/* A level reaches out to either side, so that it shows even if it holds for one step. */
	double reach = from_value == to_value ? 0.4 : 0;

	output_printf(trend->output, "<path class=\"stroke\" d=\"M%d %dL%d %d\"/>",
		      x_of(trend, (double)from - reach), y_of(trend, from_value),
		      x_of(trend, (double)to + reach), y_of(trend, to_value));
}

void trend_end(const struct trend *trend)
{
	output_text(trend->output, "</svg>\n");
}
