/* Files that users may take for something we read. Each gets its name, and a way forward. */
#ifndef FORMATS_INPUT_UNSUPPORTED_H
#define FORMATS_INPUT_UNSUPPORTED_H

#include <stdint.h>

#include "util/error.h"

/* NULL unless HEAD starts such a file. */
struct error *refuse_unsupported_file(const uint8_t *head, size_t size) MUST_CHECK;

#endif
