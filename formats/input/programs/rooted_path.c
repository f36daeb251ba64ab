/* openat2() with RESOLVE_IN_ROOT does this too, but needs Linux 5.6, and it would open a device. */
#include "formats/input/programs/rooted_path.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"

/* The kernel's own limit. */
#define LINKS_MAX 40
#define DEPTH_MAX 64

struct walk {
	int folders[DEPTH_MAX + 1]; /* from the root, which is not ours, down to the current one */
	size_t depth;
	char *path;
	char *rest; /* of the path; NULL after its last name */
	int links;
};

static void climb_to(struct walk *walk, size_t depth)
{
	while (walk->depth > depth)
		close(walk->folders[walk->depth--]);
}

static void walk_scope_end(struct walk *walk)
{
	climb_to(walk, 0);
	free(walk->path);
}

static bool follow_link(struct walk *walk, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(walk->folders[walk->depth], name, target, sizeof(target));

	if (length <= 0 || length == sizeof(target) || ++walk->links > LINKS_MAX)
		return false;
	if (*target == '/')
		climb_to(walk, 0);

	SCOPED(free) char *old UNUSED = walk->path;

	walk->path =
		xasprintf("%.*s%s%s", (int)length, target, walk->rest ? "/" : "", walk->rest ?: "");
	walk->rest = walk->path;
	return true;
}

static bool descend(struct walk *walk, const char *name)
{
	if (walk->depth == DEPTH_MAX)
		return false;

	int folder = openat(walk->folders[walk->depth], name,
			    O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder >= 0)
		walk->folders[++walk->depth] = folder;
	return folder >= 0;
}

int rooted_open(int root, const char *path)
{
	SCOPED(walk) struct walk walk = { { root }, .path = xstrdup(path) };

	walk.rest = walk.path;
	for (const char *name; (name = strsep(&walk.rest, "/"));) {
		int folder = walk.folders[walk.depth];
		struct stat status;

		if (text_equal(name, "..") && walk.depth)
			climb_to(&walk, walk.depth - 1);
		if (!*name || text_equal(name, ".") || text_equal(name, ".."))
			continue;
		if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW))
			break;
		/* The flags are for a file that is swapped for a link or a FIFO just now. */
		if (S_ISREG(status.st_mode) && !walk.rest)
			return openat(folder, name,
				      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		if (!(S_ISLNK(status.st_mode) ? follow_link : descend)(&walk, name))
			break;
	}
	return -1;
}
