/*
 * usage: measure SECONDS COMMAND...
 * Runs COMMAND with its output thrown away, stops it after SECONDS, and prints its wall time, CPU
 * time and peak KiB, then "done" or "stopped". A child starts with its parent's peak memory, so
 * the parent has to be as small as this.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 3)
		errx(2, "usage: measure SECONDS COMMAND...");

	double start = now();
	pid_t child = fork();

	if (child == 0) {
		int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

		if (nowhere < 0 || dup2(nowhere, STDOUT_FILENO) < 0)
			err(2, "/dev/null");
		alarm(strtoul(argv[1], NULL, 10));
		execvp(argv[2], argv + 2);
		err(2, "%s", argv[2]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		err(2, "cannot run %s", argv[2]);

	bool stopped = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;

	if (status && !stopped)
		errx(1, "%s failed", argv[2]);
	printf("%f %f %ld %s\n", now() - start, seconds(usage.ru_utime) + seconds(usage.ru_stime),
	       usage.ru_maxrss, stopped ? "stopped" : "done");
	return 0;
}
