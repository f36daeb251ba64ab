/*
 * usage: our_events TRACE THREADS
 * Prints each event that our reader gives as a JSON array: time, CPU, pid, type, then its members.
 */
#include <err.h>
#include <inttypes.h>

#include "formats/input/reader.h"
#include "tests/helpers/json.h"

static void put_text(const char *text)
{
	putchar(',');
	put_json_text(text, SIZE_MAX);
}

static void put_task(const char *type, const char *comm, int32_t pid)
{
	printf("\"%s\",%d", type, pid);
	put_text(comm);
}

static void put_block(const char *type, const struct event *event)
{
	static const char *const operations[] = {
		[BLOCK_READ] = "read",	     [BLOCK_WRITE] = "write",	[BLOCK_FLUSH] = "flush",
		[BLOCK_DISCARD] = "discard", [BLOCK_ZEROES] = "zeroes", [BLOCK_ZONE] = "zone",
		[BLOCK_OTHER] = "other",
	};

	printf("\"%s\",%u,%" PRIu64 ",%u,\"%s\"", type, event->block.dev, event->block.sector,
	       event->block.sectors, operations[event->block.op]);
}

static void put_members(const struct event *event)
{
	switch (event->type) {
	case EVENT_GAP:
		printf("\"gap\",%" PRId64, event->gap.end);
		break;
	case EVENT_RECORD:
		printf("\"record\",\"%s\"", event->record.name);
		break;
	case EVENT_SWITCH:
		put_task("switch", event->sched_switch.prev_comm, event->sched_switch.prev_pid);
		printf(",%d,%d,%d", event->sched_switch.prev_prio,
		       event->sched_switch.prev_runnable, event->sched_switch.next_pid);
		put_text(event->sched_switch.next_comm);
		printf(",%d", event->sched_switch.next_prio);
		break;
	case EVENT_SETPRIO:
		printf("\"setprio\",%d,%d,%d", event->setprio.pid, event->setprio.old_prio,
		       event->setprio.new_prio);
		break;
	case EVENT_WAKING:
		put_task("waking", event->task.comm, event->task.pid);
		break;
	case EVENT_WAKEUP:
		put_task("wakeup", event->task.comm, event->task.pid);
		break;
	case EVENT_RENAME:
		put_task("rename", event->task.comm, event->task.pid);
		break;
	case EVENT_FORK:
		put_task("fork", event->fork.child_comm, event->fork.child_pid);
		printf(",%d", event->fork.parent_pid);
		break;
	case EVENT_FREQUENCY:
	case EVENT_FREQUENCY_MARKER:
		printf("\"%s\",%u,%u", event->type == EVENT_FREQUENCY ? "frequency" : "sample",
		       event->power.cpu, event->power.state);
		break;
	case EVENT_IDLE:
		printf("\"idle\",%u,%u", event->power.cpu, event->power.state);
		break;
	case EVENT_HOTPLUG_ENTER:
	case EVENT_HOTPLUG_EXIT:
		printf("\"%s\",%u,%d,%d", event->type == EVENT_HOTPLUG_ENTER ? "step" : "stepped",
		       event->hotplug.cpu, event->hotplug.step, event->hotplug.target);
		break;
	case EVENT_TREE_LOCK:
	case EVENT_TREE_UNLOCK:
		printf("\"%s\",%" PRIu64 ",%" PRIu64 ",%d",
		       event->type == EVENT_TREE_LOCK ? "lock" : "unlock", event->tree_lock.block,
		       event->tree_lock.owner, event->tree_lock.write);
		put_text(event->tree_lock.fs);
		if (event->type == EVENT_TREE_LOCK)
			printf(",%" PRId64, event->tree_lock.wait);
		break;
	case EVENT_BLOCK_ISSUE:
		put_block("issue", event);
		printf(",%u", event->block.bytes);
		put_text(event->block.comm);
		break;
	case EVENT_BLOCK_REQUEUE:
		put_block("requeue", event);
		break;
	case EVENT_BLOCK_COMPLETE:
		put_block("complete", event);
		break;
	case EVENT_CONTENTION_BEGIN:
		printf("\"contend\",%" PRIu64 ",%u", event->contention.address,
		       event->contention.flags);
		break;
	case EVENT_CONTENTION_END:
		printf("\"contended\",%" PRIu64, event->contention.address);
		break;
	case EVENT_SPAN_MARKER:
		printf("\"%c\"", event->span.phase);
		if (event->span.phase != 'E')
			put_text(event->span.name);
		if (event->span.phase == 'S' || event->span.phase == 'F')
			printf(",%" PRId64, event->span.cookie);
		break;
	case EVENT_FUNCTION_ENTRY:
		printf("\"call\",%d", event->function.depth);
		put_text(event->function.name);
		break;
	case EVENT_FUNCTION_EXIT:
		printf("\"return\",%d", event->function.depth);
		put_text(event->function.name);
		printf(",%" PRId64, event->function.duration);
		break;
	default:
		errx(1, "an event of type %u that nothing asked for", event->type);
	}
}

static struct error *put_events(void *context UNUSED, const struct event *events, size_t count)
{
	for (const struct event *event = events; event < events + count; event++) {
		printf("[%" PRId64 ",%u,%d,", event->time, event->cpu, event->pid);
		put_members(event);
		puts("]");
	}
	return NULL;
}

static struct error *read_trace(const char *path, unsigned int threads)
{
	SCOPED(recording) struct recording *recording = recording_create();
	SCOPED(reader) struct reader *reader = NULL;
	struct request request = {
		.wanted = ALL_EVENTS & ~(EVENT_BIT(PROBE) | EVENT_BIT(MARKER)),
		.threads = threads,
		.consume = put_events,
	};

	TRY(reader_open(path, recording, &reader));
	TRY(reader_read(reader, &request));
	return recording->damaged ? error_new("damaged: %s", recording->warnings.at[0]) : NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: our_events TRACE THREADS");

	struct error *error = read_trace(argv[1], strtoul(argv[2], NULL, 10));

	if (error)
		errx(2, "%s", error->message);
	return 0;
}
