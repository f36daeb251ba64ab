#include "formats/output/page/page_data.h"

#include <inttypes.h>
#include <math.h>

#include "formats/output/writer.h"
#include "util/number.h"

#define EPOCH_UNIT (100000 * NS_PER_S)

int64_t page_epoch(const struct document *document)
{
	int64_t earliest = TIME_MAX;

	VECTOR_EACH(section, &document->sections)
		earliest = MIN(earliest, MAX(section->timeline.start, 0));
	return earliest / EPOCH_UNIT * EPOCH_UNIT;
}

static void put_amount(struct output *output, double amount)
{
	if (isnan(amount))
		output_text(output, "null");
	else if (amount < 1e18)
		output->at = number_put(output_reserve(output, NUMBER_ROOM), llround(amount));
	else
		output_printf(output, "%.0f", amount);
}

static void put_series(struct output *output, const struct series *series, size_t steps)
{
	static const char *const kinds[] = { "named", "other", "unknown" };

	output_text(output, "\n{\"name\":");
	json_put_text(output, series->name);
	output_printf(output,
		      ",\"kind\":\"%s\",\"colour\":\"#%06" PRIx32 "\",\"level\":%d,\"whole\":",
		      kinds[series->kind], series->colour, (int)(series->level * 1000));
	put_amount(output, series->whole);
	output_text(output, ",\"values\":[");
	for (size_t i = 0; i < steps; i++) {
		if (i)
			output_text(output, ",");
		put_amount(output, series->values[i]);
	}
	output_text(output, "]}");
}

static void put_chart(struct output *output, const struct chart *chart, size_t steps)
{
	static const char *const styles[] = { "stack", "shares", "peaks", "means" };
	static const char *const quantities[] = { "ns", "count", "bytes", "khz" };

	output_text(output, "\n{\"title\":");
	json_put_text(output, chart->title);
	output_text(output, ",\"part\":");
	json_put_text(output, chart->part);
	output_text(output, ",\"whyEmpty\":");
	json_put_text(output, chart->why_empty);
	output_printf(output, ",\"style\":\"%s\",\"quantity\":\"%s\",\"series\":[",
		      styles[chart->style], quantities[chart->quantity]);
	VECTOR_EACH(series, &chart->series) {
		if (series != chart->series.at)
			output_text(output, ",");
		put_series(output, series, steps);
	}
	output_text(output, "]}");
}

static void put_section(struct output *output, const struct section *section, int64_t epoch)
{
	const struct timeline *timeline = &section->timeline;

	output_text(output, "\n{\"name\":");
	json_put_text(output, section->name);
	output_printf(output,
		      ",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"first\":%" PRId64
		      ",\"step\":%" PRId64 ",\"lost\":[",
		      timeline->start - epoch, timeline->end - epoch, timeline->first - epoch,
		      timeline->step);
	for (size_t i = 0; i < timeline->count; i++)
		output_printf(output, "%s%" PRId64, i ? "," : "", timeline->lost[i]);
	output_text(output, "],\"charts\":[");
	VECTOR_EACH(chart, &section->charts) {
		if (chart != section->charts.at)
			output_text(output, ",");
		put_chart(output, chart, timeline->count);
	}
	output_text(output, "]}");
}

void page_data_write(const struct document *document, struct output *output)
{
	int64_t epoch = page_epoch(document);

	output_printf(output, "{\"epochSeconds\":%" PRId64 ",\"sections\":[",
		      (int64_t)(epoch / NS_PER_S));
	VECTOR_EACH(section, &document->sections) {
		if (section != document->sections.at)
			output_text(output, ",");
		put_section(output, section, epoch);
	}
	output_text(output, "]}");
}
