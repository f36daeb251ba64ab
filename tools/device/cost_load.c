/*
 * A fixed load, and a measure of how much CPU time it leaves over.
 *
 * usage: cost_load DIR SECONDS WARM_UP
 * A real-time loop wakes every millisecond and hands a job to a second thread, while a third writes
 * and syncs a file in DIR every 50 ms. The main thread counts for SECONDS after WARM_UP, and prints
 * the count. With one CPU and a clock that counts instructions, all that recording takes is missing
 * from it.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL

static int jobs[2];

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void sleep_until(long long ns)
{
	struct timespec time = { ns / NS_PER_S, ns % NS_PER_S };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void *control_loop(void *unused)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 70 }))
		err(1, "SCHED_FIFO");
	for (long long release = now(); write(jobs[1], "", 1) == 1; release += NS_PER_MS)
		sleep_until(release);
	return unused;
}

static void *worker(void *unused)
{
	for (char job; read(jobs[0], &job, 1) == 1;)
		;
	return unused;
}

static void *logger(void *folder)
{
	static const char block[8192];

	if (chdir(folder))
		err(1, "%s", (char *)folder);
	for (long long release = now();; release += 50 * NS_PER_MS) {
		int fd = creat("log", 0644);

		if (fd < 0 || write(fd, block, sizeof(block)) < 0 || fsync(fd) || close(fd))
			err(1, "log");
		sleep_until(release);
	}
}

int main(int argc, char **argv)
{
	long long count = 0;
	pthread_t thread;

	if (argc != 4)
		errx(2, "usage: cost_load DIR SECONDS WARM_UP");
	if (pipe(jobs) || pthread_create(&thread, NULL, control_loop, NULL) ||
	    pthread_create(&thread, NULL, worker, NULL) ||
	    pthread_create(&thread, NULL, logger, argv[1]))
		errx(1, "cannot start the load");
	sleep_until(now() + strtol(argv[3], NULL, 10) * NS_PER_S);
	for (long long end = now() + strtol(argv[2], NULL, 10) * NS_PER_S; now() < end; count++) {
		for (volatile int step = 0; step < 1000; step++)
			;
	}
	printf("%lld\n", count);
	return 0;
}
