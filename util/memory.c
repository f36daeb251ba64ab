#include "util/memory.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

void out_of_memory(void)
{
	static const char message[] = "ftally: out of memory\n";
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;

	/* Several threads may run out at once, and a signal handler may call this. */
	while (atomic_flag_test_and_set(&is_ending))
		pause();

	ssize_t ignored UNUSED = write(STDERR_FILENO, message, sizeof(message) - 1);

	quick_exit(EXIT_OUT_OF_MEMORY);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void *vector_grow(void *at, size_t *capacity, size_t needed, size_t size)
{
	*capacity = MAX(needed, *capacity + *capacity / 2 + 2);
	return xrealloc(at, *capacity, size);
}
