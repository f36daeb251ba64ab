/* The names of C++ and Rust functions, as their source has them. */
#ifndef FORMATS_INPUT_PROGRAMS_DEMANGLE_H
#define FORMATS_INPUT_PROGRAMS_DEMANGLE_H

#include <stddef.h>

/*
 * Writes NAME to BUFFER without its parameters, as perf shows it, and cut to SIZE bytes. Returns
 * the length, with no NUL, or 0 if the name is not mangled or this build has no libiberty.
 */
size_t demangle(const char *name, char *buffer, size_t size);

#endif
