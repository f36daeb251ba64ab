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

struct error *workbook_write(const struct document *document, struct output *output)
{
	struct book book = { .workbook = workbook_new(output->draft) };

	if (!book.workbook)
		return error_new("cannot start a workbook");
	book_check(&book, workbook_set_properties(book.workbook,
						  &(lxw_doc_properties){ .created = CREATED }));
	book_add_styles(&book);
	summary_sheet_write(&book, document);
	VECTOR_EACH(table, &document->tables)
		data_sheet_write(&book, table);
	VECTOR_EACH(section, &document->sections)
		section_sheet_write(&book, section);

	/* The library goes through temporary files, and does not check its writes to them. */
	errno = 0;
	book_check(&book, workbook_close(book.workbook));
	if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
		return error_errno("cannot write the workbook or its temporary files");
	if (book.failure)
		return error_new("cannot write the workbook: %s", lxw_strerror(book.failure));
	return NULL;
}
#endif
