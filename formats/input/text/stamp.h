/* What a terminal program, a logger or the kernel's own log puts before each line of a text. */
#ifndef FORMATS_INPUT_TEXT_STAMP_H
#define FORMATS_INPUT_TEXT_STAMP_H

#include "formats/input/text/scan.h"

/* Moves LINE past all of its stamps, and says whether it had any. */
bool stamp_skip(struct scan *line);

/* Where a kernel message such as "<6>[  905.118204] usb 1-1: ..." starts in TEXT, or NULL. */
const char *stamp_find_printk(struct scan text);

#endif
