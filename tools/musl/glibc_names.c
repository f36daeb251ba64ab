/*
 * Debian builds libtraceevent, libtracefs, zstd and zlib for glibc only. Their archives link
 * against musl too, once these few functions of glibc are defined. Most are the checking variants
 * that _FORTIFY_SOURCE calls. This is for `make test-musl`; on a board, the libraries are built for
 * musl.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/memory.h"

/* Defines NAME under glibc's name for it, SYMBOL, which C reserves for the C library. */
#define STAND_IN(type, name, symbol, ...)       \
	type name(__VA_ARGS__) __asm__(symbol); \
	type name(__VA_ARGS__)

/* Returns what CALL does with the `arguments` that follow LAST. */
#define RETURN_WITH_ARGUMENTS(last, call) \
	va_list arguments;                \
	va_start(arguments, last);        \
	int result = call;                \
	va_end(arguments);                \
	return result

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

STAND_IN(int, checked_printf, "__printf_chk", int level UNUSED, const char *format, ...)
{
	RETURN_WITH_ARGUMENTS(format, vprintf(format, arguments));
}

STAND_IN(int, checked_fprintf, "__fprintf_chk", FILE *file, int level UNUSED, const char *format,
	 ...)
{
	RETURN_WITH_ARGUMENTS(format, vfprintf(file, format, arguments));
}

STAND_IN(int, checked_sprintf, "__sprintf_chk", char *to, int level UNUSED, size_t room UNUSED,
	 const char *format, ...)
{
	RETURN_WITH_ARGUMENTS(format, vsprintf(to, format, arguments));
}

STAND_IN(int, checked_snprintf, "__snprintf_chk", char *to, size_t size, int level UNUSED,
	 size_t room UNUSED, const char *format, ...)
{
	RETURN_WITH_ARGUMENTS(format, vsnprintf(to, size, format, arguments));
}

STAND_IN(int, checked_asprintf, "__asprintf_chk", char **ret, int level UNUSED, const char *format,
	 ...)
{
	RETURN_WITH_ARGUMENTS(format, vasprintf(ret, format, arguments));
}

STAND_IN(int, checked_vsnprintf, "__vsnprintf_chk", char *to, size_t size, int level UNUSED,
	 size_t room UNUSED, const char *format, va_list arguments)
{
	return vsnprintf(to, size, format, arguments);
}

STAND_IN(int, checked_vasprintf, "__vasprintf_chk", char **ret, int level UNUSED,
	 const char *format, va_list arguments)
{
	return vasprintf(ret, format, arguments);
}

STAND_IN(int, checked_open, "__open64_2", const char *path, int flags)
{
	return open(path, flags);
}

/* The index of FD's word in an fd_set. */
STAND_IN(long, checked_fd_word, "__fdelt_chk", long fd)
{
	return fd / (long)(8 * sizeof(long));
}

STAND_IN(int, large_file_fcntl, "fcntl64", int fd, int command, ...)
{
	RETURN_WITH_ARGUMENTS(command, fcntl(fd, command, va_arg(arguments, unsigned long)));
}

STAND_IN(void *, cpu_set_create, "__sched_cpualloc", size_t cpus)
{
	return calloc(cpus / (8 * sizeof(long)) + 1, sizeof(long));
}

STAND_IN(void, cpu_set_destroy, "__sched_cpufree", void *set)
{
	free(set);
}
