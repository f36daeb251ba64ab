/* The options that both versions of trace.dat have: statistics, clocks and time corrections. */
#ifndef FORMATS_INPUT_DAT_OPTIONS_H
#define FORMATS_INPUT_DAT_OPTIONS_H

#include "formats/input/dat/file.h"

/* What it means to the user if options are lost; see dat_survive(). */
#define OPTIONS_COST "a time offset, or a count of dropped events, may be missing"

/* Applies the option with this ID, or ignores it if it is not one of those. A NUL follows DATA. */
struct error *dat_take_option(struct dat *dat, unsigned int id, struct cursor data) MUST_CHECK;

#endif
