#include "formats/power/model_file.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "formats/power/kernel_listing.h"
#include "formats/power/power_table.h"
#include "formats/sheet/saved_text.h"
#include "util/whole_file.h"

/* A state's files lie three folders down in a copy of debugfs. */
#define DEPTH_MAX 3
#define FILES_MAX 200000

struct error *power_model_parse(const char *text, struct power_model *model)
{
	TRY((kernel_listing_recognize(text) ? kernel_listing_parse : power_table_parse)(text,
											model));
	return power_model_finish(model);
}

static struct error *read_text(const char *path, struct text *text)
{
	SCOPED(free) struct text bytes = { 0 };

	TRY(whole_file_read(path, POWER_MODEL_MAX_MIB, &bytes));
	saved_text_decode(bytes.at, bytes.count, text);
	return NULL;
}

static bool is_wanted_file(const char *name)
{
	return text_equal(name, "power") || text_equal(name, "cpus") || text_equal(name, "flags") ||
	       text_equal(name, "units");
}

static struct error *list_file(const char *path, struct text *listing)
{
	SCOPED(free) struct text content = { 0 };

	text_add(&content, "", 0);
	TRY(error_wrap(read_text(path, &content), "cannot read '%s'", path));
	if (listing->count + content.count > (size_t)POWER_MODEL_MAX_MIB << 20)
		return error_new("it is larger than the limit of %d MiB", POWER_MODEL_MAX_MIB);
	text_printf(listing, "%s:%.*s\n", path, (int)strcspn(content.at, "\n"), content.at);
	return NULL;
}

/* Appends what `grep -r .` would print of FOLDER. *SEEN counts the files and folders in it. */
/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it */
static struct error *list_folder(const char *folder, int depth, size_t *seen, struct text *listing)
{
	DIR *entries = opendir(folder);
	struct error *error = NULL;

	if (!entries)
		return error_new("cannot read '%s': %s", folder, strerror(errno));
	for (struct dirent *entry; !error && (entry = readdir(entries));) {
		SCOPED(free) char *path = xasprintf("%s/%s", folder, entry->d_name);
		struct stat status;

		if (++*seen > FILES_MAX)
			error = error_new("it passes the limit of %d files", FILES_MAX);
		else if (*entry->d_name == '.' || stat(path, &status))
			continue;
		else if (S_ISDIR(status.st_mode) && depth < DEPTH_MAX)
			error = list_folder(path, depth + 1, seen, listing);
		else if (S_ISREG(status.st_mode) && is_wanted_file(entry->d_name))
			error = list_file(path, listing);
	}
	closedir(entries);
	return error;
}

struct error *power_model_read(const char *path, struct power_model *model)
{
	SCOPED(free) struct text text = { 0 };
	struct stat status;
	size_t seen = 0;

	text_add(&text, "", 0);
	if (stat(path, &status) || !S_ISDIR(status.st_mode)) {
		TRY(read_text(path, &text));
		return power_model_parse(text.at, model);
	}
	TRY(list_folder(path, 0, &seen, &text));
	if (!kernel_listing_recognize(text.at))
		return error_new("the folder is no copy of /sys/kernel/debug/energy_model");
	return power_model_parse(text.at, model);
}
