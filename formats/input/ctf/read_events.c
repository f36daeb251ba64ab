/* One pass. The streams of a CPU are read together, because one channel's switches serve them all.
 */
#include "formats/events/sched.h"
#include "formats/input/ctf/boosts.h"
#include "formats/input/ctf/trace.h"
#include "formats/input/ctf/worker.h"
#include "formats/input/io/merge.h"
#include "util/number.h"

#define BATCH_EVENTS 256
#define NEVER INT64_MAX

struct stream {
	const struct ctf_stream *described;
	struct message chunk;
	uint64_t chunks_taken;
	struct cursor rest; /* of the chunk, after the record at hand */
	struct record_header header; /* of that record; its time is NEVER at the end */
	struct cursor body;
	struct type_set present;
};

struct task {
	int32_t pid;
	const char *comm;
};

#define TASK_UNKNOWN ((struct task){ PID_UNKNOWN })

/* The streams of one CPU, or those that are of all CPUs. */
struct cpu {
	struct pending_events run;
	struct stream *streams, *streams_end;
	struct batch batch;
	int64_t last;
	bool has_lost;
};

/* The task that runs on a CPU. */
struct cpu_task {
	struct task task;
	int64_t first_switch;
};

struct ctf_pass {
	struct ctf_trace *trace;
	const struct request *request;
	bool finds_tgids;
	struct worker worker;
	struct transcoder *transcoder;
	VECTOR(const struct transcoded_format *) formats; /* by event class */
	VECTOR(bool) needs_fields;
	VECTOR(struct stream) streams;
	VECTOR(struct cpu) cpus;
	VECTOR(struct cpu_task) cpu_tasks; /* by CPU number, as far as CPUs have shown */
	struct open_boosts boosts;
	unsigned int boost_type; /* of the events that need those, or TYPE_UNLISTED */
	struct map channel_types; /* from a stream class to its struct type_set */
	struct name_cache names;
	int64_t first; /* the time of the first event */
	struct error *error;
};

static void pass_scope_end(struct ctf_pass *pass)
{
	worker_scope_end(&pass->worker);
	if (pass->transcoder)
		transcoder_destroy(pass->transcoder);
	VECTOR_EACH(stream, &pass->streams)
		free(stream->chunk.at);
	VECTOR_EACH(cpu, &pass->cpus)
		free(cpu->batch.at);
	free(pass->formats.at);
	free(pass->needs_fields.at);
	free(pass->streams.at);
	free(pass->cpus.at);
	free(pass->cpu_tasks.at);
	open_boosts_deinit(&pass->boosts);
	map_deinit(&pass->channel_types);
	error_destroy(pass->error);
}

static struct error *define_format(struct ctf_pass *pass, const struct ctf_event *event,
				   const struct transcoded_format **ret)
{
	struct named_field fields[CTF_FIELDS_MAX];
	size_t count = 0;

	VECTOR_EACH(field, &event->fields) {
		if (field->name)
			fields[count++] =
				(struct named_field){ field->name, converted_kind(field) };
	}
	return transcoder_define(pass->transcoder, event->system, event->name, fields, count, ret);
}

static struct error *plan_event(struct ctf_pass *pass, const struct ctf_event *event)
{
	const struct transcoded_format **format = VECTOR_REACH(&pass->formats, pass->formats.count);
	const struct tracepoints *tracepoints = &pass->trace->recording->tracepoints;
	SCOPED(error) struct error *error = define_format(pass, event, format);

	/* A 32-bit call may lack a field that the user names. That matters only if one is made. */
	if (error && !event->is_compat)
		return TAKE(error);
	*VECTOR_PUSH(&pass->needs_fields) =
		!*format || !(*format)->unwanted_type || event->roles[NEXT_PID] != NO_FIELD ||
		event->roles[OWN_CPU] != NO_FIELD || event->roles[TASK_PID] != NO_FIELD ||
		(pass->finds_tgids && event->roles[OWN_TGID] != NO_FIELD);

	struct type_set *types = map_insert(&pass->channel_types, MAP_KEY(event->stream_class));
	struct type_set own = tracepoints_named(tracepoints, event->system, event->name);

	type_set_unite(types, &own);
	for (unsigned int type = 0; type < READER_EVENTS; type++) {
		if (type == EVENT_RECORD || event_is_marker(event->system, event->name))
			type_set_add(types, type);
	}
	return NULL;
}

/* Moves on to the chunk's next record. False if there is none. */
static bool take_record(const struct ctf_pass *pass, struct stream *stream)
{
	const void *header = cursor_take(&stream->rest, sizeof(stream->header));

	if (header)
		memcpy(&stream->header, header, sizeof(stream->header));
	stream->body = stream->rest;
	stream->body.left = stream->header.size;
	if (header && cursor_take(&stream->rest, stream->header.size) &&
	    stream->header.kind < (int64_t)pass->trace->events.count)
		return true;
	stream->header.time = NEVER;
	return false;
}

static void advance_stream(struct ctf_pass *pass, struct stream *stream)
{
	if (take_record(pass, stream) || pass->error)
		return;
	pass->error = worker_fetch(
		&pass->worker,
		(struct chunk_request){ stream->described->place, stream->chunks_taken++ },
		&stream->chunk);
	stream->rest = message_cursor(&stream->chunk);
	if (!pass->error)
		take_record(pass, stream);
}

static void take_values(const struct ctf_event *event, struct cursor body,
			struct field_value *values)
{
	VECTOR_EACH(field, &event->fields)
		*values++ = message_take_value(&body, field->kind);
}

static struct task task_of(struct ctf_pass *pass, const struct ctf_event *event,
			   const struct field_value *values, enum field_role pid,
			   enum field_role comm)
{
	struct task task = TASK_UNKNOWN;

	if (event->roles[pid] != NO_FIELD)
		task.pid = (int32_t)values[event->roles[pid]].number;
	if (event->roles[comm] != NO_FIELD)
		task.comm = name_cache_intern(&pass->names, values[event->roles[comm]].bytes,
					      values[event->roles[comm]].number);
	return task;
}

/* Of an event in STREAM. CPU_UNKNOWN if neither tells a valid one. */
static unsigned int cpu_of(const struct stream *stream, const struct ctf_event *event,
			   const struct field_value *values)
{
	int place = event->roles[OWN_CPU];

	return place != NO_FIELD && values[place].number < CPUS_MAX ? values[place].number
								    : stream->described->cpu;
}

static struct cpu_task *cpu_task_of(struct ctf_pass *pass, unsigned int cpu)
{
	while (pass->cpu_tasks.count <= cpu)
		*VECTOR_PUSH(&pass->cpu_tasks) = (struct cpu_task){ TASK_UNKNOWN, NEVER };
	return &pass->cpu_tasks.at[cpu];
}

/* Looks ahead in the first chunks for the first event, and for who ran until CPU's first switch. */
static void look_ahead(struct ctf_pass *pass, struct cpu *cpu)
{
	for (const struct stream *stream = cpu->streams; stream < cpu->streams_end; stream++) {
		bool has_lost = false;

		for (struct stream ahead = *stream; ahead.header.time != NEVER;
		     take_record(pass, &ahead)) {
			struct field_value values[CTF_FIELDS_MAX];

			has_lost |= ahead.header.kind == RECORD_GAP;
			if (ahead.header.kind < 0)
				continue;

			const struct ctf_event *event = &pass->trace->events.at[ahead.header.kind];

			if (!event->is_side_band)
				pass->first = MIN(pass->first, ahead.header.time);
			if (event->roles[PREV_PID] == NO_FIELD)
				continue;
			take_values(event, ahead.body, values);

			unsigned int number = cpu_of(stream, event, values);

			if (number == CPU_UNKNOWN ||
			    ahead.header.time >= cpu_task_of(pass, number)->first_switch)
				continue;
			*cpu_task_of(pass, number) =
				(struct cpu_task){ has_lost ? TASK_UNKNOWN
							    : task_of(pass, event, values, PREV_PID,
								      PREV_COMM),
						   ahead.header.time };
		}
	}
}

static void learn_tasks(struct ctf_pass *pass, const struct ctf_event *event,
			const struct field_value *values)
{
	struct recording *recording = pass->trace->recording;
	const int *roles = event->roles;
	struct task task = task_of(pass, event, values, TASK_PID, TASK_COMM);

	if (task.pid > 0 && task.comm)
		*(const char **)map_insert(&recording->saved_comms, MAP_KEY(task.pid)) = task.comm;
	if (!pass->finds_tgids)
		return;
	if (roles[TASK_TGID] != NO_FIELD)
		recording_add_tgid(recording, task.pid, (int32_t)values[roles[TASK_TGID]].number);
	if (roles[OWN_TGID] != NO_FIELD && roles[OWN_PID] != NO_FIELD)
		recording_add_tgid(recording, (int32_t)values[roles[OWN_PID]].number,
				   (int32_t)values[roles[OWN_TGID]].number);
}

/* A gap of STREAM, on the CPU with NUMBER. */
static void add_gap_on(struct ctf_pass *pass, struct cpu *cpu, const struct stream *stream,
		       unsigned int number, int64_t start, int64_t end, uint64_t lost)
{
	const struct type_set *types =
		map_find(&pass->channel_types, MAP_KEY(stream->described->stream_class));
	struct event origin = { MAX(MAX(start, cpu->last), pass->first), .cpu = number };

	if (!types || pass->first == NEVER)
		return;

	struct event *gap = batch_add(&cpu->batch, &origin, EVENT_GAP);

	cpu->last = origin.time;
	gap->gap.end = MAX(end, origin.time);
	gap->gap.concerns = pass->channel_types.count > 1 ? *types : ALL_TYPES;
	/* Whether the others lie in the window shows only when the merge gets to them. */
	if (end != UNTIL_THE_END)
		recording_count_gap(pass->trace->recording, origin.cpu, lost);
}

static void add_gap(struct ctf_pass *pass, struct cpu *cpu, const struct stream *stream,
		    int64_t start, int64_t end, uint64_t lost)
{
	const struct pass_summary *found = &pass->trace->recording->found;
	bool is_shared = stream->described->cpu == CPU_UNKNOWN;
	/* A stream of all CPUs has lost the events of each. */
	size_t from = is_shared ? 0 : stream->described->cpu;
	size_t to = is_shared ? found->cpus.count : from + 1;

	cpu->has_lost |= is_shared;
	for (size_t number = from; number < to; number++) {
		if (is_shared && !cpu_was_recorded(found, number))
			continue;
		add_gap_on(pass, cpu, stream, number, start, end, is_shared ? 0 : lost);
		if (stream->header.kind == RECORD_GAP &&
		    (end != UNTIL_THE_END || cpu->streams + 1 != cpu->streams_end))
			cpu_task_of(pass, number)->task = TASK_UNKNOWN;
	}
}

static void add_note(struct ctf_pass *pass, struct cpu *cpu, const struct stream *stream)
{
	struct cursor body = stream->body;
	int64_t time = stream->header.time;

	if (stream->header.kind == RECORD_DAMAGE) {
		unsigned int number = stream->described->cpu;
		SCOPED(free)
		char *place =
			number == CPU_UNKNOWN ? xstrdup("all CPUs") : xasprintf("CPU %u", number);

		recording_damage(pass->trace->recording, "%s after %s: %.*s", place,
				 seconds_text(time).at, (int)body.left, body.at);
	} else if (stream->header.kind == RECORD_BEGINNING) {
		if (time > pass->first)
			add_gap(pass, cpu, stream, pass->first, time, 0);
	} else {
		int64_t end = (int64_t)cursor_number(&body, 8);

		add_gap(pass, cpu, stream, time, end, cursor_number(&body, 8));
	}
}

static bool decode_event(struct ctf_pass *pass, struct cpu *cpu, size_t class,
			 const struct field_value *values, struct event *origin)
{
	const struct ctf_event *event = &pass->trace->events.at[class];
	struct task own = task_of(pass, event, values, OWN_PID, OWN_COMM);
	struct task running = cpu_task_of(pass, origin->cpu)->task;
	struct field_value converted[CTF_FIELDS_MAX], *to = converted;
	struct converted_text text;
	struct batch *batch = &cpu->batch;
	size_t before = batch->count;

	if (event->roles[PREV_PID] != NO_FIELD)
		own = task_of(pass, event, values, PREV_PID, PREV_COMM);
	else if (own.pid == PID_UNKNOWN || (own.pid == running.pid && !own.comm))
		own = (struct task){ running.pid, own.comm ?: running.comm };
	origin->pid = own.pid;
	origin->comm = own.comm;
	for (size_t i = 0; i < event->fields.count; i++) {
		if (event->fields.at[i].name)
			*to++ = dialect_convert(&pass->trace->dialect, &event->fields.at[i],
						values[i], &text);
	}
	if (!transcoder_decode(pass->transcoder, pass->formats.at[class], converted, origin, batch))
		return false;
	if (event->roles[SAMPLE_PERIOD] != NO_FIELD && batch->count > before &&
	    batch->at[batch->count - 1].type == EVENT_RECORD)
		batch->at[batch->count - 1].record.period =
			(int64_t)MIN(values[event->roles[SAMPLE_PERIOD]].number, TIME_MAX);
	return true;
}

/* For the event at ORIGIN in a stream of all CPUs. False if it has to be left out. */
static bool fits_shared_stream(struct ctf_pass *pass, const struct cpu *cpu,
			       const struct stream *stream, const struct event *origin)
{
	struct recording *recording = pass->trace->recording;

	if (origin->cpu == CPU_UNKNOWN) {
		recording_damage(recording, "an event names no valid CPU, and is left out");
		recording->found.has_unplaced_loss = true;
		return false;
	}
	/* A CPU that shows only now has had no gap for what the stream lost. */
	if (cpu->has_lost && !cpu_was_recorded(&recording->found, origin->cpu))
		recording->found.has_unplaced_loss = true;
	if (origin->time > stream->header.time)
		notes_add(&recording->warnings,
			  "the stream's time ran backwards, and was held still");
	return true;
}

static void add_event(struct ctf_pass *pass, struct cpu *cpu, struct stream *stream)
{
	size_t class = stream->header.kind;
	const struct ctf_event *event = &pass->trace->events.at[class];
	struct recording *recording = pass->trace->recording;
	struct event origin = { MAX(MAX(stream->header.time, cpu->last), pass->first) };
	struct field_value values[CTF_FIELDS_MAX];

	if (pass->needs_fields.at[class]) {
		take_values(event, stream->body, values);
		learn_tasks(pass, event, values);
	}
	if (event->is_side_band)
		return;
	if (!pass->formats.at[class])
		pass->error = define_format(pass, event, &pass->formats.at[class]);
	origin.cpu = cpu_of(stream, event, values);
	if (pass->error || (stream->described->cpu == CPU_UNKNOWN &&
			    !fits_shared_stream(pass, cpu, stream, &origin)))
		return;
	cpu->last = origin.time;
	cpu->batch.present = stream->present;
	if (!transcoder_passes_over(pass->formats.at[class], &cpu->batch) &&
	    !decode_event(pass, cpu, class, values, &origin)) {
		recording_damage(recording, "CPU %u: a %s does not fit its format", origin.cpu,
				 event->name);
		recording->found.has_unplaced_loss = true;
	}
	stream->present = cpu->batch.present;
	recording_count(recording, origin.cpu, 1, origin.time, origin.time);
	if (event->roles[NEXT_PID] != NO_FIELD)
		cpu_task_of(pass, origin.cpu)->task =
			task_of(pass, event, values, NEXT_PID, NEXT_COMM);
}

/* A stream's beginning stands for a gap that starts with the recording. */
static int64_t due_time(const struct stream *stream)
{
	bool is_beginning = stream->header.kind == RECORD_BEGINNING && stream->header.time != NEVER;

	return is_beginning ? 0 : stream->header.time;
}

static bool advance(void *context, void *advanced)
{
	struct ctf_pass *pass = context;
	struct pass_summary *found = &pass->trace->recording->found;
	struct cpu *cpu = advanced;

	for (cpu->batch.count = 0; cpu->batch.count < BATCH_EVENTS && !pass->error;) {
		struct stream *earliest = cpu->streams;

		for (struct stream *stream = earliest + 1; stream < cpu->streams_end; stream++)
			earliest = due_time(stream) < due_time(earliest) ? stream : earliest;
		if (earliest->header.time == NEVER)
			break;
		if (earliest->header.kind < 0)
			add_note(pass, cpu, earliest);
		else
			add_event(pass, cpu, earliest);
		advance_stream(pass, earliest);
	}
	for (const struct stream *stream = cpu->streams; stream < cpu->streams_end; stream++) {
		type_set_unite(&found->present, &stream->present);
		instance_overlap_add(&found->overlap, stream->described->stream_class,
				     &stream->present);
	}
	cpu->run = (struct pending_events){ cpu->batch.at, cpu->batch.at + cpu->batch.count };
	return cpu->batch.count;
}

/*
 * Packets end after their last event, so a gap can start after the window's end. While a CPU has
 * records left, the merge has counted one of them, so `last` is before only such a gap.
 */
static bool fit_into_window(struct recording *recording, struct event *gap)
{
	if (gap->gap.end == UNTIL_THE_END && gap->time >= recording->found.last)
		return false;
	if (gap->gap.end == UNTIL_THE_END)
		recording_count_gap(recording, gap->cpu, 0);
	gap->time = MIN(gap->time, recording->found.last);
	return true;
}

/* Completes the events that depend on what other CPUs have logged. */
static struct error *consume_merged(void *context, const struct event *events, size_t count)
{
	struct ctf_pass *pass = context;
	const struct request *request = pass->request;
	const struct event *start = events, *end = events + count;

	for (const struct event *event = events; event < end; event++) {
		if (event->type != EVENT_GAP && event->type != pass->boost_type)
			continue;

		struct event copy = *event;

		if (event > start)
			TRY(request->consume(request->context, start, event - start));
		start = event + 1;
		if (copy.type != EVENT_GAP)
			open_boosts_mend(&pass->boosts, &copy);
		else if (!fit_into_window(pass->trace->recording, &copy))
			continue;
		TRY(request->consume(request->context, &copy, 1));
	}
	return start < end ? request->consume(request->context, start, end - start) : NULL;
}

static struct error *start(struct ctf_pass *pass)
{
	struct ctf_trace *trace = pass->trace;
	struct ctf_job *job = &pass->worker.job;

	TRY(transcoder_create(pass->request, trace->recording, &pass->transcoder));
	VECTOR_EACH(event, &trace->events)
		TRY(plan_event(pass, event));
	job->needs_fields = pass->needs_fields.at;
	job->class_count = pass->needs_fields.count;
	/* perf's packets cover only the time from their first event to their last. */
	job->marks_edges = !trace->dialect.is_perf || trace->is_salvaged;
	job->marks_holes = trace->is_salvaged;
	VECTOR_EACH(described, &trace->streams) {
		*VECTOR_PUSH(&pass->streams) = (struct stream){ described };
		advance_stream(pass, &pass->streams.at[pass->streams.count - 1]);
	}
	VECTOR_EACH(stream, &pass->streams) {
		if (stream == pass->streams.at ||
		    stream[-1].described->cpu != stream->described->cpu)
			*VECTOR_PUSH(&pass->cpus) = (struct cpu){ .streams = stream };
		pass->cpus.at[pass->cpus.count - 1].streams_end = stream + 1;
	}
	VECTOR_EACH(cpu, &pass->cpus)
		look_ahead(pass, cpu);
	return TAKE(pass->error);
}

static struct error *make_pass(struct ctf_trace *trace, const struct request *request,
			       bool finds_tgids)
{
	SCOPED(pass)
	struct ctf_pass pass = { trace, request, finds_tgids, .names = { trace->recording->names },
				 .first = NEVER };
	struct request merged = *request;

	worker_init(&pass.worker, trace->directory, trace->streams.count, request->threads);
	open_boosts_init(&pass.boosts);
	pass.boost_type = trace->dialect.is_perf ? TYPE_UNLISTED
						 : tracepoints_type(&trace->recording->tracepoints,
								    &sched_pi_setprio);
	map_init(&pass.channel_types, 1, sizeof(struct type_set));
	TRY(start(&pass));
	merged.context = &pass;
	merged.consume = consume_merged;
	trace->recording->found.has_unplaced_loss = trace->lacks_streams;
	return merge_streams(&(struct merge_plan){ &pass, pass.cpus.at, pass.cpus.count,
						   sizeof(struct cpu), advance, &pass.error },
			     &merged, &trace->recording->found);
}

static struct error *ignore(void *context UNUSED, const struct event *events UNUSED,
			    size_t count UNUSED)
{
	return NULL;
}

struct error *ctf_read(struct ctf_trace *trace, const struct request *request)
{
	struct pass_summary *found = &trace->recording->found;

	/* Processes are told of among the events, and have to be known before the first. */
	if (request->wants_tgids && !trace->knows_tgids) {
		TRY(make_pass(trace,
			      &(struct request){ .threads = request->threads, .consume = ignore },
			      true));
		trace->knows_tgids = true;
		free(found->cpus.at);
		*found = (struct pass_summary){ 0 };
	}
	return make_pass(trace, request, false);
}
