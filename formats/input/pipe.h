/* Input that cannot seek, such as a pipe. The readers need to go back, so it is copied first. */
#ifndef FORMATS_INPUT_PIPE_H
#define FORMATS_INPUT_PIPE_H

#include "formats/input/io/spool.h"

/* Copies all that FD gives into a new spool. What is no trace is refused before its end. */
struct error *pipe_spool(int fd, struct spool **ret) MUST_CHECK;

#endif
