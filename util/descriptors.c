#include "util/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

struct error *standard_descriptors_reserve(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			continue;
		/*
		 * open() returns the lowest free number, which is FD. The outputs get a directory,
		 * because with /dev/null `-o /dev/stdout` would succeed and discard the result.
		 */
		if ((fd == STDIN_FILENO ? open("/dev/null", O_WRONLY | O_CLOEXEC)
					: open("/", O_PATH | O_CLOEXEC)) < 0)
			return error_errno("cannot reserve the closed descriptor %d", fd);
	}
	return NULL;
}
