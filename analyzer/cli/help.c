#include "analyzer/cli/help.h"

#include "analyzer/tally/query.h"
#include "util/text.h"

#define TEXT_COLUMN 30
#define LINE_WIDTH 100

void help_item(struct output *output, const char *term, const char *text)
{
	size_t column = 2 + strlen(term);

	output_printf(output, "  %s", term);
	for (const char *word = text; *word; word += strspn(word, " ")) {
		size_t length = strcspn(word, " ");
		bool has_room = word == text ? column + 2 <= TEXT_COLUMN
					     : column + 1 + length <= LINE_WIDTH;

		if (!has_room) {
			output_text(output, "\n");
			column = 0;
		}

		size_t padding = column < TEXT_COLUMN ? TEXT_COLUMN - column : 1;

		output_printf(output, "%*s%.*s", (int)padding, "", (int)length, word);
		column += padding + length;
		word += length;
	}
	output_text(output, "\n");
}

void flags_describe(const struct flag_group *groups, struct output *output)
{
	output_text(output, "Options:\n");
	for (const struct flag_group *group = groups; group->flags; group++) {
		for (const struct flag *flag = group->flags; flag->name; flag++) {
			char letter[] = { '-', flag->letter, ',', '\0' };
			SCOPED(free)
			char *term =
				xasprintf("%-3s --%s%s%s", flag->letter ? letter : "", flag->name,
					  flag->argument ? " " : "", flag->argument ?: "");

			help_item(output, term, flag->help);
		}
	}
	help_item(output, "-h, --help", "show this help");
}

static void describe_keys(struct output *output, const struct analysis *analysis,
			  const struct query *defaults)
{
	SCOPED(free) struct text shown = { 0 };

	for (size_t i = 0; i < defaults->key_count; i++)
		text_list(&shown, "%s", analysis->keys[defaults->keys[i]].name);
	output_printf(output, "Keys (default: %s):\n", shown.at);
	for (const struct key *key = analysis->keys; key->name; key++) {
		SCOPED(free) struct text help = { 0 };

		text_printf(&help, "%s", key->help);
		for (const char *const *choice = key->choices; choice && *choice; choice++)
			text_printf(&help, "%s %s", choice == key->choices ? ":" : ",", *choice);
		help_item(output, key->name, help.at);
	}
}

static void describe_values(struct output *output, const struct analysis *analysis,
			    const struct query *defaults)
{
	SCOPED(free) struct text shown = { 0 };
	bool has_stretches = false;

	for (const struct value *value = defaults->values;
	     value < defaults->values + defaults->value_count; value++)
		text_list(&shown, "%s%s", value->name, value->type == COLUMN_DURATION ? "_ns" : "");
	output_printf(output, "\nValues (default: %s):\n", shown.at);
	for (const struct measure *measure = analysis->measures; measure->name; measure++) {
		SCOPED(free)
		char *name = xasprintf("%s%s", measure->name,
				       measure->type == MEASURE_STRETCH ? "_ns" : "");

		help_item(output, name, measure->help);
		if (measure->count_name) {
			SCOPED(free)
			char *help =
				xasprintf("how many of the times in %s end in the bucket", name);

			help_item(output, measure->count_name, help);
		}
		if (measure->rate_name)
			help_item(output, measure->rate_name,
				  "the same, as a mean over the bucket");
		has_stretches |= measure->type == MEASURE_STRETCH;
	}
	if (has_stretches)
		output_text(
			output,
			"Each X_ns also gives X_pct, X_max_ns, X_min_ns, X_mean_ns, and percentiles such as X_p99_9_ns.\n");
}

struct error *help_for_table(const struct analysis *analysis, const struct flag_group *groups)
{
	SCOPED(output) struct output *output = NULL;
	SCOPED(query) struct query *defaults = NULL;

	TRY(query_create(analysis, &(struct query_text){ 0 }, &defaults));
	TRY(output_open(NULL, &output));
	output_printf(output,
		      "Usage: ftally %s [OPTIONS] [TRACE...]\n\nA table of %s.\n"
		      "TRACE is ./trace.dat by default, and - is standard input.\n\n",
		      analysis->name, analysis->summary);
	describe_keys(output, analysis, defaults);
	describe_values(output, analysis, defaults);
	output_text(output, "\n");
	flags_describe(groups, output);
	output_text(output, "\nExamples:\n");
	for (size_t i = 0; i < COUNT_OF(analysis->examples) && analysis->examples[i][0]; i++)
		output_printf(output, "  ftally %s %s\n      %s\n", analysis->name,
			      analysis->examples[i][0], analysis->examples[i][1]);
	return output_commit(output);
}
