#include "formats/input/programs/symfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/input/programs/demangle.h"
#include "formats/input/programs/elf_reader.h"
#include "formats/input/programs/rooted_path.h"
#include "util/map.h"

#define PATHS_LISTED 3
/* No real name is longer, and the demangler's work grows faster than the length. */
#define MANGLED_MAX 4096

enum verdict {
	IS_CHECKED, /* or it is no file, as "[vdso]" */
	IS_UNCHECKED,
	HAS_NO_FOLDER,
	IS_MISSING,
	IS_UNREADABLE,
	IS_OTHER_BUILD,
	VERDICTS
};

/* What the folder has for one struct program. */
struct found_program {
	const char *path;
	enum verdict verdict;
	const struct elf_file *code; /* NULL unless it can be used */
	const struct elf_file *symbols; /* the same, or its debug file */
};

struct symfs {
	int root; /* -1 without a folder */
	struct names *names;
	pthread_mutex_t lock;
	struct map programs; /* from a path and a build id to a struct found_program */
	struct map files; /* from a device and an inode to a struct elf_file *, which may be NULL */
};

struct error *symfs_create(const char *folder, struct names *names, struct symfs **ret)
{
	int root = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (folder && root < 0)
		return error_new("%s", strerror(errno));
	*ret = NEW(struct symfs);
	**ret = (struct symfs){ root, names, PTHREAD_MUTEX_INITIALIZER };
	map_init(&(*ret)->programs, 2, sizeof(struct found_program));
	map_init(&(*ret)->files, 2, sizeof(struct elf_file *));
	return NULL;
}

void symfs_destroy(struct symfs *symfs)
{
	MAP_EACH(struct elf_file *, file, &symfs->files)
		elf_file_scope_end(file);
	map_deinit(&symfs->files);
	map_deinit(&symfs->programs);
	if (symfs->root >= 0)
		close(symfs->root);
	free(symfs);
}

/* False if there is no such file. One that many paths lead to is read once. */
static bool load_file(struct symfs *symfs, const char *path, const struct elf_file **ret)
{
	int fd = rooted_open(symfs->root, path);
	struct stat status;

	*ret = NULL;
	if (fd < 0)
		return false;
	if (!fstat(fd, &status)) {
		bool was_known;
		struct elf_file **file =
			map_claim(&symfs->files, MAP_KEY(status.st_dev, status.st_ino), &was_known);

		if (!was_known)
			*file = elf_file_read(fd, symfs->names);
		*ret = *file;
	}
	close(fd);
	return true;
}

/* Where Debian, Fedora and Yocto put the symbols that they strip from the file at PATH. */
static const struct elf_file *find_debug_file(struct symfs *symfs, const char *path,
					      const struct elf_file *stripped)
{
	const char *id = stripped->build_id, *name = strrchr(path, '/') + 1;
	SCOPED(free)
	char *by_id = xasprintf("/usr/lib/debug/.build-id/%.2s/%.*s.debug", id,
				(int)(2 * stripped->build_id_size - 2), id + 2);
	SCOPED(free) char *by_path = xasprintf("/usr/lib/debug%s.debug", path);
	SCOPED(free) char *beside = xasprintf("%.*s.debug/%s", (int)(name - path), path, name);
	const char *const places[] = { by_id, by_path, beside };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		const struct elf_file *file;

		if (load_file(symfs, places[i], &file) && file && file->build_id == id &&
		    !file->is_stripped)
			return file;
	}
	return NULL;
}

static struct found_program find_program(struct symfs *symfs, const struct program *program)
{
	const char *path = program->path;
	const struct elf_file *file, *debug = NULL;

	if (*path != '/')
		return (struct found_program){ path, IS_CHECKED };
	if (symfs->root < 0)
		return (struct found_program){ path, HAS_NO_FOLDER };
	if (!load_file(symfs, path, &file))
		return (struct found_program){ path, IS_MISSING };
	if (!file)
		return (struct found_program){ path, IS_UNREADABLE };
	if (program->build_id && program->build_id != file->build_id)
		return (struct found_program){ path, IS_OTHER_BUILD };
	if (file->is_stripped && file->build_id)
		debug = find_debug_file(symfs, path, file);
	return (struct found_program){ path, program->build_id ? IS_CHECKED : IS_UNCHECKED, file,
				       debug ?: file };
}

const char *function_name_shown(struct names *names, const char *name)
{
	char plain[FRAME_NAME_MAX];
	size_t length =
		strnlen(name, MANGLED_MAX) < MANGLED_MAX ? demangle(name, plain, sizeof(plain)) : 0;

	return names_intern(names, length ? plain : name, length ?: strnlen(name, FRAME_NAME_MAX));
}

static const char *find_function(struct symfs *symfs, const struct user_frame *frame)
{
	const struct program *program = &frame->program;
	struct found_program *found = map_insert(
		&symfs->programs, MAP_KEY((uintptr_t)program->path, (uintptr_t)program->build_id));
	uint64_t address;

	if (!found->path)
		*found = find_program(symfs, program);
	if (!found->code || !elf_file_address(found->code, frame->offset, &address))
		return NULL;

	/* A signal handler returns to the very start of a function, which no call precedes. */
	struct elf_function *function =
		elf_file_function(found->symbols, address - frame->is_return)
			?: elf_file_function(found->symbols, address);

	/* A debug file has no code, and so no stubs. */
	function = function ?: elf_file_function(found->code, address);
	if (function && !function->shown) {
		SCOPED(free)
		char *shown =
			xasprintf("%s%s", function_name_shown(symfs->names, function->name) ?: "",
				  function->is_stub ? "@plt" : "");

		function->shown = names_intern(symfs->names, shown, strlen(shown));
	}
	return function ? function->shown : NULL;
}

void stack_add_user_frame(struct stack_builder *builder, struct symfs *symfs,
			  const struct user_frame *frame)
{
	const char *name = NULL, *slash = strrchr(frame->program.path, '/');
	char place[NAME_MAX + sizeof("+0x") + 16];

	if (symfs) {
		pthread_mutex_lock(&symfs->lock);
		name = find_function(symfs, frame);
		pthread_mutex_unlock(&symfs->lock);
	}
	if (!name) {
		snprintf(place, sizeof(place), "%.*s+0x%" PRIx64, NAME_MAX,
			 slash ? slash + 1 : frame->program.path, frame->offset);
		name = place;
	}
	stack_add_name(builder, name, strlen(name));
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* "/a, /b, /c and 7 more", for the caller to free. NULL if no program has this verdict. */
static char *list_paths(const struct symfs *symfs, enum verdict verdict)
{
	SCOPED(free) VECTOR(const char *) paths = { 0 };
	struct text list = { 0 };

	MAP_EACH(struct found_program, found, &symfs->programs) {
		if (found->verdict == verdict)
			*VECTOR_PUSH(&paths) = found->path;
	}
	VECTOR_SORT(&paths, by_text);
	for (size_t i = 0; i < MIN(paths.count, PATHS_LISTED); i++)
		text_list(&list, "%.200s", paths.at[i]);
	if (paths.count > PATHS_LISTED)
		text_printf(&list, " and %zu more", paths.count - PATHS_LISTED);
	return list.at;
}

void symfs_report(const struct symfs *symfs, struct notes *warnings)
{
	static const char *const reasons[VERDICTS] = {
		[HAS_NO_FOLDER] = "give --symfs the recorded machine's root file system",
		[IS_MISSING] = "there is no such file to read under --symfs",
#ifdef HAVE_LIBELF
		[IS_UNREADABLE] = "what --symfs has there is not ELF, is damaged or is too large",
#else
		[IS_UNREADABLE] = "this ftally was built without libelf",
#endif
		[IS_OTHER_BUILD] = "the build id under --symfs is not the one that was recorded",
	};

	for (enum verdict verdict = IS_UNCHECKED; verdict < VERDICTS; verdict++) {
		SCOPED(free) char *paths = list_paths(symfs, verdict);

		if (paths && verdict == IS_UNCHECKED)
			notes_add(
				warnings,
				"the recording has no build id for %s, so the names are right only "
				"if --symfs has the very files that ran",
				paths);
		else if (paths)
			notes_add(warnings, "frames in %s have no symbol: %s", paths,
				  reasons[verdict]);
	}
}
