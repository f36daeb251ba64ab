#ifdef HAVE_XLSXWRITER
#include "formats/output/workbook/workbook.h"

#include <errno.h>
#include <stdio.h>

#include "formats/output/workbook/book.h"
#include "util/temporary.h"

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
			count += chart->series.count * section->axis.count;
	}
	return count;
}

/* The errno of the first write to one of the library's temporary files that failed, or 0. */
static _Thread_local int temporary_failure;

/*
 * This replaces the C library's rewind(). libxlsxwriter writes each part of a workbook to a
 * temporary file, checks none of those writes, and rewinds the file to read it back. That clears
 * the file's error flag, and opening the next file clears errno, so a failure shows only here.
 * Replacing its lxw_tmpfile() would have no effect where it is linked with -Bsymbolic-functions.
 */
void rewind(FILE *file)
{
	book_check_memory();
	if ((fseek(file, 0, SEEK_SET) || ferror(file)) && !temporary_failure)
		temporary_failure = errno ?: EIO;
	clearerr(file);
}

struct error *workbook_write(const struct document *document, struct output *output)
{
	lxw_workbook_options options = {
		.constant_memory = count_figures(document) > KEPT_FIGURES_MAX,
		.tmpdir = (char *)temporary_folder(),
	};

	errno = temporary_failure = 0;

	struct book book = { .workbook = workbook_new_opt(output->draft->path, &options) };

	book_check_memory();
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
	book_check(&book, workbook_close(book.workbook));
	if (temporary_failure)
		return error_new("cannot write the workbook's temporary files: %s; set TMPDIR to a "
				 "folder with more room",
				 strerror(temporary_failure));
	if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
		return error_errno("cannot write the workbook or its temporary files");
	if (book.failure)
		return error_new("cannot write the workbook: %s", lxw_strerror(book.failure));
	return NULL;
}
#endif
