#include "formats/output/page/page_data.h"

#include <inttypes.h>
#include <math.h>

#include "formats/output/writer.h"
#include "util/number.h"
#include "util/text.h"

#define EPOCH_UNIT (100000 * NS_PER_S)
/* More charts than this at once would be a wall, so the rest are folded. */
#define OPEN_CHARTS_MAX 6

int64_t page_epoch(const struct document *document)
{
	int64_t earliest = TIME_MAX;

	VECTOR_EACH(section, &document->sections)
		earliest = MIN(earliest, MAX(section->axis.start, 0));
	return earliest / EPOCH_UNIT * EPOCH_UNIT;
}

static void put_amount(struct output *output, double amount)
{
	if (isnan(amount))
		output_text(output, "null");
	else if (amount >= 0 && amount < 1e18 && (amount >= 1000 || amount == floor(amount)))
		output->at = number_put(output_reserve(output, NUMBER_ROOM), llround(amount));
	else
		output_printf(output, "%.3f", amount);
}

static void put_amounts(struct output *output, const char *name, const double *amounts,
			size_t count)
{
	output_printf(output, ",\"%s\":[", name);
	for (size_t i = 0; i < count; i++) {
		if (i)
			output_text(output, ",");
		put_amount(output, amounts[i]);
	}
	output_text(output, "]");
}

static void put_periods(struct output *output, const struct period *periods, size_t count,
			int64_t epoch)
{
	output_text(output, "[");
	for (size_t i = 0; i < count; i++)
		output_printf(output, "%s[%" PRId64 ",%" PRId64 "]", i ? "," : "",
			      periods[i].start - epoch, periods[i].end - epoch);
	output_text(output, "]");
}

static void put_series(struct output *output, const struct series *series, size_t steps)
{
	static const char *const kinds[] = { "named", "other", "unknown" };

	output_text(output, "\n{\"name\":");
	json_put_text(output, series->name);
	output_printf(output, ",\"kind\":\"%s\",\"colour\":\"#%06" PRIx32 "\",\"level\":%d",
		      kinds[series->kind], series->colour, (int)(series->level * 1000));
	put_amounts(output, "values", series->values, steps);
	if (series->weights)
		put_amounts(output, "weights", series->weights, steps);
	output_text(output, "}");
}

/* Charts that a finding leads to come first, then those that are no detail, then none. */
static unsigned int interest_in(const struct document *document, const struct section *section,
				const struct chart *chart)
{
	if (chart->why_empty)
		return 0;
	VECTOR_EACH(finding, &document->findings) {
		if (&document->sections.at[finding->stretch.section] == section &&
		    &section->charts.at[finding->stretch.chart] == chart)
			return 2;
	}
	return !chart->is_detail;
}

/* The parts of a chart fold together, so only its first part counts. */
static bool is_first_part(const struct section *section, const struct chart *chart)
{
	return chart == section->charts.at || !text_equal(chart[-1].title, chart->title);
}

static bool is_open(const struct document *document, const struct section *own,
		    const struct chart *asked)
{
	unsigned int interest = interest_in(document, own, asked);
	size_t ahead = 0, of_interest = 0, drawn = 0;
	bool passed = false;

	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(chart, &section->charts) {
			passed |= chart == asked;
			if (!is_first_part(section, chart) || chart->why_empty)
				continue;

			unsigned int other = interest_in(document, section, chart);

			ahead += other > interest || (other == interest && !passed);
			of_interest += other > 0;
			drawn++;
		}
	}
	/* With so few charts that all fit, even the details are shown. */
	return ahead < OPEN_CHARTS_MAX && (interest || drawn <= OPEN_CHARTS_MAX || !of_interest);
}

static void put_chart(struct output *output, const struct chart *chart, size_t steps, bool open)
{
	static const char *const styles[] = { "stack", "shares", "peaks", "means" };
	static const char *const quantities[] = { "ns", "count", "bytes", "khz", "uj", "number" };

	output_text(output, "\n{\"title\":");
	json_put_text(output, chart->title);
	output_text(output, ",\"part\":");
	json_put_text(output, chart->part);
	output_text(output, ",\"plural\":");
	json_put_text(output, chart->plural);
	output_printf(output, ",\"isOpen\":%s", open ? "true" : "false");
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

static void put_section(struct output *output, const struct document *document,
			const struct section *section, int64_t epoch)
{
	const struct time_axis *axis = &section->axis;

	output_text(output, "\n{\"name\":");
	json_put_text(output, section->name);
	output_printf(output,
		      ",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"first\":%" PRId64
		      ",\"step\":%" PRId64 ",\"lost\":[",
		      axis->start - epoch, axis->end - epoch, axis->first - epoch, axis->step);
	for (size_t i = 0; i < axis->count; i++)
		output_printf(output, "%s%" PRId64, i ? "," : "", axis->lost[i]);
	output_text(output, "],\"marks\":{\"name\":");
	json_put_text(output, section->marks_name);
	output_text(output, ",\"spans\":");
	put_periods(output, section->marks.at, section->marks.count, epoch);
	output_text(output, "},\"charts\":[");
	VECTOR_EACH(chart, &section->charts) {
		if (chart != section->charts.at)
			output_text(output, ",");
		put_chart(output, chart, axis->count, is_open(document, section, chart));
	}
	output_text(output, "]}");
}

static void put_thread(struct output *output, const struct chain_thread *thread, int64_t epoch)
{
	output_text(output, "\n{\"name\":");
	json_put_text(output, thread->name);
	output_text(output, ",\"onPath\":");
	put_periods(output, thread->on_path.at, thread->on_path.count, epoch);
	output_text(output, ",\"stays\":[");
	VECTOR_EACH(stay, &thread->stays)
		output_printf(output, "%s[%" PRId64 ",%" PRId64 ",%u]",
			      stay == thread->stays.at ? "" : ",", stay->period.start - epoch,
			      stay->period.end - epoch, (unsigned int)stay->state);
	output_text(output, "]}");
}

static void put_stall(struct output *output, const struct explained_stall *stall, int64_t epoch)
{
	output_text(output, "\n{\"sentence\":");
	json_put_text(output, stall->sentence);
	output_text(output, ",\"cause\":");
	json_put_text(output, stall->cause);
	output_text(output, ",\"figures\":[");
	VECTOR_EACH(figure, &stall->figures) {
		output_printf(output, "%s[%zu,%zu,%zu,", figure == stall->figures.at ? "" : ",",
			      figure->section, figure->chart, figure->series);
		put_amount(output, figure->value);
		output_text(output, "]");
	}
	output_text(output, "]");
	output_text(output, ",\"threads\":[");
	VECTOR_EACH(thread, &stall->threads) {
		if (thread != stall->threads.at)
			output_text(output, ",");
		put_thread(output, thread, epoch);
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
		put_section(output, document, section, epoch);
	}
	output_text(output, "],\n\"states\":[");
	for (size_t i = 0; i < THREAD_STATES; i++)
		output_printf(output, "%s{\"name\":\"%s\",\"colour\":\"#%06" PRIx32 "\"}",
			      i ? "," : "", state_looks[i].name, state_looks[i].colour);
	output_text(output, "],\"stalls\":[");
	VECTOR_EACH(stall, &document->stalls) {
		if (stall != document->stalls.at)
			output_text(output, ",");
		put_stall(output, stall, epoch);
	}
	output_text(output, "]}");
}
