/* Text by kernel address: kallsyms, and the format strings of trace_printk. */
#ifndef FORMATS_INPUT_BINARY_SYMBOLS_H
#define FORMATS_INPUT_BINARY_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

struct symbol {
	uint64_t address;
	const char *text;
	bool is_data, is_in_module;
};

/* Sorted by address. Starts zeroed; free `at`. */
struct symbols {
	struct symbol *at;
	size_t count, capacity;
	uint64_t text_start; /* the address of _text, where the kernel starts; 0 if it is not listed
			      */
};

/* These cut up TEXT in place, and point into it. */
void symbols_parse_kallsyms(struct symbols *symbols, char *text);
void symbols_parse_printk(struct symbols *symbols, char *text);

/* The symbol at ADDRESS, or the one that it lies in; NULL if there is none. */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
/* The same, but of several names for one address it gives the last that was listed, as perf does.
 */
const struct symbol *symbols_find_last(const struct symbols *symbols, uint64_t address);

#endif
