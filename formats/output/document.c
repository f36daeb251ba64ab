#include "formats/output/document.h"

static void chart_release(struct chart *chart)
{
	VECTOR_EACH(series, &chart->series) {
		free(series->name);
		free(series->values);
	}
	free(chart->series.at);
	free(chart->title);
	free(chart->part);
}

static void section_release(struct section *section)
{
	VECTOR_EACH(chart, &section->charts)
		chart_release(chart);
	VECTOR_EACH(listing, &section->listings) {
		free(listing->title);
		grid_destroy(listing->grid);
	}
	free(section->charts.at);
	free(section->listings.at);
	free(section->timeline.lost);
	free(section->name);
	free(section->title);
	notes_clear(&section->notes);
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
	VECTOR_EACH(highlight, &document->highlights) {
		free(highlight->label);
		free(highlight->detail);
	}
	facts_release(document->facts.at, document->facts.count);
	facts_release(document->absent.at, document->absent.count);
	notes_clear(&document->warnings);
	free(document->sections.at);
	free(document->highlights.at);
	free(document->title);
	free(document->health);
	free(document);
}

int64_t timeline_length(const struct timeline *timeline, size_t index)
{
	int64_t start = timeline->first + (int64_t)index * timeline->step;

	return MIN(timeline->step, timeline->end - start) - MAX(timeline->start - start, 0);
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
