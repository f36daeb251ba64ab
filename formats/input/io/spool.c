#include "formats/input/io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct spool {
	int fd;
	uint64_t size;
};

const char *spool_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

struct error *spool_failure(const char *action)
{
	return error_new("cannot %s a temporary file in '%s': %s; set TMPDIR to a writable folder "
			 "with room for the unpacked trace",
			 action, spool_folder(), strerror(errno));
}

struct error *spool_create(struct spool **ret)
{
	SCOPED(free) char *name = xasprintf("%s/ftally-XXXXXX", spool_folder());
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd < 0)
		return spool_failure("create");
	unlink(name);
	*ret = NEW(struct spool);
	(*ret)->fd = fd;
	return NULL;
}

void spool_destroy(struct spool *spool)
{
	close(spool->fd);
	free(spool);
}

struct error *spool_write_file(int fd, const void *bytes, size_t size)
{
	const char *at = bytes;

	while (size) {
		ssize_t written = write(fd, at, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return spool_failure("write");
		at += written;
		size -= written;
	}
	return NULL;
}

struct error *spool_write(struct spool *spool, const void *bytes, size_t size)
{
	TRY(spool_write_file(spool->fd, bytes, size));
	spool->size += size;
	return NULL;
}

struct source spool_source(const struct spool *spool)
{
	return (struct source){ .fd = spool->fd, .size = spool->size };
}
