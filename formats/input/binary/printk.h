/* Formats the arguments that trace_printk left in a record, as the kernel would on reading it. */
#ifndef FORMATS_INPUT_BINARY_PRINTK_H
#define FORMATS_INPUT_BINARY_PRINTK_H

#include "util/bytes.h"
#include "util/text.h"

/* Appends to TEXT, and stops where the arguments do. */
void printk_format(struct text *text, const char *format, struct cursor arguments,
		   unsigned int long_size);

#endif
