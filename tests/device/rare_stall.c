/*
 * usage: rare_stall calm|preempt|hang|marker|tracing-off EVERY CYCLES
 * The real-time loop `servo` does a short "job" in each of CYCLES periods. In every EVERY-th job,
 * `radar` keeps it off its CPU, or else `config` takes its mutex for good. With `marker` and
 * `tracing-off`, servo tells of a late job in that way, as cyclictest does.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
/* An emulated board is slow, and must not miss a deadline by itself. */
#define PERIOD (200 * MS)
#define STALL (700 * MS)
#define TRACEFS "/sys/kernel/tracing/"

static sem_t strike;
static pthread_mutex_t mutex;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void spin(int64_t length)
{
	for (int64_t end = now() + length; now() < end;)
		;
}

static void become(const char *name, int priority)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (prctl(PR_SET_NAME, name) || sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    sched_setscheduler(0, SCHED_FIFO,
			       &(struct sched_param){ .sched_priority = priority })) {
		perror(name);
		exit(2);
	}
}

static void *radar(void *unused)
{
	become("radar", 90);
	while (!sem_wait(&strike))
		spin(STALL);
	return unused;
}

static void *config(void *unused)
{
	become("config", 10);
	sem_wait(&strike);
	pthread_mutex_lock(&mutex);
	for (;;)
		spin(STALL);
	return unused;
}

static void tell(const char *file, const char *text)
{
	int fd = open(file, O_WRONLY | O_CLOEXEC);

	/* This fails while the recorder has the buffer switched off. */
	dprintf(fd, "%s\n", text);
	close(fd);
}

int main(int argc, char **argv)
{
	pthread_mutexattr_t inherits;
	pthread_t culprit;

	if (argc != 4)
		return 2;

	const char *kind = argv[1];
	long every = strtol(argv[2], NULL, 10), cycles = strtol(argv[3], NULL, 10);

	sem_init(&strike, 0, 0);
	pthread_mutexattr_init(&inherits);
	pthread_mutexattr_setprotocol(&inherits, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&mutex, &inherits);
	pthread_create(&culprit, NULL, strcmp(kind, "hang") ? radar : config, NULL);
	usleep(100000);
	become("servo", 80);

	int64_t release = now();

	for (long cycle = 1; cycle <= cycles; cycle++) {
		while (release <= now())
			release += PERIOD;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ release / (1000 * MS), release % (1000 * MS) },
				NULL);
		tell(TRACEFS "trace_marker", "B|1|job");
		pthread_mutex_lock(&mutex);
		spin(MS);
		pthread_mutex_unlock(&mutex);
		if (cycle % every == 0 && strcmp(kind, "calm") != 0)
			sem_post(&strike);
		tell(TRACEFS "trace_marker", "E");
		if (now() - release > STALL && !strcmp(kind, "marker"))
			tell(TRACEFS "trace_marker", "servo is late");
		if (now() - release > STALL && !strcmp(kind, "tracing-off"))
			tell(TRACEFS "tracing_on", "0");
	}
	return 0;
}
