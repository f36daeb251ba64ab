#include "analyzer/machine/processes.h"

#include "formats/events/sched.h"

/* The kernel's clone flags, which are the same on every architecture. */
#define CLONE_FLAG_SIGNAL 0xff
#define CLONE_FLAG_THREAD 0x10000
#define CLONE_FLAGS_OF_THREAD (CLONE_FLAG_THREAD | 0x800 /* SIGHAND */ | 0x100 /* VM */)
/* SIGCHLD is 17, but 18 on MIPS and 20 on Alpha and SPARC. */
#define EXIT_SIGNAL_MAX 20

struct new_task {
	const char *comm;
	uint64_t clone_flags;
	int32_t pid;
};

/* clang-format off */
static const struct tracepoint task_newtask = {
	"task", "task_newtask",
	FIELDS(FIELD(new_task, pid, FIELD_INT), FIELD(new_task, comm, FIELD_COMM),
	       FIELD(new_task, clone_flags, FIELD_ADDRESS)),
};
/* clang-format on */

static const struct tracepoint sched_process_exec = { "sched", "sched_process_exec", NO_FIELDS };

struct thread {
	int32_t tgid; /* PID_UNKNOWN leaves it to hindsight and to the recording's list */
	uint32_t births; /* how many threads with this pid the recording has seen created */
	bool awaits_fork; /* task_newtask has come, and its sched_process_fork has not */
};

/* The fact that a thread is the first of its process. No analysis's key has a negative pid. */
#define LEADER_KEY(pid, births) MAP_KEY(-(int64_t)(pid), births)

static int32_t tgid_of(const struct processes *processes, int32_t pid)
{
	const struct thread *thread = map_find(&processes->by_pid, MAP_KEY(pid));

	if (thread && thread->tgid != PID_UNKNOWN)
		return thread->tgid;
	if (map_find(&processes->hindsight->facts, LEADER_KEY(pid, thread ? thread->births : 0)))
		return pid;
	return recording_tgid(processes->recording, pid);
}

/* NULL if no thread can have that pid. */
static struct thread *thread_of(struct processes *processes, int32_t pid)
{
	if (pid <= 0 || !pid_is_possible(pid))
		return NULL;

	struct thread *thread = map_find(&processes->by_pid, MAP_KEY(pid));

	if (!thread) {
		thread = map_insert(&processes->by_pid, MAP_KEY(pid));
		thread->tgid = PID_UNKNOWN;
	}
	return thread;
}

static void on_new_task(void *state, const struct event *event)
{
	const struct new_task *task = EVENT_FIELDS(new_task, event);
	uint64_t flags = task->clone_flags;
	int32_t tgid = PID_UNKNOWN;

	/* Flags that fit neither case were printed in decimal, or are garbled. */
	if ((flags & (CLONE_FLAGS_OF_THREAD | CLONE_FLAG_SIGNAL)) == CLONE_FLAGS_OF_THREAD)
		tgid = tgid_of(state, event->pid);
	else if (!(flags & CLONE_FLAG_THREAD) && (flags & CLONE_FLAG_SIGNAL) <= EXIT_SIGNAL_MAX)
		tgid = task->pid;

	struct thread *child = thread_of(state, task->pid);

	if (child)
		*child = (struct thread){ tgid, child->births + 1, true };
}

/* A fork does not say whether it makes a thread, but it outdates what was known of that pid. */
static void on_fork(void *state, const struct event *event)
{
	struct thread *child = thread_of(state, EVENT_FIELDS(fork, event)->child_pid);

	if (child && child->awaits_fork)
		child->awaits_fork = false;
	else if (child)
		*child = (struct thread){ PID_UNKNOWN, child->births + 1 };
}

/*
 * Whichever thread calls exec, it logs this with the pid of its process's first thread. So that pid
 * has led its process from its birth, and a second pass gives it the time before the exec too.
 */
static void on_exec(void *state, const struct event *event)
{
	struct processes *processes = state;
	struct thread *thread = thread_of(processes, event->pid);

	if (!thread)
		return;
	if (tgid_of(processes, event->pid) == PID_UNKNOWN) {
		map_insert(&processes->hindsight->facts, LEADER_KEY(event->pid, thread->births));
		processes->hindsight->wants_another_pass = true;
	}
	*thread = (struct thread){ event->pid, thread->births };
}

const struct subscription process_events[] = {
	{ &task_newtask, on_new_task },
	{ &sched_process_fork, on_fork },
	{ &sched_process_exec, on_exec },
	{ NULL },
};

key_value processes_tgid(void *state, key_value pid)
{
	struct processes *processes = state;

	/* The idle tasks are process 0. */
	if (!pid || pid > INT32_MAX)
		return pid ? KEY_UNKNOWN : 0;

	int32_t tgid = tgid_of(processes, (int32_t)pid);

	processes->has_known |= tgid != PID_UNKNOWN;
	processes->has_unknown |= tgid == PID_UNKNOWN;
	return key_pid(tgid);
}

void processes_report(const struct processes *processes, struct notes *warnings)
{
	if (processes->has_unknown && !processes->has_known)
		notes_add(
			warnings,
			"tgid is empty: the recording does not say which process a thread is in; "
			"record with ftally-record or perf, or add the events task:task_newtask and "
			"sched:sched_process_exec");
}

void processes_init(struct processes *processes, const struct recording *recording,
		    struct hindsight *hindsight)
{
	processes->recording = recording;
	processes->hindsight = hindsight;
	map_init(&processes->by_pid, 1, sizeof(struct thread));
}

void processes_deinit(struct processes *processes)
{
	map_deinit(&processes->by_pid);
}
