/*
 * A perf.data holds its records as perf drained them: a stretch from each CPU's buffer in turn,
 * with a loss marked only after it. So opening it is a first pass, which finds the gaps and cuts
 * the records into pieces whose earliest time is known. A read then takes up each piece when its
 * time comes, and holds only the pieces that overlap in time.
 */
#ifndef FORMATS_INPUT_PERF_FILE_H
#define FORMATS_INPUT_PERF_FILE_H

#include "formats/events/pid_map.h"
#include "formats/events/request.h"
#include "formats/input/binary/schema.h"
#include "formats/input/io/spool.h"
#include "formats/input/perf/abi.h"
#include "util/bytes.h"

/* Which events an attr's samples may give. */
enum trust {
	TRUST_NOTHING, /* they can only be counted */
	TRUST_OWN_TASKS, /* all but the tracepoints that have to be recorded system-wide */
	TRUST_ALL,
};

/* Where a sample's body has its fields of fixed size. Each is NO_PLACE if it lacks that field. */
struct sample_places {
	uint8_t id, address, task, time, cpu, period;
	uint8_t end; /* of them all */
};

#define NO_PLACE UINT8_MAX

/* One event as perf opened it. */
struct perf_attr {
	uint32_t type;
	uint64_t config, period, sample_fields, read_fields;
	struct sample_places places; /* by `sample_fields` */
	bool by_frequency, inherited, has_trailer, backward, excludes_kernel;
	bool per_task; /* it fires only while one of the recorded tasks runs */
	bool sampled; /* the file has a sample of it */
	unsigned int cpus; /* how many it was opened on, if the file says */
	const char *name;
	bool is_cpu_sample; /* of a clock or of cycles */
	bool has_format; /* a tracepoint whose fields can be read */
	enum trust trust;
	/* Of a tracepoint that was opened several times: which of them it is, from 1. Else 0. */
	uint32_t instance;
};

#define ID_ANY_CPU (-1)
#define ID_NOT_INDEXED (-2)

/* One event on one CPU or task. */
struct perf_id {
	uint32_t attr;
	int32_t cpu;
};

/* Whole, sound records. */
struct perf_piece {
	int64_t earliest;
	uint64_t offset;
	uint32_t size;
	bool unpacked; /* it lies in the spool */
};

struct perf_gap {
	int64_t start, end;
	uint64_t lost_events;
	uint16_t cpu;
	bool from_first; /* no record of its CPU precedes it */
};

struct perf_file {
	struct recording *recording;
	struct source source;
	struct spool *spool; /* the records from the first compressed one on */
	bool big_endian, piped;
	uint64_t data_start, data_end;
	bool data_cut; /* records that followed data_end are lost */

	struct schema *schema; /* NULL without tracing data */
	VECTOR(struct perf_attr) attrs;
	struct map ids; /* to struct perf_id */
	uint64_t ids_read;
	struct map build_ids; /* from an interned path to its interned build id */
	struct map cgroup_paths; /* from an id to an interned path, or to NULL */
	int64_t time_low, time_high; /* a sample outside these is damaged */
	bool per_task, filtered, has_command_line;
	uint64_t dropped_by_recorder; /* samples that simpleperf had no room for */

	/* If perf ran in a container, its own records have the ids that tasks have there. */
	bool in_namespace;
	struct map outer_ids; /* from those to the ids in tracepoints; see pid_map.h */

	VECTOR(struct perf_piece) pieces; /* by their earliest time */
	VECTOR(struct perf_gap) gaps; /* by their start */
	VECTOR(struct cpu_summary) cpus; /* the samples of each */
	struct cpu_summary cpuless; /* and those that name none */
	int64_t first, last;
};

static inline struct source perf_source(const struct perf_file *file, bool unpacked)
{
	return unpacked ? spool_source(file->spool) : file->source;
}

/* The id that tracepoints give the task which perf's own records call TID, or PID_UNKNOWN. */
static inline int32_t perf_outer_id(const struct perf_file *file, int32_t tid)
{
	return file->in_namespace ? pid_map_find(&file->outer_ids, tid) : MAX(tid, PID_UNKNOWN);
}

/* The steps of opening a file, in order. */
struct error *perf_read_header(struct perf_file *file) MUST_CHECK;
struct error *perf_scan(struct perf_file *file) MUST_CHECK;
/* Names the events, decides what their samples can be trusted with, and warns of the rest. */
void perf_settle_attrs(struct perf_file *file);

/* One pass. */
struct error *perf_merge(struct perf_file *file, const struct request *request) MUST_CHECK;

#endif
