#include "analyzer/report/gate_page.h"

#include "analyzer/gate/history.h"
#include "formats/output/page/blame_bar.h"
#include "formats/output/page/html.h"

#define LEAST_SPAN_DIVISOR 5
/* A side with more runs than this, in several folders, is named "FIRST to LAST". */
#define RUNS_NAMED_MAX 2

static const char *const why_tags[] = {
	[WHY_HEADING] = "h3", [WHY_SENTENCE] = "p", [WHY_NOTE] = "p class=\"note\""
};

/* Writes the parts from FIRST on as a bar and its key, and gives the line after them. */
static const struct why_line *put_parts(struct output *output, const struct why_line *first,
					const struct why_line *end)
{
	const struct why_line *line = first;
	struct blames blames = { 0 };

	for (; line < end && line->kind == WHY_PART && blames.count < BLAMES_MAX; line++) {
		blames.at[blames.count++] = (struct blame){ line->text + line->part.words, NULL,
							    line->part.kind, line->part.along };
		blames.total += MAX(line->part.along, 0);
	}
	blames_colour(&blames);
	output_text(output, "<div class=\"parts\">");
	if (blames.total)
		blame_bar_write(output, &blames, NULL);
	output_text(output, "<table>");
	VECTOR_EACH(blame, &blames) {
		const struct why_part *part = &first[blame - blames.at].part;

		output_text(output, "<tr><td>");
		if (blame->amount > 0)
			blame_swatch_write(output, blame);
		output_text(output, "</td>");
		html_element(output, "td class=\"number\"", part->size.at);
		html_element(output, "td class=\"number\"", part->share.at);
		html_element(output, "td class=\"long\"", blame->text);
		output_text(output, "</tr>\n");
	}
	output_text(output, "</table></div>\n");
	return line;
}

static void put_why(struct output *output, const struct why *why)
{
	const struct why_line *line = why->at, *end = line + why->count;

	output_text(output, "<h2>Why</h2>\n<div class=\"why\">");
	while (line < end) {
		if (line->kind == WHY_PART) {
			line = put_parts(output, line, end);
		} else {
			html_element(output, why_tags[line->kind], line->text);
			line++;
		}
	}
	output_text(output, "</div>\n");
}

/* "nightly/42/ (5 runs)" */
static char *side_text(const struct samples *runs)
{
	const char *first = runs->at->name, *slash = strrchr(first, '/');
	size_t folder = slash ? slash + 1 - first : 0;

	VECTOR_EACH(run, runs) {
		while (folder &&
		       (strncmp(run->name, first, folder) != 0 || first[folder - 1] != '/'))
			folder--;
	}
	if (runs->count == 1)
		return xstrdup(first);
	if (folder && !strchr(first + folder, '/'))
		return xasprintf("%.*s (%zu runs)", (int)folder, first, runs->count);
	return xasprintf("%s %s %s (%zu runs)", first, runs->count > RUNS_NAMED_MAX ? "to" : "and",
			 runs->at[runs->count - 1].name, runs->count);
}

void gate_facts_add(struct document *document, const struct showing *showing)
{
	const struct run_groups *groups = &showing->runs;

	if (showing->history)
		*VECTOR_PUSH(&document->facts) =
			(struct fact){ xstrdup("Builds"),
				       xasprintf("%zu, from %s to %s", groups->count,
						 groups->names[0],
						 groups->names[groups->count - 1]) };
	for (size_t side = 0; !showing->history && side < groups->count; side++) {
		if (groups->at[side].count)
			*VECTOR_PUSH(&document->facts) =
				(struct fact){ xstrdup(!groups->at[SIDE_BASE].count ? "Runs"
						       : side == SIDE_BASE	    ? "Base"
										    : "New"),
					       side_text(&groups->at[side]) };
	}
	*VECTOR_PUSH(&document->facts) =
		(struct fact){ xstrdup("Window"), xstrdup(showing->window) };
}

void gate_page_begin(const struct showing *showing)
{
	SCOPED(document) struct document *document = NEW(struct document);

	/* A history without --since passes although it names a row that got worse. */
	html_begin(showing->output, showing->title, showing->summary.line,
		   showing->outcome == OUTCOME_PASS && !showing->summary.names_row);
	gate_facts_add(document, showing);
	html_facts(showing->output, document);
	if (showing->why.count)
		put_why(showing->output, &showing->why);
	html_warnings(showing->output, "What the gate cannot decide", showing->reasons);
	html_warnings(showing->output, "Warnings", showing->warnings);
}

char *metric_meaning(const struct gate_metric *metric)
{
	return metric->definition ? xasprintf("your own metric: %s", metric->definition)
				  : xstrdup(metric->help);
}

static int64_t median_window(const struct samples *runs)
{
	SCOPED(free) int64_t *windows = xcalloc(runs->count + 1, sizeof(*windows));

	VECTOR_EACH(run, runs)
		windows[run - runs->at] = metrics_window(run->metrics);
	return median_of_values(windows, runs->count);
}

/* A faster build may draw more power for less time, so each side has its own length. */
char *energy_text(const struct showing *showing, size_t index)
{
	struct shown_row row = showing_row(showing, index);
	const int64_t powers[SIDES] = { row.numbers[SHOWN_BEFORE], row.numbers[SHOWN_AFTER] };
	size_t groups[SIDES] = { SIDE_BASE, SIDE_NEW };
	struct text text = { 0 };

	if (row.metric->dimension != DIMENSION_POWER)
		return NULL;
	if (showing->history) {
		const struct history_row *found = &showing->history->rows.at[index];

		if (!history_row_has_change(found))
			return NULL;
		groups[SIDE_BASE] = found->change.first - 1;
		groups[SIDE_NEW] = found->change.last;
	}
	for (enum side side = 0; side < SIDES; side++) {
		if (powers[side] == NO_VALUE)
			continue;

		int64_t window = median_window(&showing->runs.at[groups[side]]);

		text_printf(&text, "%s%.4g J in a run of %s", text.count ? ", then " : "",
			    (double)powers[side] / (1000 * ONE_MILLIWATT) * (double)window /
				    NS_PER_S,
			    duration_text(window).at);
	}
	if (text.count)
		text_printf(&text, ", as the power model estimates");
	return text.at;
}

void value_range_add(struct value_range *range, const int64_t *values, size_t count)
{
	for (const int64_t *value = values; value < values + count; value++) {
		if (*value != NO_VALUE)
			*range = (struct value_range){ MIN(range->low, *value),
						       MAX(range->high, *value) };
	}
}

struct value_range value_range_padded(struct value_range range)
{
	if (range.low > range.high)
		return (struct value_range){ 0 };

	int64_t size = llabs(range.low / 2 + range.high / 2);
	int64_t padding = MAX(size / LEAST_SPAN_DIVISOR - (range.high - range.low), 0) / 2;

	return (struct value_range){ range.low - padding, range.high + padding };
}

static const char *const meanings[] = {
	[VERDICT_WORSE] = "It rose by more than 10%, and by more than the noise between runs can "
			  "explain.",
	[VERDICT_BROKEN] = "It breaks a limit that was set for it.",
	[VERDICT_GONE] = "It mattered in all the earlier runs, and is in few or none of the later "
			 "ones, so the runs may not have done the same work.",
	[VERDICT_UNFINISHED] =
		"A wait, cycle or span was not seen to end, so it is in none of these "
		"figures. It may have hung.",
	[VERDICT_UNTESTED] = "There are too few runs to tell a change from noise.",
	[VERDICT_NOISE] = "It moved by more than 10%, but the runs differ so much among themselves "
			  "that chance could explain it. More runs would tell.",
	[VERDICT_HIGHER] = "It rose, but this metric is only shown and cannot fail the gate.",
	[VERDICT_LOWER] = "It fell, and this metric is only shown.",
	[VERDICT_BETTER] = "It fell by more than 10%, and by more than noise can explain.",
	[VERDICT_HOLDS] = "It keeps every limit that was set for it.",
	[VERDICT_ONE_SIDED] = "Only the base runs or only the new ones have a value.",
	[VERDICT_UNCHANGED] = "It moved by no more than 10%, or by too little to matter.",
};

static void add_entry(struct document *document, const char *word, const char *meaning)
{
	*VECTOR_PUSH(&document->glossary) = (struct fact){ xstrdup(word), xstrdup(meaning) };
}

void glossary_add(struct document *document, const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	bool occurs[COUNT_OF(meanings)] = { 0 };

	for (size_t i = 0; i < showing->row_count; i++)
		occurs[showing_row(showing, i).verdict] = true;
	for (enum verdict verdict = 0; verdict < COUNT_OF(meanings); verdict++) {
		if (occurs[verdict] && (verdict != VERDICT_UNCHANGED || comparison))
			add_entry(document, verdict_name(verdict), meanings[verdict]);
	}
	if (comparison && !comparison->runs[SIDE_BASE].count)
		return;
	if (comparison) {
		add_entry(document, "base, new",
			  "The median of each side's runs. The change is from one to the other.");
		add_entry(
			document, "+/-",
			"How large a change the noise between the runs could explain. A change that "
			"is no larger than its +/- may be no change at all.");
	}
	add_entry(document, "10%",
		  "Runs of one build differ a little, so the test counts a change only if it is "
		  "more than 10% of the earlier value. Each metric also has a floor, such as 1 ms "
		  "per second, below which a change is too small to matter.");
	add_entry(document, "ms/s",
		  "Milliseconds in each second of the recording. 10 ms/s is 1% of one CPU's time.");
}
