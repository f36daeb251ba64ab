/*
 * The names that an event's `print fmt` gives a field's values, as in
 * __print_symbolic(REC->vec, { 0, "HI" }, ...), __print_flags() and REC->ret ? "yes" : "no".
 */
#ifndef FORMATS_INPUT_BINARY_PRINT_FMT_H
#define FORMATS_INPUT_BINARY_PRINT_FMT_H

#include "util/text.h"

/* Points into the text of a format. */
struct naming {
	const char *expression; /* NULL if the field's values have no names */
	bool has_suffix; /* The next argument is printed right after it, like the + of R+. */
};

/* FORMAT is the whole `format` file of an event. */
struct naming print_fmt_find_naming(const char *format, const char *field);

/* Appends the name of VALUE, or nothing if it has none. A signed VALUE is sign-extended. */
void print_fmt_name(struct text *name, struct naming naming, uint64_t value, unsigned int size,
		    bool is_signed);

#endif
