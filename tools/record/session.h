/* One recording, from setting up tracefs to the finished file. */
#ifndef TOOLS_RECORD_SESSION_H
#define TOOLS_RECORD_SESSION_H

#include "tools/record/wishes.h"

/* Prints its own errors, and returns the program's exit status. */
int session_run(struct wishes *wishes);

#endif
