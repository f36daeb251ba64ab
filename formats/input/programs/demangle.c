/*
 * libiberty defines xcalloc() and xrealloc() too, so this file includes nothing of util/. Calling
 * cplus_demangle() would link libiberty's in; the two callback functions used here do not.
 */
#include "formats/input/programs/demangle.h"

#ifdef HAVE_LIBIBERTY
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

struct demangled {
	char *at;
	size_t length, size;
	jmp_buf when_full;
};

/*
 * A short mangled name can expand to gigabytes. The library cannot be told to stop, so longjmp()
 * out of it.
 */
static void add_text(const char *text, size_t length, void *context)
{
	struct demangled *name = context;
	size_t room = name->size - name->length;

	/* TEXT may then be NULL. */
	if (!length)
		return;
	length = length < room ? length : room;
	memcpy(name->at + name->length, text, length);
	name->length += length;
	if (name->length == name->size)
		longjmp(name->when_full, 1);
}

static bool write_name(const char *name, struct demangled *demangled)
{
	if (setjmp(demangled->when_full))
		return true;
	/* Rust's older names are valid in C++ too, so Rust comes first. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, add_text, demangled))
		return true;
	demangled->length = 0;
	return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, add_text, demangled);
}

size_t demangle(const char *name, char *buffer, size_t size)
{
	struct demangled demangled = { buffer, 0, size };

	return write_name(name, &demangled) ? demangled.length : 0;
}
#else
size_t demangle(const char *name, char *buffer, size_t size)
{
	(void)name;
	(void)buffer;
	(void)size;
	return 0;
}
#endif
