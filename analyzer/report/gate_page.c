#include "analyzer/report/gate_page.h"

#include "formats/output/page/html.h"

static const char *const why_tags[] = { [WHY_HEADING] = "h3",
					[WHY_SENTENCE] = "p",
					[WHY_PART] = "pre",
					[WHY_NOTE] = "p class=\"note\"" };

void gate_page_begin(const struct showing *showing)
{
	SCOPED(free) char *window = xasprintf("Window: %s.", showing->window);

	/* A history without --since passes although it names a row that got worse. */
	html_begin(showing->output, showing->title, showing->summary.line,
		   showing->outcome == OUTCOME_PASS && !showing->summary.names_row);
	if (showing->why.count) {
		output_text(showing->output, "<h2>Why</h2>\n<div class=\"why\">");
		VECTOR_EACH(line, &showing->why)
			html_element(showing->output, why_tags[line->kind], line->text);
		output_text(showing->output, "</div>\n");
	}
	html_warnings(showing->output, "What the gate cannot decide", showing->reasons);
	html_warnings(showing->output, "Warnings", showing->warnings);
	html_element(showing->output, "p class=\"note\"", window);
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
