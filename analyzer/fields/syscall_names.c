#include "analyzer/fields/syscall_names.h"

#include "util/text.h"

/* The highest are 32-bit ARM's private calls, from 0xf0000. */
#define SYSCALL_NUMBER_MAX 0xfffff

#ifdef HAVE_LIBSECCOMP
#include <seccomp.h>

#define WHY_NO_NAMES "the recording does not name an architecture that libseccomp knows"

static uint32_t architecture_token(const char *machine)
{
	/* What uname prints, where libseccomp has another name for it. */
	static const char *const aliases[][2] = {
		{ "i?86", "x86" },
		{ "arm64", "aarch64" },
		{ "aarch64*", "aarch64" },
		{ "arm*", "arm" },
	};

	for (size_t i = 0; machine && i < COUNT_OF(aliases); i++) {
		if (text_matches(aliases[i][0], machine))
			return seccomp_arch_resolve_name(aliases[i][1]);
	}
	return machine ? seccomp_arch_resolve_name(machine) : 0;
}

static char *look_up(uint32_t architecture, int number)
{
	return seccomp_syscall_resolve_num_arch(architecture, number);
}
#else
#define WHY_NO_NAMES "this ftally was built without libseccomp"

static uint32_t architecture_token(const char *machine UNUSED)
{
	return 0;
}

static char *look_up(uint32_t architecture UNUSED, int number UNUSED)
{
	return NULL;
}
#endif

void syscall_names_init(struct syscall_names *syscalls, const struct recording *recording,
			struct notes *warnings)
{
	syscalls->names = recording->names;
	syscalls->architecture = architecture_token(recording->architecture);
	map_init(&syscalls->known, 1, sizeof(const char *));
	if (!syscalls->architecture && warnings)
		notes_add(warnings, ".syscall shows numbers, because " WHY_NO_NAMES);
}

void syscall_names_deinit(struct syscall_names *syscalls)
{
	map_deinit(&syscalls->known);
}

const char *syscall_name(struct syscall_names *syscalls, uint64_t number)
{
	bool is_known;

	if (!syscalls->architecture || number > SYSCALL_NUMBER_MAX)
		return NULL;

	const char **name = map_claim(&syscalls->known, MAP_KEY(number), &is_known);

	if (!is_known) {
		SCOPED(free) char *found = look_up(syscalls->architecture, (int)number);

		*name = found ? names_intern(syscalls->names, found, strlen(found)) : NULL;
	}
	return *name;
}
