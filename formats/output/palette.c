/* The colours of a document's series, chosen so that colour-blind readers can tell them apart. */
#include <math.h>

#include "formats/output/document.h"
#include "util/text.h"

#define GREY 0x9a9fa6
#define LIGHT_GREY 0xcfd3d8

#define TASKS "tasks"
#define GOLDEN_ANGLE 2.399963

/*
 * Okabe and Ito's set, with a violet for its black, and then some of Paul Tol's. None is so dark or
 * so light that it would be lost on a dark or a light page.
 */
static const uint32_t hues[] = { 0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00,
				 0xe6d72a, 0x6f4fc8, 0x999933, 0xaa3377, 0x77d9c0, 0x8c5a2b,
				 0xffaabb, 0x2f7d32, 0xb3a6f0, 0xee3344 };
/* Points on viridis, from light to dark: its order shows in lightness alone. */
static const uint32_t ramp[] = { 0xfde725, 0x5ec962, 0x21918c, 0x3b528b, 0x440154 };

const struct state_look state_looks[THREAD_STATES] = {
	[THREAD_RUNNING] = { "running", 0x009e73 },
	[THREAD_WOKEN] = { "woken", 0x56b4e9 },
	[THREAD_PREEMPTED] = { "preempted", 0x0072b2 },
	[THREAD_SLEEPING] = { "sleeping", 0xc9bfa5 },
	[THREAD_BLOCKED] = { "blocked", 0xe69f00 },
	[THREAD_STOPPED] = { "stopped", 0xcc79a7 },
	[THREAD_CHANGING] = { "switching quickly", 0x77d9c0 },
	[THREAD_UNKNOWN] = { "unknown", GREY },
};

/* The names that have a colour so far. Each kind of series, such as tasks, starts the hues anew. */
struct palette {
	struct swatch {
		const char *plural, *name;
	} * at;
	size_t count, capacity;
};

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
	uint32_t colour = 0;

	for (unsigned int shift = 0; shift < 24; shift += 8) {
		double a = from >> shift & 0xff, b = to >> shift & 0xff;

		colour |= (uint32_t)(a + (b - a) * share) << shift;
	}
	return colour;
}

/* Past the chosen hues, each turns on from the last by an angle that never comes round again. */
static uint32_t slot_colour(size_t slot)
{
	uint32_t colour = 0;

	if (slot < COUNT_OF(hues))
		return hues[slot];
	for (unsigned int channel = 0; channel < 3; channel++)
		colour = colour << 8 |
			 (uint32_t)lround(115 + 30.0 * (slot % 3) +
					  75 * cos(slot * GOLDEN_ANGLE + channel * 2 * M_PI / 3));
	return colour;
}

static uint32_t level_colour(double level)
{
	size_t last = COUNT_OF(ramp) - 1, below = MIN((size_t)(level * last), last - 1);

	return blend(ramp[below], ramp[below + 1], level * last - below);
}

static uint32_t name_colour(struct palette *palette, const char *plural, const char *name)
{
	size_t slot = 0;

	for (size_t state = 0; state < THREAD_STATES && text_equal(plural, "states"); state++) {
		if (text_equal(state_looks[state].name, name))
			return state_looks[state].colour;
	}
	VECTOR_EACH(swatch, palette) {
		if (!text_equal(swatch->plural, plural))
			continue;
		if (text_equal(swatch->name, name))
			return slot_colour(slot);
		slot++;
	}
	*VECTOR_PUSH(palette) = (struct swatch){ plural, name };
	return slot_colour(slot);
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
		close += fabs(a->values[i] - b->values[i]) <= fabs(a->values[i]) / 50;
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

static uint32_t series_colour(struct palette *palette, const struct chart *chart,
			      const struct series *series, size_t steps)
{
	if (series->kind != SERIES_NAMED)
		return series->kind == SERIES_OTHER ? GREY : LIGHT_GREY;
	if (chart->style == CHART_SHARES)
		return level_colour(series->level);

	uint32_t twin = chart->style == CHART_MEANS ? twin_colour(chart, series, steps) : 0;

	return twin ?: name_colour(palette, chart->plural, series->name);
}

static void colour_charts(struct palette *palette, struct document *document, bool of_detail)
{
	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(chart, &section->charts) {
			if (chart->is_detail != of_detail)
				continue;
			VECTOR_EACH(series, &chart->series)
				series->colour =
					series_colour(palette, chart, series, section->axis.count);
		}
	}
}

static void colour_blames(struct palette *palette, struct blames *blames)
{
	VECTOR_EACH(blame, blames)
		blame->colour = blame->kind == SERIES_NAMED
					? name_colour(palette, TASKS, blame->task ?: blame->text)
					: GREY;
}

void blames_colour(struct blames *blames)
{
	SCOPED(free) struct palette palette = { 0 };

	/* The first hue stands for the base of a comparison. */
	name_colour(&palette, TASKS, "");
	colour_blames(&palette, blames);
}

/* What is seen first gets the hues that are easiest to tell apart. */
void document_colour(struct document *document)
{
	SCOPED(free) struct palette palette = { 0 };

	VECTOR_EACH(finding, &document->findings)
		colour_blames(&palette, &document_stall(document, finding->stretch.stall)->blames);
	VECTOR_EACH(thread, &document->misses.threads)
		colour_blames(&palette, &thread->blames);
	colour_charts(&palette, document, false);
	colour_charts(&palette, document, true);
}
