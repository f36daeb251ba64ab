/*
 * usage: measure SECONDS COMMAND...
 * Runs COMMAND with its output thrown away, and stops it after SECONDS. It prints the wall time,
 * the CPU time, the CPU time of the busiest thread and the peak KiB, then "done" or "stopped". A
 * child starts with its parent's peak memory, so the parent has to be as small as this.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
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

static double cpu_seconds_of_thread(pid_t thread)
{
	char text[96];

	snprintf(text, sizeof(text), "/proc/%d/schedstat", thread);

	FILE *file = fopen(text, "re");

	if (!file || !fgets(text, sizeof(text), file))
		err(2, "cannot read the CPU time of thread %d", thread);
	fclose(file);
	return strtod(text, NULL) / 1e9;
}

static pid_t start(unsigned int bound, char **command)
{
	pid_t child = fork();

	if (child == 0) {
		int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

		if (nowhere < 0 || dup2(nowhere, STDOUT_FILENO) < 0)
			err(2, "/dev/null");
		alarm(bound);
		raise(SIGSTOP);
		execvp(command[0], command);
		err(2, "%s", command[0]);
	}
	/* A thread's own CPU time is gone with it, so each is stopped as it exits. */
	if (child < 0 || waitpid(child, NULL, WUNTRACED) < 0 ||
	    ptrace(PTRACE_SEIZE, child, NULL,
		   PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
			   PTRACE_O_TRACEEXIT) ||
	    kill(child, SIGCONT))
		err(2, "cannot run %s", command[0]);
	return child;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 3)
		errx(2, "usage: measure SECONDS COMMAND...");

	pid_t child = start(strtoul(argv[1], NULL, 10), argv + 2);
	double began = now(), busiest = 0;

	for (pid_t thread = 0; thread != child || WIFSTOPPED(status);) {
		thread = wait4(-1, &status, __WALL, &usage);
		if (thread < 0)
			err(2, "cannot wait for %s", argv[2]);
		if (!WIFSTOPPED(status))
			continue;

		int event = status >> 16;
		double used = event == PTRACE_EVENT_EXIT ? cpu_seconds_of_thread(thread) : 0;

		busiest = used > busiest ? used : busiest;
		ptrace(PTRACE_CONT, thread, NULL, (long)(event ? 0 : WSTOPSIG(status)));
	}

	bool stopped = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;

	if (status && !stopped)
		errx(1, "%s failed", argv[2]);
	printf("%f %f %f %ld %s\n", now() - began,
	       seconds(usage.ru_utime) + seconds(usage.ru_stime), busiest, usage.ru_maxrss,
	       stopped ? "stopped" : "done");
	return 0;
}
