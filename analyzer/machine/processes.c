#include "analyzer/machine/processes.h"

#include "formats/events/sched.h"

/* The kernel's clone flags, which are the same on every architecture. */
#define CLONE_FLAG_SIGNAL 0xff
#define CLONE_FLAG_THREAD 0x10000
#define CLONE_FLAGS_OF_THREAD (CLONE_FLAG_THREAD | 0x800 /* SIGHAND */ | 0x100 /* VM */)
/* SIGCHLD is 17, but 18 on MIPS and 20 on Alpha and SPARC. */
#define EXIT_SIGNAL_MAX 20

/* clang-format off */
const struct tracepoint task_newtask = {
	"task", "task_newtask",
	FIELDS(FIELD(new_task, pid, FIELD_INT), FIELD(new_task, comm, FIELD_COMM),
	       FIELD(new_task, clone_flags, FIELD_ADDRESS)),
};
/* clang-format on */

static const struct tracepoint sched_process_exec = { "sched", "sched_process_exec", NO_FIELDS };

/* The fact that a thread is the first of its process. The machine's other facts have no such key.
 */
#define LEADER_KEY(pid, born) MAP_KEY(-(int64_t)(pid), born)

int32_t processes_find(const struct processes *processes, int32_t pid)
{
	const struct thread *thread = threads_find(processes->threads, pid);

	if (thread && thread->tgid != PID_UNKNOWN)
		return thread->tgid;
	if (map_find(processes->context->late_facts, LEADER_KEY(pid, thread ? thread->born : -1)))
		return pid;
	return recording_tgid(processes->context->recording, pid);
}

static void give_birth(struct thread *child, int32_t tgid, const struct event *event)
{
	child->tgid = tgid;
	child->born = event->time;
	child->has_ended = false;
}

static void on_new_task(void *state, const struct event *event)
{
	struct processes *processes = state;
	const struct new_task *task = EVENT_FIELDS(new_task, event);
	uint64_t flags = task->clone_flags;
	int32_t tgid = PID_UNKNOWN;

	/* Flags that fit neither case were printed in decimal, or are garbled. */
	if ((flags & (CLONE_FLAGS_OF_THREAD | CLONE_FLAG_SIGNAL)) == CLONE_FLAGS_OF_THREAD)
		tgid = processes_find(processes, event->pid);
	else if (!(flags & CLONE_FLAG_THREAD) && (flags & CLONE_FLAG_SIGNAL) <= EXIT_SIGNAL_MAX)
		tgid = task->pid;

	struct thread *child = threads_get(processes->threads, task->pid);

	if (child) {
		give_birth(child, tgid, event);
		child->awaits_fork = true;
	}
}

/* A fork does not say whether it makes a thread, but it outdates what was known of that pid. */
static void on_fork(void *state, const struct event *event)
{
	struct processes *processes = state;
	struct thread *child =
		threads_get(processes->threads, EVENT_FIELDS(fork, event)->child_pid);

	if (child && child->awaits_fork)
		child->awaits_fork = false;
	else if (child)
		give_birth(child, PID_UNKNOWN, event);
}

/*
 * Whichever thread calls exec, it logs this with the pid of its process's first thread. So that pid
 * has led its process from its birth, and a second pass gives it the time before the exec too.
 */
static void on_exec(void *state, const struct event *event)
{
	struct processes *processes = state;
	struct thread *thread = threads_get(processes->threads, event->pid);

	if (!thread)
		return;
	if (processes->looks_back && processes_find(processes, event->pid) == PID_UNKNOWN)
		map_insert(processes->context->late_facts, LEADER_KEY(event->pid, thread->born));
	thread->tgid = event->pid;
	thread->awaits_fork = false;
}

const struct subscription process_events[] = {
	{ &task_newtask, on_new_task },
	{ &sched_process_fork, on_fork },
	{ &sched_process_exec, on_exec },
	{ .part = exit_events },
	{ NULL },
};

const struct subscription tgid_events[] = {
	{ .part = process_events },
	{ NULL },
};

key_value processes_tgid(struct processes *processes, int32_t pid)
{
	/* The idle tasks are process 0. */
	if (pid <= 0)
		return key_pid(pid);

	int32_t tgid = processes_find(processes, pid);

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
