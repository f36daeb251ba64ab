/* Sums up a record's line in a number that is the same for its copies in other instances. */
#ifndef FORMATS_INPUT_TEXT_LINE_DIGEST_H
#define FORMATS_INPUT_TEXT_LINE_DIGEST_H

#include "formats/input/text/scan.h"

/* NAME is the event's. */
uint64_t line_digest(const char *name, int32_t pid, struct scan body);

#endif
