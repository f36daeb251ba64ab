#include "analyzer/report/stall_figures.h"

#include "analyzer/report/series_selection.h"
#include "analyzer/tally/keys.h"
#include "analyzer/tally/tally.h"

/* A mean is shown only if it is known for at least this share of the stall. */
#define KNOWN_SHARE_MIN 0.95

enum {
	SERIES_KEY,
	VALUE_KEY
};

/* The index of the series that holds KEY, or the number of series if none does. */
static size_t series_of(const struct chart *chart, const struct chart_layout *layout,
			struct cell key)
{
	SCOPED(free) char *name = series_name(layout, (struct cell[CHART_KEYS_MAX]){ key });

	/* The one for all the rest comes after those with names. */
	VECTOR_EACH(series, &chart->series) {
		if (series->kind == SERIES_OTHER || text_equal(series->name, name))
			return series - chart->series.at;
	}
	return chart->series.count;
}

static void add_figure(struct explained_stall *stall, const struct drawn_chart *drawn,
		       size_t series, double value)
{
	*VECTOR_PUSH(&stall->figures) =
		(struct stall_figure){ drawn->section, drawn->chart, series, value };
}

static struct error *add_means(struct document *document, const struct stalls *stalls,
			       const struct drawn_chart *drawn, const struct chart *chart)
{
	const struct query *query = drawn->stays->query;
	size_t count = chart->series.count;
	SCOPED(stretch_reader) struct stretch_reader list = { 0 };
	SCOPED(free)
	struct mean {
		double sum, time;
	} *means = xcalloc(stalls->count * (count + 1), sizeof(*means));

	for (stretch_reader_init(&list, &drawn->stays->list, query); list.has_entry;
	     stretch_reader_next(&list)) {
		const struct worst_entry *stay = &list.entry;

		VECTOR_EACH(stall, stalls) {
			int64_t time = MIN(stall->end, stay->start + (int64_t)stay->size.low) -
				       MAX(stall->start, stay->start);

			if (time <= 0 || stay->keys[VALUE_KEY] == KEY_UNKNOWN)
				continue;

			struct cell key =
				key_cell(shown_key(query, SERIES_KEY), stay->keys[SERIES_KEY]);
			struct mean *mean = &means[(stall - stalls->at) * (count + 1) +
						   series_of(chart, drawn->layout, key)];

			mean->sum += (double)stay->keys[VALUE_KEY] * (double)time;
			mean->time += (double)time;
		}
	}
	for (size_t stall = 0; stall < stalls->count; stall++) {
		for (size_t series = 0; series < count; series++) {
			const struct mean *mean = &means[stall * (count + 1) + series];

			if (mean->time &&
			    mean->time >= KNOWN_SHARE_MIN * (double)(stalls->at[stall].end -
								     stalls->at[stall].start))
				add_figure(&document->stalls.at[stall], drawn, series,
					   mean->sum / mean->time);
		}
	}
	return spill_reader_error(list.bytes);
}

struct error *stall_figures_add(struct document *document, const struct stalls *stalls,
				const struct drawn_chart *drawn)
{
	const struct chart *chart = &document->sections.at[drawn->section].charts.at[drawn->chart];
	enum figure_in_stall kind = drawn->layout->in_stall;

	if (kind == IN_STALL_MEAN)
		return drawn->stays ? add_means(document, stalls, drawn, chart) : NULL;
	VECTOR_EACH(stall, stalls) {
		size_t series = series_of(chart, drawn->layout, cell_text(stall->comm));

		if (stall->table == drawn->table && series < chart->series.count &&
		    (kind != IN_STALL_MISS || stall->deadline))
			add_figure(&document->stalls.at[stall - stalls->at], drawn, series,
				   kind == IN_STALL_MISS ? stall_missed_deadline(stall)
							 : (double)stall_length(stall));
	}
	return NULL;
}
