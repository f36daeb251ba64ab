#include "util/memory_cap.h"

#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "util/memory.h"

#define CAP_PER_ARENA (512 << 20)
/* A library that fails with this much left has asked for too much, as for a garbled length. */
#define AMPLE_ROOM (32 << 20)

/*
 * glibc reserves 64 MiB of addresses for each thread's allocations. Where the cap forbids that, it
 * takes a whole page for every allocation of that thread, and soon runs out.
 */
static void limit_arenas(void)
{
#ifdef M_ARENA_MAX
	struct rlimit cap;

	if (!getrlimit(RLIMIT_AS, &cap) && cap.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, (int)MIN(cap.rlim_cur / CAP_PER_ARENA + 1, 64));
#endif
}

void memory_cap_check(void)
{
	void *room =
		mmap(NULL, AMPLE_ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED)
		out_of_memory();
	munmap(room, AMPLE_ROOM);
}

/*
 * libxlsxwriter uses the result of malloc() unchecked, GLib aborts without it, and a stack that
 * cannot grow is a segmentation fault. With memory to spare, a crash stays a crash.
 */
static void on_crash(int number)
{
	memory_cap_check();
	signal(number, SIG_DFL);
	raise(number);
}

void memory_cap_prepare(void)
{
	static const int signals[] = { SIGSEGV, SIGABRT, SIGTRAP };
	static char stack[64 << 10];

	limit_arenas();
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		struct sigaction ours = { .sa_handler = on_crash, .sa_flags = SA_ONSTACK }, old;

		/* A sanitizer has a handler and a stack of its own. */
		if (sigaction(signals[i], NULL, &old) || old.sa_handler != SIG_DFL)
			return;
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
		sigaction(signals[i], &ours, NULL);
	}
}
