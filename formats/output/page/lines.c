#include "formats/output/page/lines.h"

#include <math.h>

#include "formats/output/page/html.h"

/* The picture's own units. It is stretched to the width that the page has for it. */
#define HEIGHT 1000

/* The first of 1, 2, 4, 6, 8, 10, 20... that is as large, so that its half is round too. */
static double round_up(double amount)
{
	double power = 1, factor = 1;

	while (10 * power < amount)
		power *= 10;
	while (factor * power < amount)
		factor += factor == 1 ? 1 : 2;
	return factor * power;
}

/* The values that stand alone are a path of their own, whose wide, round caps show as dots. */
static void put_path(struct output *output, const struct series *series, size_t steps, double low,
		     double high, bool of_dots)
{
	bool has_begun = false;

	for (size_t i = 0; i < steps; i++) {
		if (isnan(series->values[i]) || series_value_is_alone(series, i, steps) != of_dots)
			continue;
		if (!has_begun)
			output_printf(output, "<path class=\"%s%s\" d=\"",
				      series->level ? "second" : "first", of_dots ? " lone" : "");
		has_begun = true;
		output_printf(
			output, "%c%zu.5 %.0f%s", !i || isnan(series->values[i - 1]) ? 'M' : 'L', i,
			HEIGHT * (high - series->values[i]) / (high - low), of_dots ? "h0" : "");
	}
	if (!has_begun)
		return;
	output_text(output, "\">");
	html_element(output, "title", series->name);
	output_text(output, "</path>\n");
}

static void put_labels(struct output *output, const char *class, double first, double last,
		       enum quantity quantity)
{
	double amounts[] = { first, (first + last) / 2, last };

	output_printf(output, "<div class=\"%s\">", class);
	for (size_t i = 0; i < COUNT_OF(amounts); i++) {
		bool is_exact = amounts[i] == floor(amounts[i]) && fabs(amounts[i]) < 9e18;

		html_element(output, "span",
			     !amounts[i] ? "0"
			     : is_exact	 ? amount_text((int64_t)amounts[i], quantity).at
					 : "");
	}
	output_text(output, "</div>");
}

void lines_write(struct output *output, const struct chart *chart, const struct time_axis *axis)
{
	double low = 0, high = 0;

	VECTOR_EACH(series, &chart->series) {
		for (size_t i = 0; i < axis->count; i++) {
			low = fmin(low, series->values[i]);
			high = fmax(high, series->values[i]);
		}
	}
	low = low ? -round_up(-low) : 0;
	high = round_up(high);
	output_text(output, "<figure class=\"lines\">");
	html_element(output, "figcaption", chart->title);
	if (chart->why_empty) {
		html_element(output, "p", chart->why_empty);
		output_text(output, "</figure>\n");
		return;
	}
	put_labels(output, "up", high, low, chart->quantity);
	output_printf(output, "<svg viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\">\n",
		      axis->count, HEIGHT);
	VECTOR_EACH(series, &chart->series) {
		put_path(output, series, axis->count, low, high, false);
		put_path(output, series, axis->count, low, high, true);
	}
	output_text(output, "</svg>");
	put_labels(output, "along", 0, (double)axis->step * axis->count, QUANTITY_NS);
	output_text(output, "</figure>\n");
}
