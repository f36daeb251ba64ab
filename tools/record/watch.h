/*
 * What ends a recording, apart from time: a signal, or the end of the user's command. Signals are
 * held back and asked for, so that none can strike while tracefs is half set up.
 */
#ifndef TOOLS_RECORD_WATCH_H
#define TOOLS_RECORD_WATCH_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

struct watch {
	sigset_t held, original;
	pid_t child; /* 0 unless the command is running */
	bool was_signalled;
	int status; /* the command's, as a shell would give it */
};

void watch_init(struct watch *watch);
/* With STDOUT_IS_TAKEN, what the command prints goes to standard error. */
struct error *watch_spawn(struct watch *watch, char **command, bool stdout_is_taken) MUST_CHECK;
/* Waits for up to NS. True if the recording is to end. A signal is passed on to the command. */
bool watch_wait(struct watch *watch, int64_t ns);
/* From here on a signal ends the program. */
void watch_let_signals_in(struct watch *watch);
/* Waits for the command, if it still runs, and passes signals on to it. */
void watch_reap(struct watch *watch);

#endif
