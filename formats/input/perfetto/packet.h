/* For the scan: what each kind of packet adds to the file's description. */
#ifndef FORMATS_INPUT_PERFETTO_PACKET_H
#define FORMATS_INPUT_PERFETTO_PACKET_H

#include "formats/input/perfetto/file.h"
#include "formats/input/perfetto/view.h"

/* The fields of a TracePacket that hold its data. It has one of them. */
enum packet_kind {
	PACKET_FTRACE_EVENTS = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_SYS_STATS = 7,
	PACKET_TRACK_EVENT = 11,
	PACKET_TRACE_CONFIG = 33,
	PACKET_FTRACE_STATS = 34,
	PACKET_TRACE_STATS = 35,
	PACKET_SYNCHRONIZATION_MARKER = 36,
	PACKET_SYSTEM_INFO = 45,
	PACKET_ZLIB = 50,
	PACKET_PERF_SAMPLE = 66,
	PACKET_SERVICE_EVENT = 69,
	PACKET_ZSTD = 133,
};

struct packet {
	uint64_t origin; /* where it starts in the file, or the packet that it was compressed in */
	uint32_t kind; /* a packet_kind, or the number of another field that holds a message */
	struct extent data, interned_data, defaults;
	uint64_t timestamp, clock, writer, dropped, machine;
	uint64_t cpu; /* if a bundle starts with it, as Perfetto writes them */
	bool has_cpu, has_writer, clears_state, is_cut;
};

#define SKIPPED_KINDS 7

/* What only the scan needs. Call scan_init(). */
struct scan {
	struct perfetto_file *file;
	struct map writers, lanes; /* from their numbers in the file to their places in it */
	struct map samplers; /* the same */
	size_t sample_lanes;
	uint64_t lost_samples;
	bool has_lost_sample_packets;
	uint64_t held; /* by the lanes' largest entries together */
	uint64_t allowance; /* the bytes that may still be inflated */
	const char *compression;
	struct inflate_ahead *ahead; /* from the first compressed packet on */
	bool has_bundles;
	uint64_t guest; /* the first relayed machine that has bundles, or 0 */
	bool has_several_guests;

	/* Perfetto writes statistics when it flushes its buffers, as it does at the end. */
	bool has_ftrace_statistics;
	bool was_flushed; /* at some time after the first bundle */
	bool ends_flushed, ends_with_trace_statistics; /* after the last bundle */

	/* Perfetto's own buffers, as bits by their numbers. */
	uint64_t ftrace_buffers, wrapped_buffers, full_buffers;
	int64_t tracing_started;
	bool keeps_old_records;
	uint64_t ftrace_clock;
	struct clock_lags raw_clock_lags; /* from snapshots, for when the bundles do not tell */
	uint64_t skipped[SKIPPED_KINDS], from_other_machines;
};

void scan_init(struct scan *scan, struct perfetto_file *file);
void scan_scope_end(struct scan *scan);
/* Takes in a packet that is not compressed, and whose extents lie in VIEW. */
struct error *scan_packet(struct scan *scan, struct view *view,
			  const struct packet *packet) MUST_CHECK;
/* Packets of any writer may be missing here, because of the CAUSE at ORIGIN. */
struct error *scan_loss(struct scan *scan, uint64_t origin, const char *cause) MUST_CHECK;
struct error *scan_finish(struct scan *scan) MUST_CHECK;
struct error *scan_too_many_lanes(void) MAKES_ERROR;
/* These two add to the file, within its limits. */
struct error *scan_add_lane(struct scan *scan, struct lane_index index) MUST_CHECK;
struct error *scan_add_entry(struct scan *scan, struct lane_index *index,
			     struct entry entry) MUST_CHECK;
/* Finds out how the recorder wrote its bundles, and prepares the lanes for that. */
struct error *scan_survey(struct scan *scan) MUST_CHECK;
/* Replaces the lane at PLACE by one of its layers, and appends the others. */
struct error *scan_split_lane(struct scan *scan, size_t place) MUST_CHECK;

/* Takes in PACKET if its writer takes stack samples. */
struct error *scan_samples(struct scan *scan, struct view *view,
			   const struct packet *packet) MUST_CHECK;
void scan_warn_of_samples(const struct scan *scan);

/* Whether these FtraceStats are of when tracing started. */
static inline bool are_opening_statistics(struct wire statistics)
{
	return wire_number(statistics, 1) == 1;
}

/* These read the packets that describe the recording. */
void describe_from_packet(struct scan *scan, const struct packet *packet, struct wire data);
void describe_clock_from_bundle(struct scan *scan, struct wire bundle);
void describe_skipped_packet(struct scan *scan, const struct packet *packet);
struct error *describe_recording(struct scan *scan) MUST_CHECK;

#endif
