#include "analyzer/report/series_selection.h"

#include <inttypes.h>

#include "util/text.h"

#define OWN_CHARTS_MAX 8
#define KHZ_PER_MHZ 1000
#define FIRST_BAND (50 * KHZ_PER_MHZ)

struct candidate {
	struct cell keys[CHART_KEYS_MAX];
	double size, last_value;
	uint64_t cpus; /* a bit for each that has it; those past the 64th share the bits */
	size_t series;
};

struct ranking {
	struct candidate **at;
	size_t count, capacity;
};

void series_selection_init(struct series_selection *selection, const struct chart_layout *layout)
{
	*selection = (struct series_selection){ layout };
	map_init(&selection->candidates, CHART_KEYS_MAX, sizeof(struct candidate));
}

void series_selection_deinit(struct series_selection *selection)
{
	VECTOR_EACH(series, &selection->series)
		free(series->name);
	free(selection->series.at);
	free(selection->note);
	map_deinit(&selection->candidates);
}

static struct candidate *candidate_for(struct series_selection *selection,
				       const struct chart_row *row)
{
	const struct cell *keys = row->keys;
	key_value words[CHART_KEYS_MAX];

	for (size_t i = 0; i < CHART_KEYS_MAX; i++)
		words[i] = keys[i].is_number ? (key_value)keys[i].number : key_text(keys[i].text);

	struct candidate *candidate = map_insert(&selection->candidates, words, CHART_KEYS_MAX);

	memcpy(candidate->keys, keys, sizeof(candidate->keys));
	return candidate;
}

void series_selection_count(struct series_selection *selection, const struct chart_row *row)
{
	struct candidate *candidate = candidate_for(selection, row);

	candidate->cpus |= UINT64_C(1) << row->cpu % 64;
	/* Means stay in the order of their keys. With no scale in common, the liveliest lead. */
	if (selection->layout->per_series)
		candidate->size += row->value != candidate->last_value;
	else if (selection->layout->style == CHART_PEAKS)
		candidate->size = MAX(candidate->size, row->value);
	else if (selection->layout->style == CHART_STACK)
		candidate->size += row->value;
	candidate->last_value = row->value;
}

size_t series_selection_find(struct series_selection *selection, const struct chart_row *row)
{
	return candidate_for(selection, row)->series;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = *(struct candidate *const *)left;
	const struct candidate *b = *(struct candidate *const *)right;
	int order = ORDER(b->size, a->size);

	for (size_t i = 0; i < CHART_KEYS_MAX && !order; i++)
		order = cell_compare(&a->keys[i], &b->keys[i], COLUMN_TEXT);
	return order;
}

/*
 * Puts the first LIMIT in order, ahead of the others. With many names that is much quicker than a
 * sort, since most of them are compared only once.
 */
static void rank_first(struct ranking *ranking, size_t limit)
{
	for (size_t i = 1; i < ranking->count; i++) {
		size_t place = MIN(i, limit);
		struct candidate *candidate = ranking->at[i];

		ranking->at[i] = ranking->at[place];
		for (; place && compare_candidates(&candidate, &ranking->at[place - 1]) < 0;
		     place--)
			ranking->at[place] = ranking->at[place - 1];
		ranking->at[place] = candidate;
	}
}

static void add_series(struct series_selection *selection, enum series_kind kind, char *name)
{
	*VECTOR_PUSH(&selection->series) = (struct series){ .name = name, .kind = kind };
}

/* Places the series so far from 0 to 1. A single one gets the level ALONE. */
static void spread_levels(struct series_selection *selection, double alone)
{
	size_t count = selection->series.count;

	for (size_t i = 0; i < count; i++)
		selection->series.at[i].level = count > 1 ? (double)i / (count - 1) : alone;
}

char *series_name(const struct chart_layout *layout, const struct cell *keys)
{
	struct text name = { 0 };

	for (size_t i = 0; i < CHART_KEYS_MAX && layout->keys[i]; i++) {
		const struct cell *key = &keys[i];

		if (cell_is_empty(key))
			continue;
		text_printf(&name, "%s%s", name.count ? " " : "",
			    text_equal(layout->keys[i], "cpu")			     ? "CPU "
			    : text_equal(layout->keys[i], "owner") && key->is_number ? "subvolume "
										     : "");
		if (key->is_number)
			text_printf(&name, "%" PRId64, key->number);
		else
			text_printf(&name, "%s", key->text);
	}
	return name.at ?: xstrdup("(unknown)");
}

static void keep_largest(struct series_selection *selection, const struct ranking *ranking,
			 size_t limit)
{
	const struct chart_layout *layout = selection->layout;

	for (size_t i = 0; i < ranking->count; i++) {
		ranking->at[i]->series = MIN(i, limit);
		if (i < limit)
			add_series(selection, SERIES_NAMED,
				   series_name(layout, ranking->at[i]->keys));
	}
	spread_levels(selection, 0);
	if (ranking->count <= limit)
		return;
	add_series(selection, SERIES_OTHER, xasprintf("other (%zu)", ranking->count - limit));
	selection->note =
		xasprintf("the %s %zu of %zu %s are shown%s",
			  layout->per_series ? "liveliest"
			  : layout->style == CHART_STACK || layout->style == CHART_PEAKS ? "largest"
											 : "first",
			  limit, ranking->count, layout->plural,
			  layout->per_series ? "" : ", and the rest are folded into \"other\"");
}

/* "1416", "307.2" */
static struct short_text mhz_text(int64_t khz)
{
	struct short_text text = { 0 };
	char *end = number_put_fixed(text.at, khz, 3, '.');

	while (end[-1] == '0')
		*--end = '\0';
	if (end[-1] == '.')
		end[-1] = '\0';
	return text;
}

static int64_t band_of(const struct ranking *ranking, size_t index, int64_t width)
{
	return ranking->at[index]->keys[0].number / width * width;
}

static bool starts_band(const struct ranking *ranking, size_t index, int64_t width)
{
	return !index || band_of(ranking, index, width) != band_of(ranking, index - 1, width);
}

/* Each CPU has a chart of its own, so what counts is the most bands that one of them has. */
static size_t most_bands_of_a_cpu(const struct ranking *ranking, int64_t width)
{
	size_t counts[64] = { 0 }, most = 0;
	uint64_t counted = 0;

	for (size_t i = 0; i < ranking->count; i++) {
		if (starts_band(ranking, i, width))
			counted = 0;
		for (uint64_t cpus = ranking->at[i]->cpus & ~counted; cpus; cpus &= cpus - 1) {
			size_t count = ++counts[__builtin_ctzll(cpus)];

			most = MAX(most, count);
		}
		counted |= ranking->at[i]->cpus;
	}
	return most;
}

/* Some drivers report a measured frequency, new each time. Neighbours then share a series. */
static void band_levels(struct series_selection *selection, const struct ranking *ranking,
			size_t limit)
{
	int64_t width = 1;

	while (most_bands_of_a_cpu(ranking, width) > limit)
		width = MAX(2 * width, FIRST_BAND);
	for (size_t i = 0; i < ranking->count; i++) {
		int64_t low = band_of(ranking, i, width);

		if (starts_band(ranking, i, width))
			add_series(selection, SERIES_NAMED,
				   width == 1 ? xasprintf("%s MHz", mhz_text(low).at)
					      : xasprintf("%s–%s MHz", mhz_text(low).at,
							  mhz_text(low + width).at));
		ranking->at[i]->series = selection->series.count - 1;
	}
	spread_levels(selection, 0.5);
	if (width > 1)
		selection->note =
			xasprintf("%zu %s are folded into bands of %s MHz", ranking->count,
				  selection->layout->plural, mhz_text(width).at);
}

void series_selection_settle(struct series_selection *selection,
			     const struct document_limits *limits)
{
	bool shares = selection->layout->style == CHART_SHARES;
	SCOPED(free) struct ranking ranking = { 0 };
	struct candidate *unknown_level = NULL;

	MAP_EACH(struct candidate, candidate, &selection->candidates) {
		if (shares && cell_is_empty(&candidate->keys[0]))
			unknown_level = candidate;
		else
			*VECTOR_PUSH(&ranking) = candidate;
	}
	if (shares && text_equal(selection->layout->keys[0], "freq_khz")) {
		VECTOR_SORT(&ranking, compare_candidates);
		band_levels(selection, &ranking, limits->levels);
	} else {
		size_t limit = shares			       ? limits->levels
			       : selection->layout->per_series ? MIN(limits->series, OWN_CHARTS_MAX)
							       : limits->series;

		rank_first(&ranking, limit);
		keep_largest(selection, &ranking, limit);
	}
	if (unknown_level)
		unknown_level->series = selection->series.count;
	add_series(selection, SERIES_UNKNOWN, xstrdup(shares ? "unknown" : "unknown CPU time"));
}
