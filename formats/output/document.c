#include "formats/output/document.h"

#include <stdio.h>

static void chart_release(struct chart *chart)
{
	VECTOR_EACH(series, &chart->series) {
		free(series->name);
		free(series->values);
		free(series->weights);
	}
	free(chart->series.at);
	free(chart->title);
	free(chart->part);
}

void listing_release(struct listing *listing)
{
	VECTOR_EACH(caption, &listing->captions)
		free(*caption);
	free(listing->captions.at);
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

static void highlight_release(struct highlight *highlight)
{
	free(highlight->label);
	free(highlight->detail);
}

static void stall_release(struct explained_stall *stall)
{
	VECTOR_EACH(blame, &stall->blames) {
		free(blame->text);
		free(blame->task);
	}
	VECTOR_EACH(thread, &stall->threads) {
		free(thread->name);
		free(thread->stays.at);
		free(thread->on_path.at);
	}
	highlight_release(&stall->stretch);
	free(stall->blames.at);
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
	free(document->stalls.at);
	facts_release(document->facts.at, document->facts.count);
	facts_release(document->absent.at, document->absent.count);
	facts_release(document->conclusions.at, document->conclusions.count);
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

static bool is_same_stretch(const struct highlight *a, const struct highlight *b)
{
	return a->is_stretch && b->is_stretch && a->start == b->start && a->amount == b->amount;
}

bool highlight_is_repeat(const struct document *document, const struct highlight *highlight)
{
	VECTOR_EACH(stall, &document->stalls) {
		if (stall->is_finding && is_same_stretch(&stall->stretch, highlight))
			return true;
	}
	VECTOR_EACH(later, &document->highlights) {
		if (later > highlight && is_same_stretch(later, highlight))
			return true;
	}
	return false;
}

struct short_text amount_text(int64_t amount, enum quantity quantity)
{
	struct short_text text = { 0 };

	if (quantity == QUANTITY_NS)
		return duration_text(amount);
	if (quantity == QUANTITY_KHZ)
		snprintf(text.at, sizeof(text.at), "%.0f MHz", amount / 1000.0);
	else if (quantity == QUANTITY_MICROJOULES)
		snprintf(text.at, sizeof(text.at), amount < 1000000 ? "%.3f mJ" : "%.3f J",
			 amount / (amount < 1000000 ? 1e3 : 1e6));
	else
		snprintf(text.at, sizeof(text.at), "%s%.26s%s", amount < 0 ? "-" : "",
			 count_text(amount < 0 ? -(uint64_t)amount : (uint64_t)amount).at,
			 quantity == QUANTITY_BYTES ? " B" : "");
	return text;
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
