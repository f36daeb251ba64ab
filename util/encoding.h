/* Turns bytes into UTF-8 text. This is the only place that converts between encodings. */
#ifndef UTIL_ENCODING_H
#define UTIL_ENCODING_H

#include "util/text.h"

#define REPLACEMENT_CHARACTER "\ufffd"

enum encoding {
	/* A byte that is not valid UTF-8 is read as Windows-1252, as Excel and Notepad write it. */
	ENCODING_UTF8,
	ENCODING_UTF16LE,
	ENCODING_UTF16BE,
};

/*
 * Appends BYTES to TEXT, and returns whether they were all valid in ENCODING. What cannot be
 * decoded becomes the replacement character. A NUL and a byte order mark are kept.
 */
bool encoding_decode(enum encoding encoding, const char *bytes, size_t size, struct text *text);

#endif
