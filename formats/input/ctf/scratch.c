#include "formats/input/ctf/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/input/io/spool.h"
#include "util/leftovers.h"
#include "util/temporary.h"

#define BLOCK_SIZE (128 << 10)

static __attribute__((noreturn)) void janitor_main(const char *path, int lifeline)
{
	char byte;

	/* A terminal and `timeout` signal the whole group, and this has to outlive the program. */
	setpgid(0, 0);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
		;
	leftover_remove(path);
	_exit(EXIT_SUCCESS);
}

struct error *scratch_create(struct scratch **ret)
{
	SCOPED(free) char *path = NULL;
	int ends[2] = { -1, -1 }, claim = temporary_make_folder(&path);

	if (claim < 0)
		return spool_failure("create");

	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (!pid) {
		close(ends[0]);
		janitor_main(path, ends[1]);
	}

	struct error *error = pid < 0 ? error_errno("cannot start a process") : NULL;

	close(ends[1]);
	if (error) {
		close(ends[0]);
		rmdir(path);
		close(claim);
		return error;
	}
	*ret = NEW(struct scratch);
	**ret = (struct scratch){ TAKE(path), pid, ends[0], -1, claim };
	return NULL;
}

void scratch_destroy(struct scratch *scratch)
{
	if (scratch->file >= 0)
		close(scratch->file);
	/* Children that were forked since hold the socket too, so closing it would not do. */
	shutdown(scratch->lifeline, SHUT_WR);
	while (waitpid(scratch->janitor, NULL, 0) < 0 && errno == EINTR)
		;
	close(scratch->lifeline);
	close(scratch->claim);
	free(scratch->path);
	free(scratch);
}

struct error *scratch_link(struct scratch *scratch, const char *name, const char *path)
{
	SCOPED(free) char *link = xasprintf("%s/%s", scratch->path, name);
	SCOPED(free) char *target = realpath(path, NULL);

	if (!target)
		return error_errno("cannot find %s", name);
	return symlink(target, link) ? spool_failure("create") : NULL;
}

struct error *scratch_start_file(struct scratch *scratch, const char *name)
{
	SCOPED(free) char *path = xasprintf("%s/%s", scratch->path, name);

	if (scratch->file >= 0)
		close(scratch->file);
	scratch->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return scratch->file < 0 ? spool_failure("create") : NULL;
}

struct error *scratch_copy(struct scratch *scratch, const struct source *source, uint64_t offset,
			   uint64_t size)
{
	SCOPED(free) char *block = xrealloc(NULL, MIN(size, BLOCK_SIZE) + 1, 1);

	for (uint64_t done = 0; done < size; done += BLOCK_SIZE) {
		TRY(source_read(source, offset + done, block, MIN(size - done, BLOCK_SIZE)));
		TRY(spool_write_file(scratch->file, block, MIN(size - done, BLOCK_SIZE)));
	}
	return NULL;
}

struct error *scratch_write(struct scratch *scratch, const void *bytes, size_t size)
{
	return spool_write_file(scratch->file, bytes, size);
}

struct error *scratch_fill(struct scratch *scratch, uint8_t byte, uint64_t size)
{
	SCOPED(free) char *block = memset(xrealloc(NULL, BLOCK_SIZE, 1), byte, BLOCK_SIZE);

	for (uint64_t done = 0; done < size; done += BLOCK_SIZE)
		TRY(spool_write_file(scratch->file, block, MIN(size - done, BLOCK_SIZE)));
	return NULL;
}
