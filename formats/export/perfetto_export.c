/* Writes a recording of any format as a Perfetto trace, from its events. */
#include <inttypes.h>

#include "formats/events/dat_numbers.h"
#include "formats/events/field_value.h"
#include "formats/events/sched.h"
#include "formats/export/edges.h"
#include "formats/export/export.h"
#include "formats/export/perfetto_events.h"
#include "util/number.h"
#include "util/time_ranges.h"

/* The numbers of trace_packet.proto, and of the messages in it. */
enum {
	PACKET_PROCESS_TREE = 2,
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SYSTEM_INFO = 45,
	PACKET_UI_STATE = 78,
	INFO_WRITER = 4,
	TREE_PROCESS = 1,
	TREE_THREAD = 2,
	CLOCK_OF_DATE = 1,
	CLOCK_OF_BOOT = 6,
};

struct converting {
	const struct export *export;
	struct tracks *tracks;
	struct bundles *bundles;
	struct edges edges;
	unsigned int frequency_type;
	VECTOR(struct converted_cpu {
		bool has_events;
		uint32_t khz;
		int64_t gap_end; /* 0 unless a gap has yet to be closed */
		int64_t last_anchor;
		struct time_ranges gaps;
	})
	cpus;
	struct pass_summary found; /* of the pass before */
	struct map probes; /* from a pid and a probe's name, to its open calls */
	struct map processes; /* from a pid, to the process that its markers state */
	struct map names; /* from a pid, to the name that its events give */
};

static void converting_scope_end(struct converting *converting)
{
	bundles_scope_end(&converting->bundles);
	edges_scope_end(&converting->edges);
	VECTOR_EACH(cpu, &converting->cpus)
		free(cpu->gaps.at);
	free(converting->cpus.at);
	free(converting->found.cpus.at);
	map_deinit(&converting->probes);
	map_deinit(&converting->processes);
	map_deinit(&converting->names);
}

/* A marker that only shows when CPU was being recorded. Perfetto passes over this kind in silence.
 */
static void add_anchor(struct converting *converting, unsigned int cpu, int64_t time)
{
	bundles_add_marker(converting->bundles, &(struct event){ time, .cpu = cpu },
			   "trace_event_clock_sync: ftally\n");
	converting->cpus.at[cpu].last_anchor = time;
}

static bool is_whole_at(const struct converting *converting, int64_t time)
{
	return time >= converting->edges.cutting.whole_from &&
	       time <= converting->edges.whole_until;
}

/* Catches up on the anchors of CPU that lie before TIME. */
static void reach(struct converting *converting, unsigned int number, int64_t time)
{
	struct converted_cpu *cpu = VECTOR_REACH(&converting->cpus, number);
	const struct cpu_summary *records = VECTOR_REACH(&converting->found.cpus, number);
	int64_t first = MAX(records->first, converting->edges.cutting.whole_from);

	if (!cpu->has_events && records->records && first <= time && !cpu->gap_end)
		add_anchor(converting, number, first);
	cpu->has_events = true;
	if (cpu->gap_end && cpu->gap_end <= time && cpu->gap_end != UNTIL_THE_END) {
		add_anchor(converting, number, cpu->gap_end);
		cpu->gap_end = 0;
	}
}

static void add_gap(struct converting *converting, const struct event *gap)
{
	const struct recording *recording = converting->export->recording;
	struct converted_cpu *cpu = &converting->cpus.at[gap->cpu];

	if (gap->time < gap->gap.end)
		time_ranges_add(&cpu->gaps, gap->time, MIN(gap->gap.end, converting->found.last));
	/* Perfetto cannot say that only some events were lost, so one that no table minds is left
	 * out. */
	if (!type_set_has(&gap->gap.concerns,
			  tracepoints_type(&recording->tracepoints, &sched_switch)) &&
	    !type_set_has(&gap->gap.concerns, EVENT_SPAN_MARKER))
		return;
	add_anchor(converting, gap->cpu, gap->time);
	bundles_lose(converting->bundles, gap->cpu);
	cpu->gap_end = MAX(cpu->gap_end, MIN(gap->gap.end, converting->found.last));
}

PRINTF_LIKE(3, 4)
static void add_marker(struct converting *converting, const struct event *origin,
		       const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	SCOPED(free) char *text = xvasprintf(format, arguments);

	va_end(arguments);
	bundles_add_marker(converting->bundles, origin, text);
}

/* Perfetto puts the thread of EVENT into the process that its marker states, which this gives. */
static int state_process(struct converting *converting, const struct event *event, int32_t process)
{
	return *(int32_t *)map_insert(&converting->processes, MAP_KEY(event->pid)) =
		       process < 0 ? event->pid : process;
}

static void add_span(struct converting *converting, const struct event *event)
{
	const char *name = event->span.name ?: "", *key = event->span.key ?: "";
	int process = event->span.process;
	int64_t cookie = event->span.cookie;
	char phase = event->span.phase;

	if (phase == 'E' && process == PID_UNKNOWN)
		add_marker(converting, event, "E\n");
	else if (phase == 'B' || phase == 'E')
		add_marker(converting, event, "%c|%d%s%s\n", phase,
			   state_process(converting, event, process),
			   *name || phase == 'B' ? "|" : "", name);
	else if (text_equal(key, name))
		add_marker(converting, event, "%c|%d|%s|%" PRId64 "\n", phase, process, name,
			   cookie);
	else if (phase == 'S') /* The key is then a bar and a track's name. */
		add_marker(converting, event, "G|%d%s|%s|%" PRId64 "\n", process, key, name,
			   cookie);
	else
		add_marker(converting, event, "H|%d%s|%" PRId64 "\n", process, key, cookie);
}

/* Perfetto would end any span at an end that has no begin, so those are left out. */
static void add_probe(struct converting *converting, const struct event *event)
{
	const struct recording *recording = converting->export->recording;
	const char *full = value_text(EVENT_FIELDS(any_fields, event)->values[0]);
	const char *suffix = full ? strrchr(full, '_') : NULL;

	if (!suffix || text_after(full, THREAD_MOVE_PROBE "_"))
		return;

	const char *name = names_intern(recording->names, full, suffix - full) ?: "";
	uint64_t *open = map_insert(&converting->probes, MAP_KEY(event->pid, (uintptr_t)name));
	int32_t process = recording_tgid(recording, event->pid);
	bool is_begin = text_equal(suffix, "_begin");

	if (is_begin || *open)
		add_marker(converting, event, "%c|%d|%s\n", is_begin ? 'B' : 'E',
			   state_process(converting, event, process), name);
	*open = is_begin ? *open + 1 : *open - (*open > 0);
	if (!*open)
		map_remove(&converting->probes, open);
}

/* A recorder's marker states a frequency, and the viewer only knows of changes. */
static void add_frequency(struct converting *converting, const struct event *event)
{
	const struct tracepoint *declared =
		converting->export->recording->tracepoints.at[converting->frequency_type];
	const struct field_declaration *khz = tracepoint_field(declared, "state"),
				       *number = tracepoint_field(declared, "cpu_id");
	struct event change = *event;
	bool is_marker = event->type == EVENT_FREQUENCY_MARKER;

	if (is_marker) {
		change.type = converting->frequency_type;
		field_store(&change, khz, event->frequency.khz);
		field_store(&change, number, event->frequency.cpu);
	}

	struct converted_cpu *cpu = VECTOR_REACH(&converting->cpus, field_load(&change, number));

	if (!is_marker || cpu->khz != event->frequency.khz)
		bundles_add(converting->bundles, &change);
	cpu->khz = field_load(&change, khz);
}

static void convert(void *owner, const struct event *event, int64_t since UNUSED)
{
	struct converting *converting = owner;
	const struct tracepoint *tracepoint =
		converting->export->recording->tracepoints.at[event->type];

	reach(converting, event->cpu, event->time);
	if (event->comm && event->pid > 0)
		*(const char **)map_insert(&converting->names, MAP_KEY(event->pid)) = event->comm;
	if (event->type == EVENT_GAP)
		add_gap(converting, event);
	else if (event->type == EVENT_SPAN_MARKER)
		add_span(converting, event);
	else if (event->type == EVENT_COUNTER_MARKER)
		add_marker(converting, event, "C|%d|%s|%" PRId64 "\n",
			   (int)MAX(event->counter.process, 0), event->counter.name ?: "",
			   event->counter.value);
	else if (event->type == EVENT_FREQUENCY_MARKER || event->type == converting->frequency_type)
		add_frequency(converting, event);
	else if (tracepoint->traits & TRACEPOINT_PROBES)
		add_probe(converting, event);
	else
		bundles_add(converting->bundles, event);
}

static void end_cpus(struct converting *converting)
{
	uint64_t parent = 0;

	for (unsigned int number = 0; number < converting->found.cpus.count; number++) {
		const struct cpu_summary *records = &converting->found.cpus.at[number];
		int64_t last = records->last;

		reach(converting, number, TIME_MAX);
		if (records->records && is_whole_at(converting, last) &&
		    last > converting->cpus.at[number].last_anchor)
			add_anchor(converting, number, last);

		const struct time_ranges *gaps = &converting->cpus.at[number].gaps;
		SCOPED(free) char *name = xasprintf("CPU %u", number);

		if (!gaps->count)
			continue;
		parent = parent ?: tracks_add(converting->tracks, 0, "Lost events");

		uint64_t track = tracks_add(converting->tracks, parent, name);

		VECTOR_EACH(gap, gaps) {
			tracks_begin_slice(converting->tracks, track, gap->start, "lost", NULL);
			tracks_end_slice(converting->tracks, track, gap->end);
		}
	}
	bundles_finish(converting->bundles);
}

static int by_number(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void add_tasks(struct converting *converting)
{
	const struct recording *recording = converting->export->recording;
	const struct map *maps[] = { &recording->saved_comms, &converting->names,
				     &recording->tgids };
	struct tracks *tracks = converting->tracks;
	SCOPED(free) VECTOR(uint64_t) pids = { 0 };

	for (size_t i = 0; i < COUNT_OF(maps); i++) {
		MAP_EACH(char, value, maps[i])
			*VECTOR_PUSH(&pids) = *map_key(maps[i], value);
	}
	VECTOR_SORT(&pids, by_number);
	VECTOR_EACH(pid, &pids) {
		const char *const *name =
			map_find(maps[0], MAP_KEY(*pid)) ?: map_find(maps[1], MAP_KEY(*pid));
		const int32_t *stated = map_find(&converting->processes, MAP_KEY(*pid));
		int32_t tgid = recording_tgid(recording, (int32_t)*pid);

		if (tgid == PID_UNKNOWN && stated)
			tgid = *stated;
		/* Perfetto would take a thread with no process for one of the idle task's. */
		if (!*pid || tgid <= 0 || (pid > pids.at && pid[-1] == *pid))
			continue;
		/* A process is {pid, ppid, cmdline}, and a thread {tid, name, tgid}. */
		if (tgid == (int32_t)*pid) {
			proto_number(&tracks->inner, 1, *pid);
			proto_string(&tracks->inner, 3, name ? *name : NULL);
			proto_message(&tracks->message, TREE_PROCESS, &tracks->inner);
		}
		proto_number(&tracks->inner, 1, *pid);
		proto_string(&tracks->inner, 2, name ? *name : NULL);
		proto_number(&tracks->inner, 3, tgid);
		proto_message(&tracks->message, TREE_THREAD, &tracks->inner);
	}
	proto_number(&tracks->packet, PACKET_TIMESTAMP, recording_start(recording));
	proto_message(&tracks->packet, PACKET_PROCESS_TREE, &tracks->message);
	tracks_end_packet(tracks, SEQUENCE_OF_TRACKS);
}

static void add_clock(struct tracks *tracks, unsigned int clock, int64_t time)
{
	proto_number(&tracks->inner, 1, clock);
	proto_number(&tracks->inner, 2, time);
	proto_message(&tracks->message, 1, &tracks->inner);
}

/* A quiet window may lack some of the events that were recorded, and still gives their tables. */
static void add_writer(struct converting *converting)
{
	const struct recording *recording = converting->export->recording;
	struct type_set converted = bundles_types(converting->bundles), present = { 0 };

	for (unsigned int type = 0; type < recording->tracepoints.count; type++) {
		bool is_span = type == EVENT_SPAN_MARKER ||
			       recording->tracepoints.at[type]->traits & TRACEPOINT_PROBES;

		if (type_set_has(&recording->found.present, type) &&
		    (is_span || type_set_has(&converted, type)))
			type_set_add(&present, is_span ? EVENT_SPAN_MARKER : type);
	}

	SCOPED(free) char *names = recording_name_events(recording, &present);
	SCOPED(free)
	char *writer = xasprintf(EXPORT_VERSION_PREFIX FTALLY_VERSION "\n%s", names ?: "");

	proto_string(&converting->tracks->message, INFO_WRITER, writer);
}

static void describe(struct converting *converting)
{
	const struct export *export = converting->export;
	const struct recording *recording = export->recording;
	struct tracks *tracks = converting->tracks;

	if (export->cutting.end) {
		SCOPED(free) char *name = cutting_text(&export->cutting);
		uint64_t track = tracks_add(tracks, 0, name);

		tracks_begin_slice(tracks, track, export->cutting.start, "exported window", NULL);
		tracks_end_slice(tracks, track, export->cutting.end);
		/* The viewer opens on this time. */
		proto_number(&tracks->message, 1, export->cutting.start);
		proto_number(&tracks->message, 2, export->cutting.end);
		proto_message(&tracks->packet, PACKET_UI_STATE, &tracks->message);
		tracks_end_packet(tracks, SEQUENCE_OF_TRACKS);
	}
	/* A utsname is {sysname, version, release, machine}. */
	proto_string(&tracks->inner, 1, "Linux");
	proto_string(&tracks->inner, 3, recording->kernel);
	proto_string(&tracks->inner, 4, recording->architecture);
	proto_message(&tracks->message, 1, &tracks->inner);
	add_writer(converting);
	proto_message(&tracks->packet, PACKET_SYSTEM_INFO, &tracks->message);
	tracks_end_packet(tracks, SEQUENCE_OF_TRACKS);
	VECTOR_EACH(step, &recording->dates) {
		int64_t time = step->time ?: recording->found.first;

		add_clock(tracks, CLOCK_OF_BOOT, time);
		add_clock(tracks, CLOCK_OF_DATE, MAX(time + step->offset, 0));
		proto_message(&tracks->packet, PACKET_CLOCK_SNAPSHOT, &tracks->message);
		tracks_end_packet(tracks, SEQUENCE_OF_TRACKS);
	}
}

struct error *export_perfetto(const struct export *export, struct tracks *tracks)
{
	const struct recording *recording = export->recording;
	SCOPED(converting)
	struct converting converting = { export, tracks, bundles_create(recording, tracks),
					 .found = recording->found };

	converting.found.cpus = (__typeof__(converting.found.cpus)){ 0 };
	VECTOR_EACH(cpu, &recording->found.cpus)
		*VECTOR_PUSH(&converting.found.cpus) = *cpu;
	for (unsigned int type = READER_EVENTS; type < recording->tracepoints.count; type++) {
		if (!converting.frequency_type &&
		    text_equal(recording->tracepoints.at[type]->name, "cpu_frequency"))
			converting.frequency_type = type;
	}
	map_init(&converting.probes, 2, sizeof(uint64_t));
	map_init(&converting.processes, 1, sizeof(int32_t));
	map_init(&converting.names, 1, sizeof(const char *));
	converting.edges = (struct edges){ .keep = convert, .owner = &converting };
	describe(&converting);
	TRY(export_read(export, &converting.edges, bundles_types(converting.bundles)));
	end_cpus(&converting);
	add_tasks(&converting);
	return NULL;
}
