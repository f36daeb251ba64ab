#include "formats/input/io/spool.h"

#include <errno.h>
#include <unistd.h>

#include "util/temporary.h"

struct spool {
	int fd;
	uint64_t size;
};

struct error *spool_failure(const char *action)
{
	return error_new("cannot %s a temporary file in '%s': %s; set TMPDIR to a writable folder "
			 "with room for the unpacked trace",
			 action, temporary_folder(), strerror(errno));
}

struct error *spool_create(struct spool **ret)
{
	int fd = temporary_open();

	if (fd < 0)
		return spool_failure("create");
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
	return temporary_append(fd, bytes, size) ? NULL : spool_failure("write");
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
