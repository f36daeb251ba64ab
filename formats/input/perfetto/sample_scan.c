/* For the scan: follows the writers of stack samples, and sorts their samples into lanes. */
#include <inttypes.h>

#include "formats/input/perfetto/packet.h"
#include "formats/input/perfetto/samples.h"

#define SAMPLERS_MAX 1024
/* The fields of TracePacketDefaults. */
#define DEFAULTS_OF_SAMPLES 12
#define DEFAULT_CLOCK 58

/* perf's name for what a PerfEvents.Timebase counts. */
static const char *name_event(struct wire timebase, struct names *names)
{
	enum {
		TRACEPOINT = 3,
		COUNTER = 4,
		RAW_EVENT = 5
	};
	/* clang-format off */
	static const char *const counters[] = {
		"cpu-clock", "cpu-clock", "page-faults", "task-clock", "context-switches",
		"cpu-migrations", "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "cycles", "instructions", "cache-references", "cache-misses",
		"branches", "branch-misses", "bus-cycles", "stalled-cycles-frontend",
		"stalled-cycles-backend", "ref-cycles",
	};
	/* clang-format on */
	struct wire name = wire_bytes(wire_bytes(timebase, TRACEPOINT), 1);
	uint64_t counter = wire_number(timebase, COUNTER);

	/* With its system in front, a sample is not counted among the tracepoint's own records. */
	if (wire_size(name))
		return names_intern(names, (const char *)name.at, wire_size(name));
	if (counter >= COUNT_OF(counters) || wire_find(timebase, BYTES_TAG(RAW_EVENT)).tag)
		return NULL;
	return names_intern(names, counters[counter], strlen(counters[counter]));
}

static void read_defaults(struct sampler *sampler, struct wire defaults, struct names *names)
{
	struct wire timebase = wire_bytes(wire_bytes(defaults, DEFAULTS_OF_SAMPLES), 1);
	uint64_t period = wire_number(timebase, 1);

	sampler->event = name_event(timebase, names);
	sampler->is_cpu_sample = event_is_cpu_sample(sampler->event);
	sampler->period = period && period <= TIME_MAX ? (int64_t)period : -1;
	sampler->clock = wire_number(defaults, DEFAULT_CLOCK) ?: sampler->clock;
}

/*
 * Samples are written a CPU at a time, and those that need no unwinding overtake the others. Each
 * goes to the first lane that it is not too early for, which gives the fewest lanes.
 */
static struct error *add_to_lane(struct scan *scan, struct sampler *sampler,
				 const struct stored_sample *sample)
{
	size_t place =
		COUNT_BEFORE(sampler->lanes.at, sampler->lanes.count, item->last > sample->time);
	struct entry entry = { .size = sizeof(*sample), .is_stored = true };

	if (place == sampler->lanes.count && ++scan->sample_lanes > LANES_MAX)
		return error_new(
			"more than %d of its samples are each earlier than the one before, "
			"which is the limit",
			LANES_MAX);

	struct sample_lane *lane = VECTOR_REACH(&sampler->lanes, place);

	lane->last = sample->time;
	TRY(store_add(&scan->file->store, sample, sizeof(*sample), &entry.offset));
	return index_add(scan->file, &lane->index, entry);
}

static struct error *add_sample(struct scan *scan, struct sampler *sampler,
				const struct packet *packet, struct wire sample)
{
	enum {
		CPU = 1,
		PID = 2,
		TID = 3,
		CALLSTACK = 4,
		RECORDS_LOST = 17
	};
	struct wire_field tid = wire_find(sample, NUMBER_TAG(TID));
	uint64_t cpu = wire_number(sample, CPU);

	scan->lost_samples += MIN(wire_number(sample, RECORDS_LOST), UINT32_MAX);
	/* Without a thread it only tells of a loss, or of the profiler itself. */
	if (!tid.tag || cpu >= CPUS_MAX || packet->timestamp > TIME_MAX)
		return NULL;

	int32_t pid = tid.value <= INT32_MAX ? (int32_t)tid.value : PID_UNKNOWN;

	sampler->clock = packet->clock ?: sampler->clock;
	recording_add_tgid(scan->file->recording, pid, (int32_t)wire_number(sample, PID));
	return add_to_lane(scan, sampler,
			   &(struct stored_sample){ (int64_t)packet->timestamp,
						    callstacks_find(&sampler->interned,
								    wire_number(sample, CALLSTACK)),
						    pid, cpu });
}

struct error *scan_samples(struct scan *scan, struct view *view, const struct packet *packet)
{
	struct perfetto_file *file = scan->file;
	size_t *place = map_find(&scan->samplers, MAP_KEY(packet->writer));
	bool has_defaults =
		packet->defaults.end > packet->defaults.start &&
		wire_find(view_bytes(view, packet->defaults), BYTES_TAG(DEFAULTS_OF_SAMPLES)).tag;

	if (!place && !has_defaults && packet->kind != PACKET_PERF_SAMPLE)
		return NULL;
	/* The service also sets the flag on a writer's first packet, where nothing is lost. */
	scan->has_lost_sample_packets |= packet->dropped && (place || !packet->clears_state);
	if (!place) {
		if (file->samplers.count == SAMPLERS_MAX)
			return error_new(
				"more than %d writers have samples in it, which is the limit",
				SAMPLERS_MAX);
		place = map_insert(&scan->samplers, MAP_KEY(packet->writer));
		*place = file->samplers.count;
		*VECTOR_PUSH(&file->samplers) =
			(struct sampler){ .period = -1, .clock = CLOCK_OF_BOOT };
		callstacks_init(&file->samplers.at[*place].interned);
	}

	struct sampler *sampler = &file->samplers.at[*place];

	/* Lost packets may have given the numbers new meanings. */
	if (sampler->interned.count &&
	    (packet->clears_state || packet->dropped || sampler->losses_seen != file->losses)) {
		map_deinit(&sampler->interned);
		callstacks_init(&sampler->interned);
	}
	sampler->losses_seen = file->losses;
	if (has_defaults)
		read_defaults(sampler, view_bytes(view, packet->defaults), file->recording->names);
	if (file->has_callstacks)
		TRY(callstacks_add(&sampler->interned, view_bytes(view, packet->interned_data),
				   file->recording->names, &file->store));
	if (packet->kind != PACKET_PERF_SAMPLE)
		return NULL;
	return add_sample(scan, sampler, packet, view_bytes(view, packet->data));
}

void scan_warn_of_samples(const struct scan *scan)
{
	struct notes *warnings = &scan->file->recording->warnings;

	if (scan->lost_samples)
		notes_add(warnings,
			  "the kernel lost %" PRIu64 " stack sample%s, so their counts are too low",
			  scan->lost_samples, plural(scan->lost_samples));
	if (scan->has_lost_sample_packets)
		notes_add(warnings,
			  "Perfetto lost packets of stack samples, so their counts may be "
			  "too low, and some of the others have no stack");
}

void samplers_deinit(struct perfetto_file *file)
{
	VECTOR_EACH(sampler, &file->samplers) {
		VECTOR_EACH(lane, &sampler->lanes)
			index_deinit(&lane->index);
		free(sampler->lanes.at);
		map_deinit(&sampler->interned);
	}
	free(file->samplers.at);
	for (size_t clock = 0; clock < COUNT_OF(file->clock_leads); clock++)
		free(file->clock_leads[clock].at);
}
