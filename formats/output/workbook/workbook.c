#ifdef HAVE_XLSXWRITER
#include "formats/output/workbook/workbook.h"

#include <errno.h>

#include "formats/output/workbook/book.h"

/* Well inside what a sheet can hold: past these, a chart is slow to draw and cannot be read. */
const struct document_limits workbook_limits = {
	.steps = 5000,
	.series = 24,
	.levels = 32,
	.parts = 32,
};

/* The date that zip files count from. Without one, the library would put in today's. */
#define CREATED 315532800

/*
 * The library keeps each figure as a cell and again in its chart, at about 200 bytes. Past this
 * many it is told to keep only one row. The charts then have no copy of their figures, which a
 * spreadsheet does not need but a file preview may.
 */
#define KEPT_FIGURES_MAX 50000

static size_t count_figures(const struct document *document)
{
	size_t count = 0;

	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(chart, &section->charts)
			count += chart->series.count * section->timeline.count;
	}
	return count;
}

struct error *workbook_write(const struct document *document, struct output *output)
{
	lxw_workbook_options options = { .constant_memory =
						 count_figures(document) > KEPT_FIGURES_MAX };
	struct book book = { .workbook = workbook_new_opt(output->draft, &options) };

	if (!book.workbook)
		return error_new("cannot start a workbook");
	book_check(&book, workbook_set_properties(book.workbook,
						  &(lxw_doc_properties){ .created = CREATED }));
	book_add_styles(&book);
	/* The library goes through temporary files, and does not check its writes to them. */
	errno = 0;
	summary_sheet_write(&book, document);
	VECTOR_EACH(table, &document->tables)
		data_sheet_write(&book, table);
	VECTOR_EACH(section, &document->sections)
		section_sheet_write(&book, section);
	book_check(&book, workbook_close(book.workbook));
	if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
		return error_errno("cannot write the workbook or its temporary files");
	if (book.failure)
		return error_new("cannot write the workbook: %s", lxw_strerror(book.failure));
	return NULL;
}
#endif
