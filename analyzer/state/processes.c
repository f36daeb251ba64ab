#include "analyzer/state/processes.h"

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
	int32_t tgid; /* PID_UNKNOWN leaves it to the recording's list */
	bool awaits_fork; /* task_newtask has come, and its sched_process_fork has not */
};

static int32_t tgid_of(const struct processes *processes, int32_t pid)
{
	const struct thread *thread = map_find(&processes->by_pid, MAP_KEY(pid));

	return thread && thread->tgid != PID_UNKNOWN ? thread->tgid
						     : recording_tgid(processes->recording, pid);
}

static void learn(struct processes *processes, int32_t pid, struct thread thread)
{
	if (pid > 0 && pid_is_possible(pid))
		*(struct thread *)map_insert(&processes->by_pid, MAP_KEY(pid)) = thread;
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
	learn(state, task->pid, (struct thread){ tgid, true });
}

/* A fork does not say whether it makes a thread, but it outdates what was known of that pid. */
static void on_fork(void *state, const struct event *event)
{
	struct processes *processes = state;
	struct thread *child =
		map_find(&processes->by_pid, MAP_KEY(EVENT_FIELDS(fork, event)->child_pid));

	if (child)
		*child = (struct thread){ child->awaits_fork ? child->tgid : PID_UNKNOWN };
}

/* Whichever thread calls exec, it is the first thread of its process afterwards. */
static void on_exec(void *state, const struct event *event)
{
	learn(state, event->pid, (struct thread){ event->pid });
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

void processes_init(struct processes *processes, const struct recording *recording)
{
	processes->recording = recording;
	map_init(&processes->by_pid, 1, sizeof(struct thread));
}

void processes_deinit(struct processes *processes)
{
	map_deinit(&processes->by_pid);
}
