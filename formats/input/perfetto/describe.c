/* What the packets around the events tell: the kernel, its clock, names, and counts of losses. */
#include <inttypes.h>

#include "formats/events/dat_numbers.h"
#include "formats/input/perfetto/packet.h"
#include "util/number.h"
#include "util/text.h"

#define COMM_LENGTH_MAX 15
/* A lag that moves by less is the noise of reading two clocks, not a suspend. */
#define CLOCK_NOISE NS_PER_MS
#define CLOCK_LAGS_MAX 65536
/* A session that ran beside this one may hand it records from a little before its start. */
#define START_SLACK (5 * NS_PER_S)

enum ftrace_clock {
	FTRACE_CLOCK_BOOT,
	FTRACE_CLOCK_UNKNOWN,
	FTRACE_CLOCK_GLOBAL,
	FTRACE_CLOCK_LOCAL,
	FTRACE_CLOCK_MONO_RAW,
};

/* What a user might expect to see in a table, by its field in TracePacket. */
static const struct {
	uint32_t field;
	const char *name;
} skipped_kinds[SKIPPED_KINDS] = {
	{ PACKET_TRACK_EVENT, "track event" },
	{ 37, "heap profile" },
	{ 76, "frame timeline event" },
	{ 39, "Android log packet" },
	{ 40, "power rail packet" },
	{ 52, "GPU counter packet" },
	{ 53, "GPU render stage" },
};

static char *copy_text(struct wire text)
{
	return wire_size(text) ? xstrndup((const char *)text.at, MIN(wire_size(text), 256)) : NULL;
}

static void read_system_info(struct recording *recording, struct wire info)
{
	struct wire utsname = wire_bytes(info, 1), version = wire_bytes(info, 4);
	SCOPED(free)
	char *writer =
		wire_size(version) ? xstrndup((const char *)version.at, wire_size(version)) : NULL;

	if (writer && text_after(writer, EXPORT_VERSION_PREFIX) && !recording->events_of_whole)
		recording->events_of_whole = TAKE(writer);
	if (!recording->kernel)
		recording->kernel = copy_text(wire_bytes(utsname, 3));
	if (!recording->architecture)
		recording->architecture = copy_text(wire_bytes(utsname, 4));
}

/* A main thread is listed only by its command line, of which the kernel keeps a part. */
static struct wire comm_of_command(struct wire command)
{
	size_t length = wire_size(command);

	if (length && *command.at == '/')
		command.at = (const uint8_t *)memrchr(command.at, '/', length) + 1;
	/* Android names an app's main thread after the end of its package. */
	else if (length > COMM_LENGTH_MAX && memchr(command.at, '.', length))
		command.at = command.end - COMM_LENGTH_MAX;
	if (wire_size(command) > COMM_LENGTH_MAX)
		command.end = command.at + COMM_LENGTH_MAX;
	return command;
}

static void add_task(struct recording *recording, uint64_t pid, uint64_t tgid, struct wire comm,
		     bool is_exact)
{
	if (!pid || pid > INT32_MAX)
		return;
	if (tgid && tgid <= INT32_MAX)
		recording_add_tgid(recording, (int32_t)pid, (int32_t)tgid);
	if (wire_size(comm) && (is_exact || !map_find(&recording->saved_comms, MAP_KEY(pid))))
		*(const char **)map_insert(&recording->saved_comms, MAP_KEY(pid)) =
			names_intern(recording->names, (const char *)comm.at, wire_size(comm));
}

static void read_process_tree(struct recording *recording, struct wire tree)
{
	WIRE_EACH(task, tree) {
		uint64_t pid = wire_number(task.bytes, 1);

		if (task.tag == BYTES_TAG(1))
			add_task(recording, pid, pid, comm_of_command(wire_bytes(task.bytes, 3)),
				 false);
		else if (task.tag == BYTES_TAG(2))
			add_task(recording, pid, wire_number(task.bytes, 3),
				 wire_bytes(task.bytes, 2), true);
	}
}

static uint64_t buffer_bit(uint64_t number)
{
	return 1ULL << MIN(number, 63);
}

static void read_trace_config(struct scan *scan, struct wire config)
{
	static const char ftrace[] = "linux.ftrace";

	WIRE_EACH(source, config) {
		struct wire settings = wire_bytes(source.bytes, 1), name = wire_bytes(settings, 1);

		if (source.tag != BYTES_TAG(2) || wire_size(name) != strlen(ftrace) ||
		    memcmp(name.at, ftrace, strlen(ftrace)) != 0)
			continue;
		/* Without a number it is the first buffer, unless the source gives a name for it.
		 */
		scan->ftrace_buffers |= wire_find(settings, BYTES_TAG(11)).tag
						? UINT64_MAX
						: buffer_bit(wire_number(settings, 2));
	}
}

static void read_trace_stats(struct scan *scan, struct wire stats)
{
	enum {
		CHUNKS_OVERWRITTEN = 3,
		CHUNKS_DISCARDED = 18,
		BUNDLES_OVERWRITTEN = 28
	};
	uint64_t number = 0;

	WIRE_EACH(buffer, stats) {
		if (buffer.tag != BYTES_TAG(1))
			continue;
		if (wire_number(buffer.bytes, CHUNKS_OVERWRITTEN) ||
		    wire_number(buffer.bytes, BUNDLES_OVERWRITTEN))
			scan->wrapped_buffers |= buffer_bit(number);
		if (wire_number(buffer.bytes, CHUNKS_DISCARDED))
			scan->full_buffers |= buffer_bit(number);
		number++;
	}
}

static uint64_t rise(uint64_t start, uint64_t end)
{
	return end > start ? end - start : 0;
}

/* Each flush writes the kernel's counters twice: as they were at the start, and as they are. */
static void read_ftrace_stats(struct scan *scan, struct wire stats)
{
	enum {
		OVERRUN = 3,
		COMMIT_OVERRUN = 4,
		DROPPED_EVENTS = 8
	};
	bool is_start = are_opening_statistics(stats);

	scan->keeps_old_records |= wire_number(stats, 8) != 0;
	WIRE_EACH(field, stats) {
		if (field.tag != BYTES_TAG(2) || wire_number(field.bytes, 1) >= CPUS_MAX)
			continue;

		struct cpu_statistics *cpu =
			VECTOR_REACH(&scan->file->cpus, wire_number(field.bytes, 1));
		struct kernel_losses now = { wire_number(field.bytes, OVERRUN),
					     wire_number(field.bytes, COMMIT_OVERRUN) +
						     wire_number(field.bytes, DROPPED_EVENTS) };

		if (is_start)
			cpu->start = now;
		cpu->lost.overrun = MAX(cpu->lost.overrun, rise(cpu->start.overrun, now.overrun));
		cpu->lost.unflagged =
			MAX(cpu->lost.unflagged, rise(cpu->start.unflagged, now.unflagged));
	}
}

static struct clock_lag clock_lag(uint64_t boot_time, uint64_t other_time)
{
	if (!boot_time || !other_time || boot_time > TIME_MAX || other_time > TIME_MAX)
		return (struct clock_lag){ 0 };
	return (struct clock_lag){ (int64_t)boot_time, (int64_t)boot_time - (int64_t)other_time };
}

static void add_clock_lag(struct clock_lags *lags, struct clock_lag lag)
{
	struct clock_lag *last = lags->count ? &lags->at[lags->count - 1] : NULL;

	if (lag.boot_time <= (last ? last->boot_time : 0))
		return;
	if (last && llabs(lag.lag - last->lag) < CLOCK_NOISE)
		last->boot_time = lag.boot_time;
	else if (lags->count < CLOCK_LAGS_MAX)
		*VECTOR_PUSH(lags) = lag;
}

static void read_clock_snapshot(struct scan *scan, struct wire snapshot)
{
	uint64_t times[CLOCK_OF_BOOT + 1] = { 0 };

	WIRE_EACH(clock, snapshot) {
		if (clock.tag == BYTES_TAG(1) && wire_number(clock.bytes, 1) <= CLOCK_OF_BOOT)
			times[wire_number(clock.bytes, 1)] = wire_number(clock.bytes, 2);
	}
	add_clock_lag(&scan->raw_clock_lags,
		      clock_lag(times[CLOCK_OF_BOOT], times[CLOCK_OF_MONO_RAW]));
	for (size_t clock = 1; clock < CLOCK_OF_BOOT; clock++) {
		struct clock_lag lag = clock_lag(times[CLOCK_OF_BOOT], times[clock]);
		struct clock_lead lead = { lag.boot_time - lag.lag, lag.lag };
		size_t count = scan->file->clock_leads[clock].count;

		if (lead.time > (count ? scan->file->clock_leads[clock].at[count - 1].time : 0) &&
		    count < CLOCK_LAGS_MAX)
			*VECTOR_PUSH(&scan->file->clock_leads[clock]) = lead;
	}
}

void describe_clock_from_bundle(struct scan *scan, struct wire bundle)
{
	uint64_t ftrace_time = 0, boot_time = 0;

	WIRE_EACH(field, bundle) {
		if (field.tag == NUMBER_TAG(5))
			scan->ftrace_clock = field.value;
		else if (field.tag == NUMBER_TAG(6))
			ftrace_time = field.value;
		else if (field.tag == NUMBER_TAG(7))
			boot_time = field.value;
	}
	if (scan->ftrace_clock)
		add_clock_lag(&scan->file->clock_lags, clock_lag(boot_time, ftrace_time));
}

static void read_service_event(struct scan *scan, const struct packet *packet, struct wire event)
{
	bool is_start = wire_number(event, 2);

	if (is_start && !scan->tracing_started && packet->timestamp <= TIME_MAX)
		scan->tracing_started = (int64_t)packet->timestamp;
}

void describe_from_packet(struct scan *scan, const struct packet *packet, struct wire data)
{
	if (packet->kind == PACKET_PROCESS_TREE)
		read_process_tree(scan->file->recording, data);
	else if (packet->kind == PACKET_CLOCK_SNAPSHOT)
		read_clock_snapshot(scan, data);
	else if (packet->kind == PACKET_TRACE_CONFIG)
		read_trace_config(scan, data);
	else if (packet->kind == PACKET_FTRACE_STATS)
		read_ftrace_stats(scan, data);
	else if (packet->kind == PACKET_TRACE_STATS)
		read_trace_stats(scan, data);
	else if (packet->kind == PACKET_SYSTEM_INFO)
		read_system_info(scan->file->recording, data);
	else if (packet->kind == PACKET_SERVICE_EVENT)
		read_service_event(scan, packet, data);
}

void describe_skipped_packet(struct scan *scan, const struct packet *packet)
{
	for (size_t i = 0; i < SKIPPED_KINDS; i++)
		scan->skipped[i] += packet->kind == skipped_kinds[i].field;
}

static void describe_clock(struct scan *scan)
{
	static const char *const names[] = {
		[FTRACE_CLOCK_BOOT] = "boot",
		[FTRACE_CLOCK_GLOBAL] = "global",
		[FTRACE_CLOCK_LOCAL] = "local",
		[FTRACE_CLOCK_MONO_RAW] = "mono_raw",
	};
	struct perfetto_file *file = scan->file;
	uint64_t clock = scan->ftrace_clock;

	if (clock < COUNT_OF(names) && names[clock])
		file->recording->clock = xstrdup(names[clock]);
	else
		notes_add(
			&file->recording->warnings,
			"Perfetto did not know the kernel's trace clock; its times are taken to be "
			"nanoseconds");
	if (clock == FTRACE_CLOCK_MONO_RAW && !file->clock_lags.count) {
		file->clock_lags = scan->raw_clock_lags;
		scan->raw_clock_lags = (struct clock_lags){ 0 };
	}
	file->is_on_mono_raw = clock == FTRACE_CLOCK_MONO_RAW;
	file->lacks_clock_lag = clock != FTRACE_CLOCK_BOOT && !file->clock_lags.count;
	if (clock == FTRACE_CLOCK_BOOT && !scan->keeps_old_records)
		file->stale_before = scan->tracing_started - START_SLACK;
}

/* A snapshot has the date beside the boot clock, behind which the kernel's events may lag. */
static void describe_dates(struct perfetto_file *file)
{
	const struct clock_lags *lags = &file->clock_lags;

	VECTOR_EACH(snapshot, &file->clock_leads[CLOCK_OF_DATE]) {
		int64_t boot_time = snapshot->time + snapshot->lead;
		size_t next = COUNT_BEFORE(lags->at, lags->count, item->boot_time < boot_time);
		int64_t time =
			boot_time - (lags->count ? lags->at[MIN(next, lags->count - 1)].lag : 0);

		if (!file->lacks_clock_lag && time >= 0)
			dates_add(&file->recording->dates, time, snapshot->time - time);
	}
}

struct error *describe_recording(struct scan *scan)
{
	struct recording *recording = scan->file->recording;
	SCOPED(free) struct text skipped = { 0 };

	recording->format =
		xasprintf("Perfetto%s%s%s", scan->compression ? ", " : "", scan->compression ?: "",
			  scan->file->machine ? ", of a relayed machine" : "");
	describe_clock(scan);
	describe_dates(scan->file);
	for (size_t i = 0; i < SKIPPED_KINDS; i++) {
		/* The tracks of our own exports only show what the events hold. */
		if (scan->skipped[i] && !recording->events_of_whole)
			text_list(&skipped, "%" PRIu64 " %s%s", scan->skipped[i],
				  skipped_kinds[i].name, plural(scan->skipped[i]));
	}
	if (scan->from_other_machines)
		text_list(&skipped, "%" PRIu64 " packet%s from other machines",
			  scan->from_other_machines, plural(scan->from_other_machines));
	if (!scan->file->lanes.count && !scan->sample_lanes && !recording->damaged)
		return error_new(
			"it is a Perfetto trace with no kernel events%s%s; record with the "
			"data source linux.ftrace",
			skipped.at ? ", only " : "", skipped.at ?: "");
	if (skipped.at)
		notes_add(&recording->warnings,
			  "only this kernel's events are read from a Perfetto trace; skipped: %s",
			  skipped.at);
	return NULL;
}
