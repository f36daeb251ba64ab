/* The child process, which is all that calls libbabeltrace2. */
#ifndef FORMATS_INPUT_CTF_CHILD_H
#define FORMATS_INPUT_CTF_CHILD_H

#include "formats/input/ctf/protocol.h"

/* Does JOB for the parent at the other end of SOCKET, and exits. */
__attribute__((noreturn)) void child_main(const struct ctf_job *job, int socket);

#endif
