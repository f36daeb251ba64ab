/* The sections of version 7: a header each, and content that may be compressed. */
#ifndef FORMATS_INPUT_DAT_SECTIONS_H
#define FORMATS_INPUT_DAT_SECTIONS_H

#include "formats/input/dat/file.h"

#define SECTIONS_MAX 4096

struct section {
	uint64_t offset, end; /* the end may lie past that of a cut file */
	unsigned int id;
	bool compressed;
};

struct sections {
	struct section *at;
	size_t count, capacity;
};

/* Declare it SCOPED(free). */
struct content {
	uint8_t *inflated;
	struct header_reader input;
};

/* Fails unless the section at OFFSET has this ID. */
struct error *section_find(const struct dat *dat, uint64_t offset, unsigned int id,
			   struct section *ret) MUST_CHECK;
struct error *section_open(const struct dat *dat, uint64_t offset, unsigned int id,
			   struct content *content) MUST_CHECK;
/*
 * Lists the sections that lie one after another from OFFSET on, whether or not anything points to
 * them. After damage it goes on at the next section of options.
 */
void sections_scan(const struct dat *dat, uint64_t offset, struct sections *sections);

#endif
