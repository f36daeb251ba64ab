/* The names of system calls, whose numbers differ from one architecture to the next. */
#ifndef ANALYZER_FIELDS_SYSCALL_NAMES_H
#define ANALYZER_FIELDS_SYSCALL_NAMES_H

#include "formats/events/recording.h"

struct syscall_names {
	struct names *names;
	uint32_t architecture; /* libseccomp's token, or 0 if there are no names */
	struct map known; /* from a number to its name, or to NULL */
};

/* Adds to WARNINGS, which may be NULL, if this build or this recording cannot name them. */
void syscall_names_init(struct syscall_names *syscalls, const struct recording *recording,
			struct notes *warnings);
void syscall_names_deinit(struct syscall_names *syscalls);

/* Interned. NULL if NUMBER has no name. */
const char *syscall_name(struct syscall_names *syscalls, uint64_t number);

#endif
