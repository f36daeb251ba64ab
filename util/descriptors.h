/* Standard input, output and error may be closed when a program starts, as after `2>&-`. */
#ifndef UTIL_DESCRIPTORS_H
#define UTIL_DESCRIPTORS_H

#include "util/error.h"

/*
 * Call this before anything is opened. A file would otherwise get a closed descriptor's number, and
 * warnings would be written into it. Using such a descriptor fails afterwards, as it did before.
 */
struct error *standard_descriptors_reserve(void) MUST_CHECK;

#endif
