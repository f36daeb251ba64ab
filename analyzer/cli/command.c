#include "analyzer/cli/command.h"

#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"

struct error *check_not_workbook(const char *output)
{
	const char *suffix = output ? strrchr(output, '.') : NULL;

	if (suffix && strcasecmp(suffix, ".xlsx") == 0)
		return error_new(
			"'%s' would not be a workbook: 'ftally report TRACE -o DIR' makes one",
			output);
	return NULL;
}

struct error *check_not_overwritten(const char *output, const char *input)
{
	struct stat to, from;

	if (!output || stat(output, &to) || !S_ISREG(to.st_mode) ||
	    (text_equal(input, "-") ? fstat(STDIN_FILENO, &from) : stat(input, &from)))
		return NULL;
	if (to.st_dev == from.st_dev && to.st_ino == from.st_ino)
		return error_new("'%s' is also the input, and would be overwritten", output);
	return NULL;
}
