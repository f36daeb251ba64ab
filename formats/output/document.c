#include "formats/output/document.h"

#include <math.h>
#include <stdio.h>

void chart_drop_series(struct chart *chart)
{
	VECTOR_EACH(series, &chart->series) {
		free(series->name);
		free(series->values);
		free(series->weights);
	}
	chart->series.count = 0;
}

void chart_release(struct chart *chart)
{
	chart_drop_series(chart);
	free(chart->series.at);
	free(chart->title);
	free(chart->part);
}

void listing_release(struct listing *listing)
{
	VECTOR_EACH(stretch, &listing->stretches)
		free(stretch->caption);
	VECTOR_EACH(heading, &listing->headings)
		free(heading->text);
	free(listing->stretches.at);
	free(listing->headings.at);
	free(listing->title);
	if (listing->grid)
		grid_destroy(listing->grid);
}

static void section_release(struct section *section)
{
	VECTOR_EACH(chart, &section->charts)
		chart_release(chart);
	VECTOR_EACH(listing, &section->listings)
		listing_release(listing);
	free(section->charts.at);
	free(section->marks.at);
	free(section->listings.at);
	free(section->axis.lost);
	free(section->name);
	free(section->title);
	notes_clear(&section->notes);
}

void highlight_release(struct highlight *highlight)
{
	free(highlight->label);
	free(highlight->detail);
}

static void blames_release(struct blames *blames)
{
	VECTOR_EACH(blame, blames) {
		free(blame->text);
		free(blame->task);
	}
}

static void finding_release(struct finding *finding)
{
	VECTOR_EACH(step, &finding->steps) {
		free(step->name);
		free(step->cause);
	}
	highlight_release(&finding->stretch);
	free(finding->steps.at);
	free(finding->command);
}

static void misses_release(struct missed_deadlines *misses)
{
	VECTOR_EACH(thread, &misses->threads) {
		free(thread->sentence);
		blames_release(&thread->blames);
	}
	listing_release(&misses->listing);
	free(misses->threads.at);
	free(misses->note);
}

static void stall_release(struct explained_stall *stall)
{
	VECTOR_EACH(thread, &stall->threads) {
		free(thread->name);
		free(thread->stays.at);
		free(thread->on_path.at);
	}
	blames_release(&stall->blames);
	free(stall->figures.at);
	free(stall->cause);
	free(stall->threads.at);
	free(stall->sentence);
}

static void facts_release(struct fact *facts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(facts[i].label);
		free(facts[i].text);
	}
	free(facts);
}

void document_destroy(struct document *document)
{
	VECTOR_EACH(section, &document->sections)
		section_release(section);
	VECTOR_EACH(highlight, &document->highlights)
		highlight_release(highlight);
	VECTOR_EACH(stall, &document->stalls)
		stall_release(stall);
	VECTOR_EACH(finding, &document->findings)
		finding_release(finding);
	misses_release(&document->misses);
	free(document->findings.at);
	free(document->stalls.at);
	facts_release(document->facts.at, document->facts.count);
	facts_release(document->absent.at, document->absent.count);
	facts_release(document->conclusions.at, document->conclusions.count);
	facts_release(document->why.at, document->why.count);
	facts_release(document->glossary.at, document->glossary.count);
	VECTOR_EACH(table, &document->tables) {
		VECTOR_EACH(cell, &table->cells)
			free(cell->text);
		free(table->cells.at);
	}
	free(document->tables.at);
	notes_clear(&document->warnings);
	free(document->sections.at);
	free(document->highlights.at);
	free(document->title);
	free(document->health);
	free(document);
}

/* About four digits, in the largest of UNITS that fits. Each is FACTOR times the one before. */
static struct short_text scaled_text(int64_t amount, double factor, const char *const *units)
{
	struct short_text text = { 0 };
	double scaled = (double)amount;

	for (; units[1] && scaled >= factor; units++)
		scaled /= factor;
	snprintf(text.at, sizeof(text.at), scaled < 1000 ? "%.4g %s" : "%.0f %s", scaled, *units);
	return text;
}

struct short_text amount_text(int64_t amount, enum quantity quantity)
{
	struct short_text text = { 0 };

	if (quantity == QUANTITY_NS)
		return duration_text(amount);
	if (quantity == QUANTITY_KHZ)
		snprintf(text.at, sizeof(text.at), "%.0f MHz", amount / 1000.0);
	else if (quantity == QUANTITY_MICROJOULES)
		text = scaled_text(amount, 1000, (const char *const[]){ "uJ", "mJ", "J", NULL });
	else if (quantity == QUANTITY_BYTES)
		text = scaled_text(amount, 1024,
				   (const char *const[]){ "B", "KiB", "MiB", "GiB", NULL });
	else
		snprintf(text.at, sizeof(text.at), "%s%.26s", amount < 0 ? "-" : "",
			 count_text(amount < 0 ? -(uint64_t)amount : (uint64_t)amount).at);
	return text;
}

char *blame_note(const struct blame *blame)
{
	if (!blame->misses_led)
		return xstrdup("");
	return xasprintf(", the main cause of %s miss%s", count_text(blame->misses_led).at,
			 blame->misses_led == 1 ? "" : "es");
}

bool series_value_is_alone(const struct series *series, size_t step, size_t steps)
{
	return !isnan(series->values[step]) && (!step || isnan(series->values[step - 1])) &&
	       (step + 1 == steps || isnan(series->values[step + 1]));
}

int64_t time_axis_length(const struct time_axis *axis, size_t index)
{
	int64_t start = axis->first + (int64_t)index * axis->step;

	return MIN(axis->step, axis->end - start) - MAX(axis->start - start, 0);
}

struct short_text count_text(uint64_t count)
{
	struct short_text text = { 0 };
	char digits[NUMBER_ROOM], *to = text.at;
	size_t length = number_put(digits, count) - digits;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return text;
}
