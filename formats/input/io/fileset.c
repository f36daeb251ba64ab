#include "formats/input/io/fileset.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/text.h"

/* As deep as instances/NAME/events/SYSTEM/EVENT/. It also ends a loop of links. */
#define SCAN_DEPTH 5

void fileset_destroy(struct fileset *folder)
{
	VECTOR_EACH(member, &folder->members) {
		fileset_close(folder, member);
		free(member->path);
	}
	if (folder->spool)
		spool_destroy(folder->spool);
	free(folder->members.at);
	free(folder->directory);
	free(folder->damage);
	free(folder);
}

struct error *fileset_count_entry(struct fileset *folder)
{
	if (++folder->entries > MEMBERS_MAX)
		return error_new("it holds more than %d files, which is the limit", MEMBERS_MAX);
	return NULL;
}

void fileset_add(struct fileset *folder, const char *path, struct source source, bool cut)
{
	while (text_after(path, "./") || *path == '/')
		path++;
	*VECTOR_PUSH(&folder->members) = (struct member){ xstrdup(path), source, cut };
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct member *)left)->path, ((const struct member *)right)->path);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_paths(a, b) ?: ORDER(a->source.start, b->source.start);
}

void fileset_sort(struct fileset *folder)
{
	size_t kept = 0;

	VECTOR_SORT(&folder->members, compare_members);
	VECTOR_EACH(member, &folder->members) {
		if (kept && text_equal(folder->members.at[kept - 1].path, member->path))
			free(folder->members.at[--kept].path);
		folder->members.at[kept++] = *member;
	}
	folder->members.count = kept;
}

struct member *fileset_find(const struct fileset *folder, const char *prefix, const char *name)
{
	SCOPED(free) char *path = xasprintf("%s%s", prefix, name);

	if (!folder->members.count)
		return NULL;
	return bsearch(&(struct member){ .path = path }, folder->members.at, folder->members.count,
		       sizeof(struct member), compare_paths);
}

struct error *refuse_live_tracefs(const char *path)
{
	struct statfs system;

	/* Before Linux 4.1 the same files were part of debugfs. */
	if (statfs(path, &system) ||
	    (system.f_type != TRACEFS_MAGIC && system.f_type != DEBUGFS_MAGIC))
		return NULL;
	return error_new("it is in the running kernel's tracefs, and only recordings are read; "
			 "save one with 'cat trace >FILE' or 'trace-cmd extract'");
}

static bool is_listed(const char *name, const char *const *list)
{
	while (*list && !text_matches(*list, name))
		list++;
	return *list;
}

static bool is_directory(DIR *parent, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(parent), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static void listing_scope_end(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

/* PREFIX is empty or ends in a slash. */
static struct error *scan(struct fileset *folder, const char *prefix, unsigned int depth,
			  const char *const *subfolders)
{
	SCOPED(free) char *place = xasprintf("%s/%s", folder->directory, prefix);

	TRY(refuse_live_tracefs(place));

	SCOPED(listing) DIR *listing = opendir(place);

	if (!listing)
		return error_errno("cannot list '%s'", place);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		bool directory = is_directory(listing, entry);
		SCOPED(free)
		char *path = xasprintf("%s%s%s", prefix, entry->d_name, directory ? "/" : "");

		if (entry->d_name[0] == '.')
			continue;
		TRY(fileset_count_entry(folder));
		if (!directory)
			fileset_add(folder, path, (struct source){ .fd = -1 }, false);
		else if (depth ? depth < SCAN_DEPTH : is_listed(entry->d_name, subfolders))
			TRY(scan(folder, path, depth + 1, subfolders));
	}
	return NULL;
}

struct error *fileset_scan(const char *directory, const char *const *subfolders,
			   struct fileset **ret)
{
	SCOPED(fileset) struct fileset *folder = NEW(struct fileset);

	folder->directory = xstrdup(directory);
	TRY(scan(folder, "", 0, subfolders));
	fileset_sort(folder);
	*ret = TAKE(folder);
	return NULL;
}

/* Every CPU's file stays open, and a large machine has more CPUs than the usual soft limit. */
static int open_one_of_many(const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	int fd = open(path, flags);
	struct rlimit limit;

	if (fd >= 0 || errno != EMFILE || getrlimit(RLIMIT_NOFILE, &limit))
		return fd;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return open(path, flags);
}

struct error *fileset_open(const struct fileset *folder, struct member *member)
{
	if (member->source.fd >= 0)
		return NULL;

	SCOPED(free) char *path = xasprintf("%s/%s", folder->directory, member->path);
	struct stat status;

	TRY(error_wrap(refuse_live_tracefs(path), "%s", member->path));
	member->source.fd = open_one_of_many(path);
	if (member->source.fd < 0 || fstat(member->source.fd, &status))
		return error_errno("cannot open %s", member->path);
	if (!S_ISREG(status.st_mode))
		return error_new("%s is not a regular file", member->path);
	member->source.size = status.st_size;
	return NULL;
}

void fileset_close(const struct fileset *folder, struct member *member)
{
	if (!folder->directory || member->source.fd < 0)
		return;
	close(member->source.fd);
	member->source.fd = -1;
}
