#include "util/leftovers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/number.h"
#include "util/text.h"

#define PREFIX ".ftally-"
#define OPEN_SAFELY (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

char *leftover_name(const char *folder)
{
	static atomic_uint serial;

	return xasprintf("%s/" PREFIX "%d-%u", folder, getpid(), serial++);
}

bool leftover_claim(int fd)
{
	struct stat status;

	/* Where the file system has no locks, nothing is swept either. */
	flock(fd, LOCK_EX);
	return fstat(fd, &status) || status.st_nlink;
}

void leftover_remove(const char *path)
{
	int fd = open(path, OPEN_SAFELY | O_DIRECTORY);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		unlinkat(fd, entry->d_name, 0);
	if (listing)
		closedir(listing);
	else if (fd >= 0)
		close(fd);
	if (rmdir(path))
		unlink(path);
}

/*
 * Whether NAME is a leftover's, and no other process has its pid. ftally 0.1.0 took no locks, so
 * for its drafts the pid is all that tells. In a container, each run may get the same pid.
 */
static bool has_no_owner(const char *name)
{
	const char *at = text_after(name, PREFIX), *end = strchr(name, '\0');
	uint64_t pid, serial;

	if (!at || !number_scan(&at, end, 10, &pid) || pid > INT32_MAX || *at++ != '-' ||
	    !number_scan(&at, end, 10, &serial) || at != end)
		return false;
	return (pid_t)pid == getpid() || (kill((pid_t)pid, 0) && errno == ESRCH);
}

/* An owner in another container or on another host shows only by its lock. */
static void remove_unless_claimed(const char *folder, const char *name)
{
	SCOPED(free) char *path = xasprintf("%s/%s", folder, name);
	int fd = open(path, OPEN_SAFELY);

	if (fd < 0)
		return;
	if (!flock(fd, LOCK_SH | LOCK_NB))
		leftover_remove(path);
	close(fd);
}

/* One command may write thousands of files into one folder, which is then listed only once. */
static bool was_just_swept(const char *folder)
{
	static atomic_ulong last;
	struct stat status;

	if (stat(folder, &status))
		return false;

	unsigned long identity = status.st_ino * 1000003 + status.st_dev;

	return atomic_exchange(&last, identity) == identity;
}

void leftovers_sweep(const char *folder)
{
	DIR *listing = was_just_swept(folder) ? NULL : opendir(folder);

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (has_no_owner(entry->d_name))
			remove_unless_claimed(folder, entry->d_name);
	}
	closedir(listing);
}
