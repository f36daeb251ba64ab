/*
 * Version 7 consists of sections, which a chain of option sections points to. Each instance's table
 * of CPUs follows its data, so a file that is cut always loses a table. Sections that the chain no
 * longer reaches are found by scanning the file.
 */
#ifndef FORMATS_INPUT_DAT_V7_H
#define FORMATS_INPUT_DAT_V7_H

#include "formats/input/dat/file.h"

/* Reads on from INPUT, which is past the magic number and the version, and fills in the ring. */
struct error *dat_read_v7(struct dat *dat, struct header_reader *input) MUST_CHECK;

#endif
