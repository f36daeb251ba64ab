#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"

/* The drafts to remove if the program ends early. Only a signal handler needs this to be global. */
static _Atomic(const char *) drafts[32];

static void remove_drafts(void)
{
	for (size_t i = 0; i < COUNT_OF(drafts); i++) {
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
	atexit(remove_drafts);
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

/* A link stays a link: what it points to is replaced, or created. */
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

static int open_draft(struct output *output, const char *path, const struct stat *old)
{
	output->target = follow_links(path);
	if (old && access(path, W_OK))
		return -1;
	watch_for_the_end();
	for (unsigned int attempt = 0;; attempt++) {
		SCOPED(free)
		char *draft = xasprintf("%.*s.ftally-%d-%u", (int)folder_length(output->target),
					output->target, getpid(), attempt);
		int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

		if (fd < 0 && errno == EEXIST)
			continue;
		if (fd < 0)
			return -1;
		output->draft = TAKE(draft);
		replace_draft(NULL, output->draft);
		/* Only root can keep another user's ownership, and some file systems have no modes.
		 */
		if (old) {
			int ignored UNUSED = fchown(fd, old->st_uid, old->st_gid);

			fchmod(fd, old->st_mode & 0777);
		}
		return fd;
	}
}

static int open_path(struct output *output, const char *path)
{
	struct stat old;

	if (stat(path, &old))
		return errno == ENOENT && *path ? open_draft(output, path, NULL) : -1;
	/* /dev/stdout may lead to a regular file, but whoever opened that expects it to stay. */
	if (text_after(path, "/dev/std") || text_after(path, "/dev/fd/") ||
	    text_after(path, "/proc/"))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	return S_ISREG(old.st_mode) ? open_draft(output, path, &old)
				    : open(path, O_WRONLY | O_CLOEXEC);
}

struct error *output_open(const char *path, struct output **ret)
{
	SCOPED(output) struct output *output = NEW(struct output);
	bool standard = !path || text_equal(path, "-");

	output->name = standard ? xstrdup("standard output") : xasprintf("'%s'", path);
	output->buffer = output->at = xrealloc(NULL, 2, OUTPUT_ROOM);
	output->end = output->buffer + 2 * OUTPUT_ROOM;
	output->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : open_path(output, path);
	if (output->fd < 0)
		return error_errno("cannot write %s", output->name);
	*ret = TAKE(output);
	return NULL;
}

void output_flush(struct output *output)
{
	for (const char *at = output->buffer; at < output->at && !output->failure;) {
		ssize_t written = write(output->fd, at, output->at - at);

		if (written >= 0)
			at += written;
		else if (errno != EINTR)
			output->failure = errno;
	}
	output->at = output->buffer;
}

struct error *output_finish(struct output *output)
{
	if (output->fd >= 0) {
		output_flush(output);
		/* Without this, a power cut after the rename could leave an empty file. */
		if (output->draft && !output->failure && fsync(output->fd) && errno != EINVAL)
			output->failure = errno;
		if (close(output->fd) && !output->failure)
			output->failure = errno;
		output->fd = -1;
	}
	errno = output->failure;
	return output->failure ? error_errno("cannot write %s", output->name) : NULL;
}

static void forget_draft(struct output *output)
{
	replace_draft(output->draft, NULL);
	free(TAKE(output->draft));
}

struct error *output_commit(struct output *output)
{
	TRY(output_finish(output));
	if (!output->draft)
		return NULL;
	if (rename(output->draft, output->target))
		return error_errno("cannot write %s", output->name);
	forget_draft(output);
	return NULL;
}

void output_destroy(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (output->draft) {
		unlink(output->draft);
		forget_draft(output);
	}
	free(output->buffer);
	free(output->name);
	free(output->target);
	free(output);
}

void output_write(struct output *output, const void *bytes, size_t size)
{
	for (size_t done = 0, step; done < size; done += step) {
		step = MIN(size - done, OUTPUT_ROOM);
		memcpy(output_reserve(output, step), (const char *)bytes + done, step);
		output->at += step;
	}
}

void output_text(struct output *output, const char *text)
{
	output_write(output, text, strlen(text));
}

void output_printf(struct output *output, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	SCOPED(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	output_text(output, text);
}
