/*
 * Load for the guest to record, with something for each table.
 *
 * usage: workload DIR
 * A real-time task named "motor" runs ROUNDS times, each time in a span named "frame" that it marks
 * in the top-level buffer, and counts them there, while two threads create and sync files in DIR.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 40
#define BUSY_NS 5000000LL
#define PAUSE_US 45000
#define PRIORITY 70

static atomic_bool done;
static const char *folder;

static void must(int succeeded, const char *what)
{
	if (succeeded)
		return;
	perror(what);
	exit(1);
}

static long long cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void *churn(void *name)
{
	static const char block[8192];

	prctl(PR_SET_NAME, "churn");
	for (int round = 0; !done; round++) {
		char path[256];
		int fd;

		snprintf(path, sizeof(path), "%s/%s%d", folder, (char *)name, round % 8);
		fd = open(path, O_CREAT | O_WRONLY | O_TRUNC, 0644);
		must(fd >= 0 && write(fd, block, sizeof(block)) > 0 && !fsync(fd) && !close(fd),
		     path);
		usleep(3 * PAUSE_US);
	}
	return NULL;
}

static void *motor(void *unused)
{
	struct sched_param parameters = { .sched_priority = PRIORITY };
	int markers = open("/sys/kernel/tracing/trace_marker", O_WRONLY);

	prctl(PR_SET_NAME, "motor");
	must(!sched_setscheduler(0, SCHED_FIFO, &parameters), "SCHED_FIFO");
	for (int round = 0; round < ROUNDS; round++) {
		long long end;

		usleep(PAUSE_US);
		dprintf(markers, "B|%d|frame", getpid());
		for (end = cpu_time() + BUSY_NS; cpu_time() < end;)
			;
		dprintf(markers, "E|%d", getpid());
		dprintf(markers, "C|%d|frames|%d", getpid(), round + 1);
	}
	done = 1;
	return unused;
}

int main(int argc, char **argv)
{
	static char names[][2] = { "a", "b" };
	pthread_t threads[3];

	if (argc != 2)
		return 2;
	folder = argv[1];
	must(!pthread_create(&threads[0], NULL, motor, NULL) &&
		     !pthread_create(&threads[1], NULL, churn, names[0]) &&
		     !pthread_create(&threads[2], NULL, churn, names[1]),
	     "pthread_create");
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
