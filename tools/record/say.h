/* The recorder's messages. All go to standard error, because the file may be on standard output. */
#ifndef TOOLS_RECORD_SAY_H
#define TOOLS_RECORD_SAY_H

#include <stdbool.h>

#include "util/error.h"

void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints and destroys ERROR. False if it is NULL. */
bool say_error(struct error *error);

#endif
