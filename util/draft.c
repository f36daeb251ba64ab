#include "util/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "util/leftovers.h"

/* The named drafts, to remove if the program ends early. A signal handler needs them global. */
static _Atomic(const char *) drafts[32];
static pid_t owner; /* They are not for a forked child to remove. */

static void remove_drafts(void)
{
	for (size_t i = 0; getpid() == owner && i < COUNT_OF(drafts); i++) {
		const char *draft = drafts[i];

		if (draft)
			unlink(draft);
	}
}

/*
 * The handler stays installed until the drafts are removed, because timeout(1) sends its signal
 * twice and another thread may receive the second.
 */
static void on_signal(int number)
{
	remove_drafts();
	signal(number, SIG_DFL);
	raise(number);
}

static void watch_for_the_end(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ };
	static atomic_flag watching = ATOMIC_FLAG_INIT;

	if (atomic_flag_test_and_set(&watching))
		return;
	owner = getpid();
	atexit(remove_drafts);
	at_quick_exit(remove_drafts);
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		struct sigaction ours = { .sa_handler = on_signal }, old;

		/* A signal that is already ignored or handled is left as it is. */
		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &ours, NULL);
	}
}

static void replace_draft(const char *old, const char *new)
{
	for (size_t i = 0; i < COUNT_OF(drafts); i++) {
		const char *expected = old;

		if (atomic_compare_exchange_strong(&drafts[i], &expected, new))
			return;
	}
}

static size_t folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (size_t)(slash + 1 - path) : 0;
}

static char *follow_links(const char *path)
{
	char *target = xstrdup(path);
	char link[PATH_MAX];
	ssize_t length;

	for (int hops = 0; hops < 40 && (length = readlink(target, link, sizeof(link))) > 0;
	     hops++) {
		SCOPED(free) char *from = target;

		target = xasprintf("%.*s%.*s", link[0] == '/' ? 0 : (int)folder_length(from), from,
				   (int)length, link);
	}
	return target;
}

/* Takes ownership of NAME. */
static void note_name(struct draft *draft, char *name)
{
	watch_for_the_end();
	free(draft->path);
	draft->path = name;
	draft->is_named = true;
	replace_draft(NULL, name);
}

static void forget_name(struct draft *draft)
{
	replace_draft(draft->path, NULL);
	draft->is_named = false;
}

static void discard(struct draft *draft)
{
	if (draft->is_named) {
		unlink(draft->path);
		forget_name(draft);
	}
	if (draft->fd >= 0)
		close(draft->fd);
	draft->fd = -1;
	free(TAKE(draft->path));
}

bool draft_give_name(struct draft *draft)
{
	while (!draft->is_named) {
		SCOPED(free) char *name = leftover_name(draft->folder);

		if (!linkat(AT_FDCWD, draft->path, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
			note_name(draft, TAKE(name));
		else if (errno != EEXIST)
			return false;
	}
	return true;
}

static bool open_nameless(struct draft *draft)
{
	struct stat status;

	draft->fd = open(draft->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	if (draft->fd < 0)
		return false;
	draft->path = xasprintf("/proc/self/fd/%d", draft->fd);
	leftover_claim(draft->fd);
	/* Before Linux 6.0, a file system without ACLs ignores the umask for such a file. */
	return !fstat(draft->fd, &status) && !(status.st_mode & S_IWOTH);
}

/* Naming takes /proc and the right to make links. Finding that out at the end would be too late. */
static bool can_be_nameless(struct draft *draft)
{
	bool works = open_nameless(draft) && draft_give_name(draft);

	discard(draft);
	return works;
}

static bool open_named(struct draft *draft)
{
	do {
		SCOPED(free) char *name = leftover_name(draft->folder);

		discard(draft);
		draft->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (draft->fd >= 0)
			note_name(draft, TAKE(name));
		else if (errno != EEXIST)
			return false;
	} while (draft->fd < 0 || !leftover_claim(draft->fd));
	return true;
}

struct draft *draft_create(const char *path, const struct stat *old)
{
	if (old && access(path, W_OK))
		return NULL;

	struct draft *draft = NEW(struct draft);

	draft->fd = -1;
	draft->target = follow_links(path);

	size_t length = folder_length(draft->target);

	draft->folder = length ? xstrndup(draft->target, MAX(length - 1, 1)) : xstrdup(".");
	leftovers_sweep(draft->folder);
	if (!(can_be_nameless(draft) && open_nameless(draft)) && !open_named(draft)) {
		int cause = errno;

		draft_destroy(draft);
		errno = cause;
		return NULL;
	}
	/* Only root can keep another user's ownership, and some file systems have no modes. */
	if (old) {
		int ignored UNUSED = fchown(draft->fd, old->st_uid, old->st_gid);

		fchmod(draft->fd, old->st_mode & 0777);
	}
	return draft;
}

bool draft_put_in_place(struct draft *draft)
{
	if (!draft_give_name(draft) || rename(draft->path, draft->target))
		return false;
	forget_name(draft);
	return true;
}

void draft_destroy(struct draft *draft)
{
	discard(draft);
	free(draft->target);
	free(draft->folder);
	free(draft);
}
