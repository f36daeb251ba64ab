#include "util/error.h"

struct error *error_new(const char *format, ...)
{
	struct error *error = NEW(struct error);
	va_list arguments;

	va_start(arguments, format);
	error->message = xvasprintf(format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_errno(const char *format, ...)
{
	/* strerror_r() has two incompatible forms, and %m is the same in every C library. */
	SCOPED(free) char *cause = xasprintf("%m");
	va_list arguments;

	va_start(arguments, format);
	SCOPED(free) char *context = xvasprintf(format, arguments);
	va_end(arguments);
	return error_new("%s: %s", context, cause);
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return NULL;
	va_start(arguments, format);
	SCOPED(free) char *context = xvasprintf(format, arguments);
	va_end(arguments);

	SCOPED(free) char *cause = error->message;

	error->message = xasprintf("%s: %s", context, cause);
	return error;
}

void error_destroy(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}

void notes_add(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	SCOPED(free) char *note = xvasprintf(format, arguments);
	va_end(arguments);
	VECTOR_EACH(earlier, notes) {
		if (strcmp(*earlier, note) == 0)
			return;
	}
	*VECTOR_PUSH(notes) = TAKE(note);
}

void notes_add_all(struct notes *notes, const struct notes *from)
{
	VECTOR_EACH(note, from)
		notes_add(notes, "%s", *note);
}

void notes_clear(struct notes *notes)
{
	VECTOR_EACH(note, notes)
		free(*note);
	free(notes->at);
	*notes = (struct notes){ 0 };
}
