/*
 * A known number of calls of one kernel function, from a thread that is not its process's first.
 *
 * usage: unlinks DIR
 * The thread "remover" creates and removes FILES files in DIR, then tries to remove one that is not
 * there. It prints the ids of its process and of itself, and is gone before the recording ends.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FILES 3

/* Returns NULL, or else the path that it failed on. */
static void *remover(void *folder)
{
	static char path[256];

	prctl(PR_SET_NAME, "remover");
	printf("%d %d\n", getpid(), gettid());
	snprintf(path, sizeof(path), "%s/victim", (char *)folder);
	for (int file = 0; file < FILES; file++) {
		if (close(creat(path, 0644)) || unlink(path))
			return path;
	}
	return unlink(path) ? NULL : path;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	void *failure;

	if (argc != 2 || pthread_create(&thread, NULL, remover, argv[1]) ||
	    pthread_join(thread, &failure))
		return 2;
	if (failure)
		perror(failure);
	return failure ? 1 : 0;
}
