#include "tools/record/say.h"

#include <stdio.h>

void say(const char *format, ...)
{
	SCOPED(free) char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = xvasprintf(format, arguments);
	va_end(arguments);
	fprintf(stderr, "ftally-record: %s\n", message);
}

bool say_error(struct error *error)
{
	if (!error)
		return false;
	say("%s", error->message);
	error_destroy(error);
	return true;
}
