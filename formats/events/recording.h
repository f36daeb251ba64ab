/* What a reader has learned of a recording, apart from its events. */
#ifndef FORMATS_EVENTS_RECORDING_H
#define FORMATS_EVENTS_RECORDING_H

#include "formats/events/cgroup.h"
#include "formats/events/cutting.h"
#include "formats/events/dates.h"
#include "formats/events/instance_overlap.h"
#include "formats/events/tracepoint.h"
#include "util/map.h"
#include "util/names.h"

struct cpu_summary {
	uint64_t records; /* of every kind, wanted or not */
	int64_t first, last; /* if it has records */
	uint64_t gaps;
	uint64_t lost_events; /* as far as the file counts them */
	bool lost_uncounted; /* some loss came with no count */
};

/* What one pass finds. Each pass starts with all of it zero. */
struct pass_summary {
	int64_t first; /* the earliest record's time; set before any event is delivered */
	int64_t last;
	uint64_t records;
	struct type_set present; /* every listed type in the recording, wanted or not */
	struct instance_overlap overlap;
	bool has_unplaced_loss; /* events were lost, and nothing says when */
	VECTOR(struct cpu_summary) cpus; /* by CPU number */
};

/* It logged a record, or lost all that it logged. */
static inline bool cpu_was_recorded(const struct pass_summary *found, size_t cpu)
{
	return cpu < found->cpus.count && (found->cpus.at[cpu].records || found->cpus.at[cpu].gaps);
}

size_t recorded_cpus(const struct pass_summary *found);

/* Where one of the kernel's symbols lay. Address randomisation moves it with every boot. */
struct kernel_anchor {
	const char *symbol; /* NULL if the recording does not tell */
	uint64_t address;
};

struct enabled_event {
	const char *system, *name; /* interned */
};

#define CLOCK_SHIFT_UNKNOWN INT64_MIN

struct symbols;
struct symfs;

struct recording {
	/* What to look for. List all that are known before it is opened; more may follow later. */
	struct tracepoints tracepoints;
	/* May be NULL, and is not owned: the user's, for addresses that the file has no symbol for.
	 */
	const struct symbols *given_symbols;
	struct symfs *symfs; /* may be NULL, and is not owned: names the frames in user space */
	unsigned int threads; /* that opening it may use, the caller's included; 0 counts as 1 */

	/* Set when it is opened; raw text, freed with the recording, and NULL where unknown. */
	char *format; /* "trace.dat version 7, zstd" */
	char *kernel, *architecture, *clock;
	uint64_t stated_cpus; /* how many the machine has; 0 if the file does not say */
	/* What the file adds to that clock in the times of records, but not in their fields. */
	int64_t clock_shift; /* may be CLOCK_SHIFT_UNKNOWN */
	struct map saved_comms; /* pid to const char *: the file's own list of task names */
	struct kernel_anchor kernel_anchor;
	char *energy_model; /* the board's, as `grep -r . /sys/kernel/debug/energy_model` prints it
			     */
	/* From pid to int32_t; see recording_tgid(). Text fills it in a pass that `wants_tgids`. */
	struct map tgids;
	struct cgroup_list cgroups_at_start, cgroups_at_end;
	struct dates dates; /* empty if the file does not tell; see recording_dates() */
	struct cutting cutting;
	char *events_of_whole; /* of a cutting: their names, each between two newlines; or NULL */

	/*
	 * The listed tracepoints that the recording says were enabled, for every task and CPU and
	 * with no filter, whether or not they happened. It is empty if the recording does not tell.
	 * Markers are never in it, nor are the patterns that stand for a recorder's probes.
	 */
	struct type_set enabled;
	/* Their names, for tracepoints that are listed later. Each pass starts by looking those up.
	 */
	VECTOR(struct enabled_event) enabled_events;

	bool is_text; /* It has only the fields that were printed. */
	bool has_samples; /* Its records are perf's samples, which may carry their own stacks. */
	bool has_contexts; /* Its records' flags tell which were logged in an interrupt. */
	bool comms_are_current; /* event.comm is the name at that moment, and not just one of the
				   task's */

	struct pass_summary found;

	/* These outlast a pass. A repeated note is kept once. */
	struct names *names;
	struct notes warnings;
	bool damaged;
	unsigned int damage_notes;
};

struct recording *recording_create(void);
void recording_destroy(struct recording *recording);
DEFINE_SCOPED(recording)

/* Whether the last pass met TRACEPOINT. */
static inline bool recording_holds(const struct recording *recording,
				   const struct tracepoint *tracepoint)
{
	return type_set_has(&recording->found.present,
			    tracepoints_type(&recording->tracepoints, tracepoint));
}

/* For the reader, after a pass: a cutting holds each type that the whole did, if only in name. */
void recording_add_events_of_whole(struct recording *recording);
/* A line for each of TYPES, as an export keeps them for that. The caller frees it. */
char *recording_name_events(const struct recording *recording, const struct type_set *types);
/* Once its first record is known: how its clock is tied to the date. NULL if it is not. */
const struct dates *recording_dates(const struct recording *recording);
/* The time that its tables may cover, once a pass has ended: a cutting's window, or else all. */
int64_t recording_start(const struct recording *recording);
int64_t recording_end(const struct recording *recording);

/* Whether the recording says that TRACEPOINT was enabled. False also if it does not tell. */
static inline bool recording_enabled(const struct recording *recording,
				     const struct tracepoint *tracepoint)
{
	return type_set_has(&recording->enabled,
			    tracepoints_type(&recording->tracepoints, tracepoint));
}

/* For readers: every record of this event was asked for. See `enabled`. */
void recording_note_enabled(struct recording *recording, const char *system, const char *name);
/* For readers: our recorder says that it could not record the programs' markers. */
void recording_note_skipped_markers(struct recording *recording);
/* Fills `enabled` for the tracepoints that are listed by now. */
void recording_find_enabled(struct recording *recording);

/* Reads saved_cmdlines: lines of "PID NAME". */
void recording_load_comms(struct recording *recording, const char *text, size_t size);
/* Notes a task's process. Numbers that are no task's are passed over. */
void recording_add_tgid(struct recording *recording, int32_t pid, int32_t tgid);
/* Reads saved_tgids: lines of "PID TGID". */
void recording_load_tgids(struct recording *recording, const char *text, size_t size);
/* The process of task PID. PID_UNKNOWN if the file does not say, or if the pid was in several. */
int32_t recording_tgid(const struct recording *recording, int32_t pid);
/* Takes the clock from "local" or from "[local] global ...". Refuses one that does not count ns. */
struct error *recording_set_clock(struct recording *recording, const char *text,
				  size_t size) MUST_CHECK;
/* Says where the file is damaged and what that costs. Only the first few places are listed. */
void recording_damage(struct recording *recording, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds RECORDS records, from FIRST to LAST, to the findings for CPU and for the whole. */
void recording_count(struct recording *recording, unsigned int cpu, uint64_t records, int64_t first,
		     int64_t last);
/* Adds one gap to CPU's findings. LOST_EVENTS is 0 if the file does not say. */
void recording_count_gap(struct recording *recording, unsigned int cpu, uint64_t lost_events);

#endif
