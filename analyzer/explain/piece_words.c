#include "analyzer/explain/piece_words.h"

#include "analyzer/explain/code_words.h"
#include "analyzer/machine/throttles.h"
#include "analyzer/machine/wakers.h"

static const struct {
	const char *brief, *advice;
} blind_spots[BLIND_SPOTS] = {
	[BLIND_GAP] = { "events were lost",
			"Events were lost; record with a larger buffer, or fewer events." },
	[BLIND_SUSPEND] = { "the machine was suspended", "The machine was suspended." },
	[BLIND_NO_SWITCHES] = { "no switches were recorded",
				"The recording has no switches; record sched:sched_switch and sched:sched_waking on all CPUs." },
	[BLIND_SWITCH_MISSING] = { "no switch shows what it did",
				   "No switch shows what the thread did: the time lies before its first or after its last sched_switch, or one is missing." },
	[BLIND_UNRECORDED_CPU] = { "perhaps on a CPU that was not recorded",
				   "Some CPUs were not recorded, and the thread may have run there; record all CPUs." },
	[BLIND_NO_WAKING] = { "asleep, and its waking was not recorded",
			      "A waking was not recorded; record sched:sched_waking on all CPUs." },
	[BLIND_NEVER_WOKEN] = { "still asleep when the recording ended",
				"The thread was still asleep when the recording ended; record for longer." },
	[BLIND_NEVER_RAN] = { "still waiting for a CPU when the recording ended",
			      "The thread was still waiting for a CPU when the recording ended; record for longer." },
	[BLIND_MOVED] = { "runnable, and nothing says on which CPU",
			  "A runnable thread was moved between CPUs, and nothing says where it waited: it was moved more than once, or its sched:sched_wakeup was not recorded." },
	[BLIND_WAKER_UNSURE] = { "asleep, and nothing names its waker",
				 "Nothing names a waker; record sched:sched_waking, irq:irq_handler_entry and irq:irq_handler_exit." },
	[BLIND_NO_CONTEXT] = { "asleep, until woken by a task or by an interrupt",
			       "In this recording " NO_CONTEXT_ADVICE "." },
	[BLIND_UNNAMED_INTERRUPT] = { "asleep, until woken by an interrupt",
				      "An interrupt woke a thread, and nothing says which; record the events of 'ftally-record --for irq,periodic,io', "
				      "among them irq:irq_handler_entry, timer:hrtimer_expire_entry and block:block_rq_complete." },
	[BLIND_NO_TIMER_EVENTS] = { "asleep, until woken by the clock's interrupt",
				    "The clock's interrupt woke a thread, and nothing says when its timer was due; record "
				    "timer:hrtimer_start, timer:hrtimer_expire_entry and timer:hrtimer_expire_exit." },
	[BLIND_TIMER_UNDATED] = { "asleep on a timer that may have been due",
				  "Nothing says when a timer was due: it counts in ticks, or its timer:hrtimer_start was not recorded." },
	[BLIND_KERNEL_INTERRUPT] = { "asleep, until woken by an IPI or by the kernel's housekeeping",
				     "An IPI or a softirq of RCU or the scheduler woke a thread, and no event says who asked for it." },
	[BLIND_HALF_A_HANDLER] = { "perhaps held up by an interrupt",
				   "An interrupt handler's entry or exit is missing, so nothing says how long it ran." },
	[BLIND_NOT_EXPORTED] = { "before the time that was exported",
				 "The stall began before the time that was exported; export it with a longer --margin." },
	[BLIND_TOO_DEEP] = { "the chain goes on past the limit",
			     "The chain is longer than the limit of 64 threads." },
};

const char *blind_spot_brief(enum blind_spot spot)
{
	return blind_spots[spot].brief;
}

const char *blind_spot_advice(enum blind_spot spot)
{
	return blind_spots[spot].advice;
}

void word_thread(struct text *text, const struct sched_task *task, bool with_priority)
{
	if (task->pid == PID_UNKNOWN) {
		text_printf(text, "%s", task->comm ?: "an unknown thread");
		return;
	}
	text_printf(text, "%s (%d", task->comm ?: "thread", task->pid);
	if (with_priority && task_is_real_time(task) && task->prio < 0)
		text_printf(text, ", deadline");
	else if (with_priority && task_is_real_time(task))
		text_printf(text, ", priority %d", FIRST_NORMAL_PRIO - 1 - task->prio);
	text_printf(text, ")");
}

void word_device(const struct piece *piece, struct text *text)
{
	if (is_network_input(piece->culprit.comm))
		text_printf(text, "network input (%s)", piece->culprit.comm);
	else if (piece->culprit.comm)
		text_printf(text, "the device %s", piece->culprit.comm);
	else
		text_printf(text, "I/O");
}

void word_limit(const struct piece *piece, struct text *text)
{
	const char *limit = piece->culprit.comm;

	if (limit == limit_names[LIMIT_DEADLINE_RUNTIME])
		text_printf(text, "throttled by its deadline runtime");
	else if (limit == limit_names[LIMIT_RT_RUNTIME])
		text_printf(text, "throttled by the rt runtime, sched_rt_runtime_us");
	else
		text_printf(text, "throttled%s%s", limit ? " by " : "", limit ?: "");
}

void word_piece(const struct piece *piece, struct text *text)
{
	switch (piece->cause) {
	case CAUSE_RUNNING:
		text_printf(text,
			    piece_is_spin(piece) ? "running, in a wait for a lock" : "running");
		break;
	case CAUSE_PREEMPTED:
		text_printf(text, piece->is_before_waking
					  ? "due, but its interrupt was held back behind "
					  : "preempted by ");
		word_thread(text, &piece->culprit, true);
		text_printf(text, " on CPU %u", piece->cpu);
		break;
	case CAUSE_IRQ:
		text_printf(text, "held up by the interrupt '%s' on CPU %u",
			    piece->culprit.comm ?: "with no name", piece->cpu);
		break;
	case CAUSE_IDLE:
		text_printf(text, "due to run, while CPU %u was idle", piece->cpu);
		break;
	case CAUSE_TIMER:
		text_printf(text, piece->is_blocked
					  ? "kept waiting by the kernel, until a timer was due"
					  : "asleep, until its timer was due");
		break;
	case CAUSE_IO:
		text_printf(text, "waiting for ");
		word_device(piece, text);
		break;
	case CAUSE_THROTTLED:
		word_limit(piece, text);
		break;
	case CAUSE_UNKNOWN:
		text_printf(text, "unknown: %s", blind_spots[piece->blind_spot].brief);
		break;
	}
}

void word_link(const struct link *link, struct text *text)
{
	static const char *const leads[] = {
		[LINK_STALLED] = "",
		[LINK_WAKER] = ", until woken by ",
		[LINK_PROBABLE_WAKER] = ", until probably woken by ",
		[LINK_OWNER] = "still asleep at the end, for a lock held by ",
		[LINK_HOLDER] = "spinning for a lock held by ",
		[LINK_PARENT] = "not yet started by ",
		[LINK_TIMER] = "asleep with its timer due, which waited for ",
		[LINK_INTERRUPT] = "asleep after its interrupt came, which waited for ",
	};

	if (link->kind == LINK_WAKER || link->kind == LINK_PROBABLE_WAKER) {
		text_printf(text, "asleep");
		word_sleep_place(&link->waited_in, text);
	}
	text_printf(text, "%s", leads[link->kind]);
	word_thread(text, &link->who, true);
}
