#include "util/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/leftovers.h"
#include "util/memory.h"

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int temporary_open_in(const char *folder)
{
	leftovers_sweep(folder);

	int fd = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);

	/* Some file systems cannot make a file without a name. */
	while (fd < 0) {
		SCOPED(free) char *name = leftover_name(folder);

		fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
		if (fd >= 0)
			unlink(name);
		else if (errno != EEXIST)
			break;
	}
	return fd;
}

int temporary_make_folder(char **path)
{
	leftovers_sweep(temporary_folder());
	for (;;) {
		SCOPED(free) char *name = leftover_name(temporary_folder());

		if (mkdir(name, 0700)) {
			if (errno == EEXIST)
				continue;
			return -1;
		}

		int fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd >= 0 && leftover_claim(fd)) {
			*path = TAKE(name);
			return fd;
		}
		if (fd >= 0)
			close(fd);
		else if (errno != ENOENT)
			return -1;
	}
}

bool temporary_append(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			return false;
	}
	return true;
}
