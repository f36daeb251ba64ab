#include "analyzer/report/history_page.h"

#include "analyzer/gate/history.h"
#include "analyzer/report/gate_page.h"
#include "analyzer/report/short_names.h"
#include "formats/output/page/html.h"
#include "formats/output/page/trend.h"

/* A browser slows down with many more dots. The later series are then only put in words. */
#define DOTS_MAX 100000
#define VALUE_TICKS 4
/* Each label of a change takes a line of its own. The sentences name all changes. */
#define CHANGES_LABELLED 6

struct page {
	const struct history *history;
	struct output *output;
	const struct showing *showing;
	const struct short_names *names; /* of the builds */
	size_t dots;
};

/* Round values, 1, 2 or 5 times a power of ten apart, that enclose all of the series'. */
static int64_t fit_axis(const struct history *history, const struct history_series *series,
			struct trend *trend)
{
	struct value_range range = NO_RANGE;
	int64_t step = 1;

	value_range_add(&range, series->values, history->run_count);
	range = value_range_padded(range);
	for (unsigned int round = 0; step * VALUE_TICKS < range.high - range.low; round++)
		step = round % 3 == 1 ? step / 2 * 5 : step * 2;
	trend->low = floor_divide(range.low, step) * step;
	trend->high = -floor_divide(-range.high, step) * step;
	return step;
}

static void put_dots(const struct page *page, const struct history_series *series,
		     const struct trend *trend)
{
	const int64_t *value = series->values;

	VECTOR_EACH(build, &page->history->builds) {
		for (size_t run = 0; run < build->count; run++, value++) {
			if (*value == NO_VALUE)
				continue;

			SCOPED(free)
			char *label =
				xasprintf("%s: %s", build->at[run].name,
					  quantity_text(*value, series->metric->dimension).at);

			trend_dot(trend, build - page->history->builds.at, *value, label);
		}
	}
}

struct rows {
	const struct history_row **at;
	size_t count, capacity;
};

/* A level between two changes is drawn once, as the first one's `after`. */
static void put_levels(const struct rows *rows, const struct trend *trend)
{
	size_t drawn = 0;

	VECTOR_EACH(row, rows) {
		const struct level_change *change = &(*row)->change;
		size_t to = change->to;

		if (row + 1 < rows->at + rows->count)
			to = MAX(MIN(to, row[1]->change.first - 1), change->last);
		if (MAX(change->from, drawn) < change->first)
			trend_line(trend, MAX(change->from, drawn), change->before,
				   change->first - 1, change->before);
		if (change_is_drift(change))
			trend_line(trend, change->first - 1, change->before, change->last,
				   change->after);
		trend_line(trend, change->last, change->after, to, change->after);
		drawn = to + 1;
	}
}

static const char *class_of(const struct history_row *row)
{
	return verdict_is_bad(row->verdict) ? "second" : "first";
}

static void put_picture(const struct page *page, const struct history_series *series,
			const struct rows *changes, const char *title)
{
	const struct history *history = page->history;
	struct trend trend = { page->output, history->builds.count };
	int64_t step = fit_axis(history, series, &trend);

	trend_begin(&trend);
	if (history->since != NO_BUILD)
		trend_note(&trend, history->since + 1, "--since", "since");
	for (size_t i = 0; i < MIN(changes->count, CHANGES_LABELLED); i++)
		trend_note(&trend, changes->at[i]->change.first,
			   page->names->at[changes->at[i]->change.first], class_of(changes->at[i]));
	trend_begin_plot(&trend, title);
	for (int64_t value = trend.low; value <= trend.high; value += step)
		trend_value_tick(&trend, value, quantity_text(value, series->metric->dimension).at);
	VECTOR_EACH(row, changes)
		trend_mark(&trend, (*row)->change.first, (*row)->change.last, class_of(*row));
	if (history->since != NO_BUILD)
		trend_divider(&trend, history->since + 1);
	put_levels(changes, &trend);
	put_dots(page, series, &trend);
	trend_end(&trend, page->names->at);
}

static int in_time_order(const void *a, const void *b)
{
	return ORDER((*(const struct history_row *const *)a)->change.first,
		     (*(const struct history_row *const *)b)->change.first);
}

static void put_series(struct page *page, const struct history_series *series, struct rows *rows)
{
	SCOPED(free) char *title = subject_title(series->metric, series->subject);
	SCOPED(free) char *meaning = metric_meaning(series->metric);
	struct output *output = page->output;

	VECTOR_SORT(rows, in_time_order);
	output_text(output, "<section>");
	html_element(output, "h2", title);
	html_element(output, "p class=\"note\"", meaning);
	VECTOR_EACH(row, rows) {
		SCOPED(free) char *sentence = history_row_sentence(page->history, *row);
		SCOPED(free)
		char *energy = energy_text(page->showing, *row - page->history->rows.at);

		output_text(output, "<p class=\"comparison\">");
		html_element(output,
			     verdict_is_bad((*row)->verdict) ? "span class=\"verdict bad\""
							     : "span class=\"verdict\"",
			     verdict_name((*row)->verdict));
		output_text(output, " ");
		xml_put_text(output, sentence + strlen(title) + 1);
		if (energy)
			html_element(output, "small", energy);
		if ((*row)->rule)
			html_element(output, "small", (*row)->rule);
		output_text(output, "</p>\n");
	}
	if (!history_row_has_change(rows->at[0]))
		rows->count = 0;
	page->dots += page->history->run_count;
	if (page->dots <= DOTS_MAX)
		put_picture(page, series, rows, title);
	output_text(output, "</section>\n");
}

void show_history_page(const struct showing *showing)
{
	const struct history *history = showing->history;
	SCOPED(free)
	struct rows *by_series = xcalloc(history->series.count + 1, sizeof(struct rows));
	size_t count = showing->unchanged ? history->rows.count : history->changed;
	SCOPED(short_names)
	struct short_names names = short_names_of(history->names, history->builds.count);
	struct page page = { history, showing->output, showing, &names };
	SCOPED(document) struct document *document = NEW(struct document);

	gate_page_begin(showing);
	if (count)
		html_element(
			page.output, "p class=\"note\"",
			"Builds run from left to right, and each dot is a run. The solid line is the "
			"level that was found, and the shaded builds are those at which it changed.");
	for (size_t i = 0; i < count; i++)
		*VECTOR_PUSH(&by_series[history->rows.at[i].series - history->series.at]) =
			&history->rows.at[i];
	/* Each series comes at the place of its worst row. */
	for (size_t i = 0; i < count; i++) {
		const struct history_series *series = history->rows.at[i].series;
		struct rows *rows = &by_series[series - history->series.at];

		if (rows->at)
			put_series(&page, series, rows);
		free(TAKE(rows->at));
	}
	if (page.dots > DOTS_MAX)
		html_element(page.output, "p class=\"note\"",
			     "The last metrics have no picture, to keep this page small.");
	if (count < history->rows.count)
		output_printf(page.output,
			      "<p class=\"note\">%zu more %s; --unchanged draws them too.</p>\n",
			      history->rows.count - count,
			      history->is_untested ? "could not be tested"
						   : "have no change that the test could find");
	glossary_add(document, showing);
	html_glossary(page.output, document);
	html_end(page.output);
}
