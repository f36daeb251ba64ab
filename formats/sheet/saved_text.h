/* Text files as editors and spreadsheets save them, whatever their encoding and line ends. */
#ifndef FORMATS_SHEET_SAVED_TEXT_H
#define FORMATS_SHEET_SAVED_TEXT_H

#include "util/text.h"

/*
 * Appends BYTES as UTF-8 with LF line ends, from UTF-8, UTF-16 or Windows-1252. Returns whether
 * they were UTF-8 with no byte order mark. A NUL becomes U+FFFD.
 */
bool saved_text_decode(const char *bytes, size_t size, struct text *text);

/* The length in bytes of the white space character that TEXT starts with, or 0. */
size_t saved_text_space(const char *text);
/* Cuts white space, no-break spaces too, off both ends, in place. */
char *saved_text_trim(char *text);

#endif
