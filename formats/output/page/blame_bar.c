#include "formats/output/page/blame_bar.h"

#include <inttypes.h>

#include "formats/output/markup.h"

static void put_swatch(struct output *output, const struct blame *blame, double width)
{
	if (blame->kind == SERIES_UNKNOWN)
		output_text(output, "<i class=\"swatch unknown\" style=\"");
	else
		output_printf(output, "<i class=\"swatch\" style=\"background:#%06" PRIx32 ";",
			      blame->colour);
	if (width)
		output_printf(output, "width:%.2f%%", width);
	output_text(output, "\"></i>");
}

void blame_swatch_write(struct output *output, const struct blame *blame)
{
	put_swatch(output, blame, 0);
}

void blame_bar_write(struct output *output, const struct blames *blames, const int64_t *amounts)
{
	output_text(output, "<div class=\"split\">");
	for (size_t i = 0; i < blames->count; i++) {
		int64_t amount = amounts ? amounts[i] : blames->at[i].amount;

		if (amount > 0)
			put_swatch(output, &blames->at[i], 100.0 * amount / blames->total);
	}
	output_text(output, "</div>");
}

void blames_write(struct output *output, const struct blames *blames)
{
	if (!blames->count)
		return;
	blame_bar_write(output, blames, NULL);
	output_text(output, "<div class=\"key\">");
	VECTOR_EACH(blame, blames) {
		SCOPED(free) char *note = blame_note(blame);

		output_text(output, "<span>");
		blame_swatch_write(output, blame);
		xml_put_text(output, blame->text);
		output_printf(output, " <span class=\"step\">%s%s</span></span>",
			      duration_text(blame->amount).at, note);
	}
	output_text(output, "</div>");
}
