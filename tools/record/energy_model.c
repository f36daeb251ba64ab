#include "tools/record/energy_model.h"

#include <glob.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "util/text.h"

#define DEBUGFS "/sys/kernel/debug"

/* NAME is the file's path within debugfs. */
static void add_lines(struct text *model, const char *debugfs, const char *name)
{
	SCOPED(free) char *path = xasprintf("%s%s", debugfs, name);
	SCOPED(free) char *line = NULL;
	FILE *file = fopen(path, "re");
	size_t room = 0;

	if (!file)
		return;
	while (getline(&line, &room, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (*line)
			text_printf(model, DEBUGFS "%s:%s\n", name, line);
	}
	fclose(file);
}

/* There is a folder for each performance domain, and within that one for each frequency. */
static char *read_from(const char *debugfs)
{
	static const char *const patterns[] = { "*/*", "*/*/*" };
	struct text model = {};

	for (size_t i = 0; i < COUNT_OF(patterns); i++) {
		SCOPED(free) char *pattern = xasprintf("%s/energy_model/%s", debugfs, patterns[i]);
		glob_t found;

		if (glob(pattern, 0, NULL, &found))
			continue;
		for (size_t file = 0; file < found.gl_pathc; file++)
			add_lines(&model, debugfs, found.gl_pathv[file] + strlen(debugfs));
		globfree(&found);
	}
	return model.at;
}

char *energy_model_read(void)
{
	const char *debugfs = getenv("FTALLY_DEBUGFS"), *tracefs = getenv("FTALLY_TRACEFS");
	struct statfs mounted;
	char *model;

	if (debugfs && *debugfs)
		return read_from(debugfs);
	/* FTALLY_TRACEFS promises that nothing is mounted. */
	if ((tracefs && *tracefs) || statfs(DEBUGFS, &mounted) || mounted.f_type != SYSFS_MAGIC ||
	    mount("nodev", DEBUGFS, "debugfs", 0, NULL))
		return read_from(DEBUGFS);
	model = read_from(DEBUGFS);
	umount(DEBUGFS);
	return model;
}
