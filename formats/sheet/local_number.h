/* Numbers as people write them in different countries, such as 1,234.5 and 1.234,5. */
#ifndef FORMATS_SHEET_LOCAL_NUMBER_H
#define FORMATS_SHEET_LOCAL_NUMBER_H

#include "util/error.h"
#include "util/text.h"

/* The decimal mark that NUMBER has to have, or 0 if it could be either, as in "1,234" and "12". */
char local_number_mark(const char *number);
/*
 * Appends NUMBER with a decimal point and with no thousands separators. MARK is the decimal mark
 * to assume where the number itself does not show it; if that is 0 too, the number is refused.
 */
struct error *local_number_normalize(const char *number, char mark, struct text *text) MUST_CHECK;

#endif
