/* Version 6: the description, the options, then a table of where each CPU's pages are. */
#ifndef FORMATS_INPUT_DAT_V6_H
#define FORMATS_INPUT_DAT_V6_H

#include "formats/input/dat/file.h"

/* Reads on from INPUT, which is past the magic number and the version, and fills in the ring. */
struct error *dat_read_v6(struct dat *dat, struct header_reader *input) MUST_CHECK;

#endif
