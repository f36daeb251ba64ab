#include "analyzer/report/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/text.h"

/* Then a line for each file: "CRC32 SIZE NAME". */
#define LEDGER_HEAD "# The files that ftally report wrote here, and may replace.\n"
#define LEDGER_MAX 8192

struct entry {
	char *name, *path;
	struct output *output; /* NULL if it is omitted */
	bool stale;
};

struct folder {
	char *path;
	int fd; /* holds the lock */
	VECTOR(char *) created; /* folders, outermost first */
	bool committed;
	VECTOR(struct entry) entries;
	char ledger[LEDGER_MAX + 1]; /* the last report's */
};

static struct error *not_ours(const char *path)
{
	return error_new("'%s' is in the way: no report wrote it, or it has been changed since; "
			 "move it, or choose another folder",
			 path);
}

/* A report writes only regular files, so it never replaces a link or a pipe. */
static struct error *refuse_special(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && !S_ISREG(status.st_mode) ? not_ours(path) : NULL;
}

static struct error *create_folders(struct folder *folder)
{
	const char *path = folder->path;

	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');

		SCOPED(free) char *part = xstrndup(path, end - path);

		if (mkdir(part, 0777) == 0)
			*VECTOR_PUSH(&folder->created) = TAKE(part);
		else if (errno != EEXIST)
			return error_errno("cannot create the folder '%s'", part);
	}
	return NULL;
}

static struct error *read_ledger(struct folder *folder)
{
	SCOPED(free) char *path = path_join(folder->path, FOLDER_LEDGER);

	TRY(refuse_special(path));

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT ? NULL : error_errno("cannot read '%s'", path);

	struct error *error = read(fd, folder->ledger, LEDGER_MAX) < 0
				      ? error_errno("cannot read '%s'", path)
				      : NULL;

	close(fd);
	return error || text_after(folder->ledger, LEDGER_HEAD) ? error : not_ours(path);
}

struct error *folder_open(const char *path, struct folder **ret)
{
	SCOPED(folder) struct folder *folder = NEW(struct folder);

	folder->path = xstrdup(path);
	folder->fd = -1;
	TRY(create_folders(folder));
	folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0)
		return error_errno("cannot use '%s' as a folder", path);
	/* Some network file systems have no locks, and a lone report needs none. */
	flock(folder->fd, LOCK_EX);
	TRY(read_ledger(folder));
	*ret = TAKE(folder);
	return NULL;
}

void folder_destroy(struct folder *folder)
{
	VECTOR_EACH(entry, &folder->entries) {
		if (entry->output)
			output_destroy(entry->output);
		free(entry->name);
		free(entry->path);
	}
	while (folder->created.count) {
		SCOPED(free) char *path = folder->created.at[--folder->created.count];

		if (!folder->committed)
			rmdir(path);
	}
	if (folder->fd >= 0)
		close(folder->fd);
	free(folder->created.at);
	free(folder->entries.at);
	free(folder->path);
	free(folder);
}

void folder_omit(struct folder *folder, const char *name)
{
	*VECTOR_PUSH(&folder->entries) =
		(struct entry){ xstrdup(name), path_join(folder->path, name) };
}

struct error *folder_add(struct folder *folder, const char *name, struct output **ret)
{
	folder_omit(folder, name);

	struct entry *entry = &folder->entries.at[folder->entries.count - 1];

	TRY(refuse_special(entry->path));
	TRY(output_open(entry->path, &entry->output));
	*ret = entry->output;
	return NULL;
}

/* The ledger's line for the file that is open as FD. NULL, with errno set, if it cannot be read. */
static char *ledger_line_of(int fd, const char *name)
{
	unsigned char block[1 << 16];
	unsigned long sum = 0;
	off_t size = 0;
	ssize_t length;

	while ((length = pread(fd, block, sizeof(block), size)) > 0) {
		sum = crc32(sum, block, length);
		size += length;
	}
	return length ? NULL : xasprintf("%08lx %" PRIu64 " %s\n", sum, (uint64_t)size, name);
}

static char *ledger_line(const char *path, const char *name)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	char *line = ledger_line_of(fd, name);

	close(fd);
	return line;
}

static struct error *check_replaceable(const struct folder *folder, const struct entry *entry,
				       struct text *ledger)
{
	TRY(output_finish(entry->output));

	SCOPED(free) char *new_line = ledger_line_of(entry->output->draft->fd, entry->name);

	if (!new_line)
		return error_errno("cannot read back '%s'", entry->path);
	text_add(ledger, new_line, strlen(new_line));

	SCOPED(free) char *old_line = ledger_line(entry->path, entry->name);

	if (!old_line)
		return errno == ENOENT ? NULL : error_errno("cannot read '%s'", entry->path);
	/*
	 * A file that the ledger does not list may be replaced by an identical one. That happens
	 * after a report was copied without its ledger.
	 */
	if (strstr(folder->ledger, old_line) || text_equal(old_line, new_line))
		return NULL;
	return not_ours(entry->path);
}

static void check_stale(const struct folder *folder, struct entry *entry, struct notes *warnings)
{
	struct stat status;

	if (lstat(entry->path, &status))
		return;

	SCOPED(free)
	char *line = S_ISREG(status.st_mode) ? ledger_line(entry->path, entry->name) : NULL;

	entry->stale = line && strstr(folder->ledger, line);
	if (!entry->stale)
		notes_add(warnings, "'%s' is no part of this report, and is left as it is",
			  entry->path);
}

static struct error *put_in_place(struct folder *folder)
{
	VECTOR_EACH(entry, &folder->entries) {
		if (entry->output && !draft_give_name(entry->output->draft))
			return error_errno("cannot write '%s'", entry->path);
	}
	VECTOR_EACH(entry, &folder->entries) {
		if (entry->output)
			TRY(output_commit(entry->output));
		else if (entry->stale && unlink(entry->path))
			return error_errno("cannot remove '%s', which an earlier report left",
					   entry->path);
	}
	folder->committed = true;
	return NULL;
}

struct error *folder_commit(struct folder *folder, struct notes *warnings)
{
	SCOPED(free) struct text ledger = { 0 };
	struct output *output;
	sigset_t all, before;

	text_printf(&ledger, LEDGER_HEAD);
	VECTOR_EACH(entry, &folder->entries) {
		if (entry->output)
			TRY(check_replaceable(folder, entry, &ledger));
		else
			check_stale(folder, entry, warnings);
	}
	TRY(folder_add(folder, FOLDER_LEDGER, &output));
	output_text(output, ledger.at);
	TRY(output_finish(output));

	/* Only names are left to change. A signal between two files would mix two reports. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	struct error *error = put_in_place(folder);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}
