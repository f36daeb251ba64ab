#include "analyzer/report/history_page.h"

#include "analyzer/gate/history.h"
#include "analyzer/report/gate_page.h"
#include "formats/output/page/html.h"
#include "formats/output/page/trend.h"

/* A browser slows down with many more dots. The later series are then only put in words. */
#define DOTS_MAX 100000
#define VALUE_TICKS 4

struct page {
	const struct history *history;
	struct output *output;
	size_t dots;
};

/* Round values, 1, 2 or 5 times a power of ten apart, that enclose all of the series'. */
static int64_t fit_axis(const struct history *history, const struct history_series *series,
			struct trend *trend)
{
	int64_t low = INT64_MAX, high = INT64_MIN, step = 1;

	for (size_t i = 0; i < history->run_count; i++) {
		if (series->values[i] != NO_VALUE) {
			low = MIN(low, series->values[i]);
			high = MAX(high, series->values[i]);
		}
	}
	/* The axis spans at least a fifth of the values' size, so that mere noise looks small. */
	int64_t padding = MAX(llabs(low + high) / 2 / 5 - (high - low), 0) / 2;

	low -= padding;
	high += padding;
	for (unsigned int round = 0; step * VALUE_TICKS < high - low; round++)
		step = round % 3 == 1 ? step / 2 * 5 : step * 2;
	trend->low = floor_divide(low, step) * step;
	trend->high = -floor_divide(-high, step) * step;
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

static void put_picture(const struct page *page, const struct history_series *series,
			const struct rows *changes, const char *title)
{
	const struct history *history = page->history;
	struct trend trend = { page->output, history->builds.count };
	int64_t step = fit_axis(history, series, &trend);

	trend_begin(&trend, title);
	for (int64_t value = trend.low; value <= trend.high; value += step)
		trend_value_tick(&trend, value, quantity_text(value, series->metric->dimension).at);
	trend_step_ticks(&trend, history->names);
	VECTOR_EACH(row, changes)
		trend_mark(&trend, (*row)->change.first, (*row)->change.last,
			   history->names[(*row)->change.first], verdict_is_bad((*row)->verdict));
	if (history->since != NO_BUILD)
		trend_divider(&trend, history->since, "--since");
	put_levels(changes, &trend);
	put_dots(page, series, &trend);
	trend_end(&trend);
}

static int in_time_order(const void *a, const void *b)
{
	return ORDER((*(const struct history_row *const *)a)->change.first,
		     (*(const struct history_row *const *)b)->change.first);
}

static void put_series(struct page *page, const struct history_series *series, struct rows *rows)
{
	SCOPED(free) char *title = subject_title(series->metric, series->subject);
	struct output *output = page->output;

	VECTOR_SORT(rows, in_time_order);
	output_text(output, "<section>");
	html_element(output, "h2", title);
	VECTOR_EACH(row, rows) {
		SCOPED(free) char *sentence = history_row_sentence(page->history, *row);

		output_text(output, "<p class=\"comparison\">");
		html_element(output,
			     verdict_is_bad((*row)->verdict) ? "span class=\"verdict bad\""
							     : "span class=\"verdict\"",
			     verdict_name((*row)->verdict));
		output_text(output, " ");
		xml_put_text(output, sentence + strlen(title) + 1);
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
	struct page page = { history, showing->output };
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
