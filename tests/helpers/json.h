/* What the helpers that print JSON share. */
#ifndef TESTS_HELPERS_JSON_H
#define TESTS_HELPERS_JSON_H

#include <stdint.h>
#include <stdio.h>

/* TEXT ends at LENGTH or at a NUL. Bytes that are not UTF-8 pass as they are. */
static inline void put_json_text(const char *text, size_t length)
{
	if (!text) {
		fputs("null", stdout);
		return;
	}
	putchar('"');
	for (size_t i = 0; i < length && text[i]; i++) {
		unsigned char byte = text[i];

		if (byte < ' ' || byte == '"' || byte == '\\')
			printf("\\u%04x", byte);
		else
			putchar(byte);
	}
	putchar('"');
}

#endif
