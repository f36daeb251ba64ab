#include "formats/input/perf/deliver.h"

#include "formats/events/sched.h"
#include "util/number.h"
#include "util/text.h"

#define EVENTS_AT_ONCE 512

void delivery_init(struct delivery *delivery, struct perf_file *file, const struct request *request)
{
	*delivery = (struct delivery){ .file = file, .request = request, .gives_forks = true };
	map_init(&delivery->comms, 1, sizeof(const char *));
	map_init(&delivery->totals, 2, sizeof(uint64_t));
	perf_code_init(&delivery->code, file);
	VECTOR_EACH(attr, &file->attrs) {
		if (attr->trust != TRUST_NOTHING && attr->name &&
		    text_equal(attr->name, "sched_process_fork"))
			delivery->gives_forks = false;
		if (attr->trust == TRUST_ALL && text_equal(attr->name ?: "", sched_switch.name))
			delivery->has_switches = true;
	}
}

void delivery_deinit(struct delivery *delivery)
{
	free(delivery->out.at);
	map_deinit(&delivery->comms);
	map_deinit(&delivery->totals);
	perf_code_deinit(&delivery->code);
}

static struct error *flush(struct delivery *delivery)
{
	const struct request *request = delivery->request;
	size_t count = delivery->out.count;

	delivery->out.count = 0;
	return count ? request->consume(request->context, delivery->out.at, count) : NULL;
}

static void add_gap(struct delivery *delivery, const struct perf_gap *gap)
{
	struct event origin = { .time = gap->start, .pid = PID_UNKNOWN, .cpu = gap->cpu };
	struct event *event = batch_add(&delivery->out, &origin, EVENT_GAP);

	event->gap.end = gap->end;
	event->gap.concerns = ALL_TYPES;
	recording_count_gap(delivery->file->recording, gap->cpu, gap->lost_events);
}

/* A gap follows the record of its CPU that it starts at. */
static bool gap_precedes(const struct perf_gap *gap, int64_t time, unsigned int cpu)
{
	return gap->start < time || (gap->start == time && (gap->from_first || gap->cpu < cpu));
}

static void add_gaps_before(struct delivery *delivery, int64_t time, unsigned int cpu)
{
	const struct perf_file *file = delivery->file;

	while (delivery->next_gap < file->gaps.count &&
	       gap_precedes(&file->gaps.at[delivery->next_gap], time, cpu))
		add_gap(delivery, &file->gaps.at[delivery->next_gap++]);
}

static const char *comm_of(const struct delivery *delivery, int32_t tid)
{
	const char **comm = map_find(&delivery->comms, MAP_KEY((uint32_t)tid));

	return comm ? *comm : NULL;
}

static void set_comm(struct delivery *delivery, int32_t tid, const char *comm)
{
	*(const char **)map_insert(&delivery->comms, MAP_KEY((uint32_t)tid)) = comm;
}

/* A task that is exiting has lost its number in perf's eyes, though not in a tracepoint's. */
static struct event origin_of(const struct delivery *delivery, const struct item *item)
{
	bool goes_by_pid = item->tid < 0 && !delivery->file->in_namespace;

	return (struct event){
		.time = item->time,
		.comm = comm_of(delivery, goes_by_pid ? item->pid : item->tid),
		.pid = item->pid,
		.cpu = item->cpu,
		.context = item->context,
	};
}

static void add_record(struct delivery *delivery, const struct event *origin, const char *name,
		       int64_t period)
{
	if (batch_wants(&delivery->out, delivery->request, EVENT_RECORD)) {
		struct event *event = batch_add(&delivery->out, origin, EVENT_RECORD);

		event->record.name = name;
		event->record.period = period;
	}
}

/* ITEM is the latest sample, or one of its counters. */
static struct stack_trace stack_of(const struct delivery *delivery, const struct item *item)
{
	struct stack_trace stack = delivery->code.latest;

	stack.frames = item->frames;
	return stack;
}

static void end_sample(struct delivery *delivery, const struct event *origin,
		       const struct item *item)
{
	if (!request_wants(delivery->request, EVENT_RECORD_END))
		return;

	struct stack_trace stack = stack_of(delivery, item);

	batch_end_sample(&delivery->out, origin, &stack);
}

static void add_sample(struct delivery *delivery, const struct item *item,
		       const struct batch *batch)
{
	struct event origin = origin_of(delivery, item);

	for (size_t i = 0; i < item->sample.events; i++) {
		struct event *event = VECTOR_PUSH(&delivery->out);

		*event = batch->at[item->sample.first_event + i];
		event->comm = origin.comm;
	}
	if (item->sample.is_cpu_sample &&
	    batch_wants(&delivery->out, delivery->request, EVENT_CPU_SAMPLE))
		batch_add(&delivery->out, &origin, EVENT_CPU_SAMPLE)->stack =
			stack_of(delivery, item);
	if (!item->sample.counted_apart)
		add_record(delivery, &origin, item->name, item->sample.period);
	end_sample(delivery, &origin, item);
}

static void add_counter(struct delivery *delivery, const struct item *item)
{
	uint32_t thread = item->counter.per_thread ? item->tid : 0;
	uint64_t *total = map_insert(&delivery->totals, MAP_KEY(item->counter.id, thread));
	uint64_t growth = item->counter.total - *total;
	struct event origin = origin_of(delivery, item);

	*total = item->counter.total;
	if (growth)
		add_record(delivery, &origin, item->name,
			   growth <= TIME_MAX ? (int64_t)growth : -1);
	end_sample(delivery, &origin, item);
}

/* Adds what TID did at ITEM's time; NULL if that is not to be delivered. */
static struct event *add_task_event(struct delivery *delivery, const struct item *item, int32_t tid,
				    const struct tracepoint *tracepoint)
{
	const struct perf_file *file = delivery->file;
	unsigned int type = tracepoints_type(&file->recording->tracepoints, tracepoint);
	struct event origin = {
		.time = MAX(item->time, file->first),
		.comm = comm_of(delivery, tid),
		.pid = perf_outer_id(file, tid),
		.cpu = item->cpu,
	};

	/* Those with no time only list the tasks that were there at the start. */
	if (!item->time || item->time > file->last || origin.pid == PID_UNKNOWN ||
	    type == TYPE_UNLISTED || !batch_wants(&delivery->out, delivery->request, type))
		return NULL;
	return batch_add(&delivery->out, &origin, type);
}

static void add_comm(struct delivery *delivery, const struct item *item)
{
	set_comm(delivery, item->tid, item->name);

	struct event *event = add_task_event(delivery, item, item->tid, &task_rename);

	if (event)
		*EVENT_FIELDS_TO_SET(rename, event) =
			(struct rename){ .newcomm = item->name, .pid = event->pid };
}

static void add_fork(struct delivery *delivery, const struct item *item)
{
	int32_t child = perf_outer_id(delivery->file, item->tid);

	set_comm(delivery, item->tid, comm_of(delivery, item->parent_tid));
	if (!delivery->gives_forks || child == PID_UNKNOWN)
		return;
	/* Born before the switches were recorded, it would seem to wait for its first run. */
	if (delivery->has_switches && item->time < delivery->file->first)
		return;

	struct event *event = add_task_event(delivery, item, item->parent_tid, &sched_process_fork);

	if (event)
		*EVENT_FIELDS_TO_SET(fork, event) =
			(struct fork){ event->comm, event->comm, event->pid, child };
}

/* Just one record is missing, and its time is known. */
static void add_damage(struct delivery *delivery, const struct item *item)
{
	recording_damage(delivery->file->recording,
			 "the sample at %s on CPU %u does not fit the format of its event",
			 seconds_text(item->time).at, item->cpu);
	add_gap(delivery, &(struct perf_gap){ item->time, item->time, 1, item->cpu });
}

/* The samples were counted when the file was opened. */
static void uncount(struct pass_summary *found, unsigned int cpu)
{
	found->records--;
	if (cpu < found->cpus.count)
		found->cpus.at[cpu].records--;
}

struct error *delivery_add(struct delivery *delivery, const struct item *item,
			   const struct decoded_piece *piece)
{
	add_gaps_before(delivery, item->time, item->cpu);
	switch ((enum item_type)item->type) {
	case ITEM_SAMPLE:
		add_sample(delivery, item, &piece->batch);
		break;
	case ITEM_COUNTER:
		add_counter(delivery, item);
		break;
	case ITEM_COMM:
		add_comm(delivery, item);
		break;
	case ITEM_FORK:
		add_fork(delivery, item);
		break;
	case ITEM_CODE:
		TRY(perf_code_take(&delivery->code, piece->bytes + item->record_offset,
				   piece->piece.size - item->record_offset, item->time));
		break;
	case ITEM_DAMAGE:
		add_damage(delivery, item);
		break;
	case ITEM_COPY:
		uncount(&delivery->file->recording->found, item->cpu);
		break;
	}
	return delivery->out.count >= EVENTS_AT_ONCE ? flush(delivery) : NULL;
}

struct error *delivery_finish(struct delivery *delivery)
{
	add_gaps_before(delivery, UNTIL_THE_END, 0);
	type_set_unite(&delivery->file->recording->found.present, &delivery->out.present);
	return flush(delivery);
}
