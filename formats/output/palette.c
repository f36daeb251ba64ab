/* The colours of a document's series, chosen so that colour-blind readers can tell them apart. */
#include <math.h>

#include "formats/output/document.h"
#include "util/text.h"

#define GREY 0x9a9fa6
#define LIGHT_GREY 0xcfd3d8

/* Okabe and Ito's set, with a dark indigo for its black. */
static const uint32_t hues[] = { 0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
				 0x56b4e9, 0xd55e00, 0xf0e442, 0x332288 };
/* Points on viridis, from light to dark: its order shows in lightness alone. */
static const uint32_t ramp[] = { 0xfde725, 0x5ec962, 0x21918c, 0x3b528b, 0x440154 };

/* Each hue also comes lighter and darker, for the writers that show more series. */
#define SLOTS (3 * COUNT_OF(hues))

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
	uint32_t colour = 0;

	for (unsigned int shift = 0; shift < 24; shift += 8) {
		double a = from >> shift & 0xff, b = to >> shift & 0xff;

		colour |= (uint32_t)(a + (b - a) * share) << shift;
	}
	return colour;
}

static uint32_t slot_colour(size_t slot)
{
	uint32_t hue = hues[slot % COUNT_OF(hues)];
	size_t round = slot / COUNT_OF(hues);

	return round ? blend(hue, round == 1 ? 0xffffff : 0, 0.5) : hue;
}

static uint32_t level_colour(double level)
{
	size_t last = COUNT_OF(ramp) - 1, below = MIN((size_t)(level * last), last - 1);

	return blend(ramp[below], ramp[below + 1], level * last - below);
}

/* The colour that NAME has in the charts so far, or 0. */
static uint32_t earlier_colour(const struct document *document, const char *name)
{
	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(chart, &section->charts) {
			VECTOR_EACH(series, &chart->series) {
				if (series->colour && series->kind == SERIES_NAMED &&
				    text_equal(series->name, name))
					return series->colour;
			}
		}
	}
	return 0;
}

static bool in_use(const struct chart *chart, uint32_t colour)
{
	VECTOR_EACH(series, &chart->series) {
		if (series->colour == colour)
			return true;
	}
	return false;
}

/*
 * Whether two series are within 2% of each other in 19 of 20 steps, as the CPUs of one frequency
 * domain are.
 */
static bool move_as_one(const struct series *a, const struct series *b, size_t steps)
{
	size_t known = 0, close = 0;

	for (size_t i = 0; i < steps; i++) {
		known += !isnan(a->values[i]) || !isnan(b->values[i]);
		close += fabs(a->values[i] - b->values[i]) <= a->values[i] / 50;
	}
	return 20 * close >= 19 * known;
}

/*
 * A line hides any line that runs beneath it. Such lines share one colour, so that the legend does
 * not show a colour that the chart lacks.
 */
static uint32_t twin_colour(const struct chart *chart, const struct series *series, size_t steps)
{
	for (const struct series *other = chart->series.at; other < series; other++) {
		if (move_as_one(other, series, steps))
			return other->colour;
	}
	return 0;
}

static void colour_chart(const struct document *document, struct chart *chart, size_t steps)
{
	size_t slot = 0;

	VECTOR_EACH(series, &chart->series) {
		uint32_t wanted = series->kind == SERIES_OTHER	   ? GREY
				  : series->kind == SERIES_UNKNOWN ? LIGHT_GREY
				  : chart->style == CHART_SHARES
					  ? level_colour(series->level)
					  : earlier_colour(document, series->name);

		if (series->kind != SERIES_NAMED || chart->style == CHART_SHARES ||
		    !in_use(chart, wanted))
			series->colour = wanted;
	}
	VECTOR_EACH(series, &chart->series) {
		if (!series->colour && chart->style == CHART_MEANS)
			series->colour = twin_colour(chart, series, steps);
		if (series->colour)
			continue;
		while (slot < SLOTS - 1 && in_use(chart, slot_colour(slot)))
			slot++;
		series->colour = slot_colour(slot);
	}
}

void document_colour(struct document *document)
{
	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(chart, &section->charts)
			colour_chart(document, chart, section->timeline.count);
	}
}
