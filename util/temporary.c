#include "util/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/memory.h"

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int temporary_open(void)
{
	SCOPED(free) char *name = xasprintf("%s/ftally-XXXXXX", temporary_folder());
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd >= 0)
		unlink(name);
	return fd;
}

bool temporary_append(int fd, const void *bytes, size_t size)
{
	for (const char *at = bytes, *end = at + size; at < end;) {
		ssize_t written = write(fd, at, end - at);

		if (written >= 0)
			at += written;
		else if (errno != EINTR)
			return false;
	}
	return true;
}
