#include "tools/record/cgroups.h"

#include <dirent.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/events/cgroup.h"
#include "tools/record/tasks.h"

/* Only the true root lacks this file. A container's mount starts further down. */
static bool is_root(const char *folder)
{
	SCOPED(free) char *threads = xasprintf("%s/cgroup.threads", folder);
	SCOPED(free) char *type = xasprintf("%s/cgroup.type", folder);

	return !access(threads, R_OK) && access(type, F_OK);
}

char *cgroups_find_root(void)
{
	const char *given = getenv("FTALLY_CGROUPFS");
	char *root = NULL;

	if (given && *given)
		return is_root(given) ? xstrdup(given) : NULL;

	FILE *mounts = tasks_have_true_pids() ? setmntent("/proc/self/mounts", "re") : NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; !root && (mount = getmntent(mounts));) {
		if (text_equal(mount->mnt_type, "cgroup2") && is_root(mount->mnt_dir))
			root = xstrdup(mount->mnt_dir);
	}
	endmntent(mounts);
	return root;
}

struct thread_listing {
	const char *root;
	struct names *names;
	const struct map *before; /* may be NULL: from a pid to the only path to list it under */
	struct text text;
};

/* PATH is empty for the root. */
static void add_threads(struct thread_listing *listing, const char *path)
{
	SCOPED(free) char *name = xasprintf("%s%s/cgroup.threads", listing->root, path);
	SCOPED(free) char *line = NULL;
	const char *shown = names_intern(listing->names, *path ? path : "/", strlen(path) ?: 1);
	FILE *file = shown ? fopen(name, "re") : NULL;
	bool has_heading = false;
	size_t room = 0;

	if (!file)
		return;
	while (getline(&line, &room, file) > 0) {
		unsigned long pid = strtoul(line, NULL, 10);
		const char **before =
			listing->before ? map_find(listing->before, MAP_KEY(pid)) : &shown;

		if (!before || *before != shown)
			continue;
		if (!has_heading)
			text_printf(&listing->text, "%s\n", shown);
		has_heading = true;
		text_printf(&listing->text, "%lu\n", pid);
	}
	fclose(file);
}

/* The limit on a path's length ends the recursion. */
static void add_tree(struct thread_listing *listing, const char *path)
{
	SCOPED(free) char *name = xasprintf("%s%s", listing->root, path);
	DIR *folder = opendir(name);

	if (!folder)
		return;
	add_threads(listing, path);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || text_equal(entry->d_name, ".") ||
		    text_equal(entry->d_name, ".."))
			continue;

		SCOPED(free) char *child = xasprintf("%s/%s", path, entry->d_name);

		add_tree(listing, child);
	}
	closedir(folder);
}

char *cgroups_list(const char *root)
{
	SCOPED(names) struct names *names = names_create();
	struct thread_listing listing = { root, names };

	add_tree(&listing, "");
	return listing.text.at;
}

char *cgroups_list_unmoved(const char *root, const char *before)
{
	SCOPED(names) struct names *names = names_create();
	SCOPED(free) struct cgroup_list list = {};
	struct map paths;
	struct thread_listing listing = { root, names, &paths };

	cgroup_list_load(&list, names, before ?: "");
	map_init(&paths, 1, sizeof(const char *));
	VECTOR_EACH(listed, &list) {
		bool is_repeated;
		const char **path = map_claim(&paths, MAP_KEY(listed->pid), &is_repeated);

		/* A thread that is listed twice has moved meanwhile. */
		*path = is_repeated ? NULL : listed->path;
	}
	add_tree(&listing, "");
	map_deinit(&paths);
	return listing.text.at;
}
