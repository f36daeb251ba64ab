/*
 * What one look through a Perfetto trace finds. Kernel events come in bundles, which are in time
 * order only for one writer and one CPU. So each such pair is a lane, with an index of its bundles.
 * Where not even those are in order, layers.c makes several lanes of one.
 */
#ifndef FORMATS_INPUT_PERFETTO_FILE_H
#define FORMATS_INPUT_PERFETTO_FILE_H

#include "formats/events/recording.h"
#include "formats/events/request.h"
#include "formats/input/perfetto/store.h"
#include "formats/input/perfetto/wire.h"
#include "util/number.h"

#define LANES_MAX 16384
/* For one packet, and for the largest bundles of all lanes together. */
#define PACKETS_HELD_MAX_MIB 256
/* The field of SysStats that has a frequency in kHz for each CPU. */
#define SYS_STATS_CPUFREQ 11

/* Where a bundle is, or a packet of polled frequencies. */
struct entry {
	uint64_t offset; /* in the file, or in the store */
	uint64_t origin; /* where its packet starts in the file, for messages */
	union {
		uint64_t symbol_table; /* of a bundle: its place in `symbol_tables` */
		int64_t boot_time; /* of polled frequencies */
	};
	uint32_t size;
	bool is_stored; /* it was compressed */
	bool follows_loss; /* earlier packets of the lane may be missing */
	bool is_cut;
};

/* Entries go to the store in blocks of this many. */
#define BLOCK_ENTRIES 64

struct lane_index {
	uint32_t writer; /* its place in `writers` */
	unsigned int cpu; /* CPU_UNKNOWN for polled frequencies */
	VECTOR(uint64_t) blocks; /* their offsets in the store */
	VECTOR(struct entry) tail; /* what follows the blocks */
	uint32_t largest;
	uint64_t losses_seen; /* the file's and the writer's, as of the last entry */
	unsigned int layer; /* from 1 if it is one of several for its writer and CPU; else 0 */
	bool starts_late; /* the first bundle of those is in another layer */
	bool ends_in_loss; /* whatever `losses_seen` says */
};

/* The kernel's counters for one CPU's buffer. */
struct kernel_losses {
	uint64_t overrun; /* the next page that is read carries a flag for these */
	uint64_t unflagged;
};

struct cpu_statistics {
	struct kernel_losses start;
	struct kernel_losses lost; /* since the start */
};

/* A function's name, as events refer to it. */
struct interned_symbol {
	uint64_t index;
	const char *name;
};

/* Indexes start again whenever a writer drains the kernel's buffers, so each drain has a table. */
struct symbol_table {
	uint64_t offset, count; /* of interned symbols in the store, sorted by index */
};

struct writer {
	uint64_t losses; /* places where its packets were dropped */
	bool is_wrapped; /* its oldest packets were overwritten */
	bool has_bundles, has_own_clock;
	bool awaits_statistics; /* it has written the opening ones, and not yet the closing ones */
	size_t symbol_table; /* the one that is being filled; 0 is the empty one */
	VECTOR(struct interned_symbol) symbols;
};

/* Up to this boot time, the ftrace clock is so far behind. */
struct clock_lag {
	int64_t boot_time, lag;
};

struct clock_lags {
	struct clock_lag *at;
	size_t count, capacity;
};

/* Of Perfetto's clocks, those up to this number are the kernel's. */
#define CLOCK_OF_BOOT 6
#define CLOCK_OF_MONO_RAW 5
#define CLOCK_OF_DATE 1

/* From `time` on one clock, the boot clock is so far ahead. */
struct clock_lead {
	int64_t time, lead;
};

/* A writer of stack samples. Its samples are in several lanes, each of which is in time order. */
struct sampler {
	const char *event; /* as perf calls it; NULL if the trace does not tell */
	int64_t period; /* -1 if it samples at a frequency */
	uint64_t clock;
	bool is_cpu_sample;
	struct map interned; /* see callstacks.h */
	uint64_t losses_seen; /* the file's, as of its last packet */
	VECTOR(struct sample_lane {
		struct lane_index index; /* each entry is a struct stored_sample */
		int64_t last;
	})
	lanes;
};

struct perfetto_file {
	struct source source;
	struct recording *recording;
	struct store store;
	VECTOR(struct writer) writers;
	VECTOR(struct lane_index) lanes; /* by CPU, then by writer */
	VECTOR(struct symbol_table) symbol_tables;
	VECTOR(struct sampler) samplers;
	VECTOR(struct clock_lead) clock_leads[CLOCK_OF_BOOT];
	struct clock_lags clock_lags; /* empty if ftrace ran on the boot clock */
	bool is_on_mono_raw; /* ftrace ran on that clock */
	bool lacks_clock_lag; /* it ran on another, and nothing relates the two */
	VECTOR(struct cpu_statistics) cpus;
	uint64_t losses; /* places where packets of any writer may be missing */
	uint64_t indexed_bytes;
	uint64_t machine; /* whose packets are read; 0 is the one that wrote the file */
	bool is_redacted; /* events may have been taken out of its bundles */
	bool has_layers;
	bool has_callstacks; /* The scan follows them only once a pass has needed them. */
	bool has_own_states; /* see states.h */
	bool is_wrapped; /* the oldest packets of the ftrace writers were overwritten */
	int64_t stale_before; /* earlier records are left over from another session */
};

bool perfetto_recognize(const uint8_t *head, size_t size);
/*
 * Fills in FILE, of which the source, the recording and the machine are set. If only one other
 * machine has kernel events, it sets *OTHER_MACHINE instead, and leaves FILE unfinished.
 */
struct error *perfetto_scan(struct perfetto_file *file, uint64_t *other_machine) MUST_CHECK;
/* One pass over its events. */
struct error *perfetto_read(const struct perfetto_file *file,
			    const struct request *request) MUST_CHECK;

/* BOOT_TIME on the clock of the kernel's events. */
static inline int64_t ftrace_time(const struct perfetto_file *file, int64_t boot_time)
{
	const struct clock_lags *lags = &file->clock_lags;
	size_t index = COUNT_BEFORE(lags->at, lags->count ? lags->count - 1 : 0,
				    item->boot_time < boot_time);
	int64_t time = boot_time - (lags->count ? lags->at[index].lag : 0);

	return MIN(MAX(time, 0), TIME_MAX);
}

/* Goes through one lane's entries. Set `index`, and zero the rest. A copy can look ahead. */
struct index_cursor {
	const struct lane_index *index;
	uint64_t next;
	struct entry block[BLOCK_ENTRIES];
};

/* The bytes of one entry. Starts zeroed; free `at`. */
struct entry_bytes {
	uint8_t *at;
	size_t count, capacity;
};

struct error *index_add(struct perfetto_file *file, struct lane_index *index,
			struct entry entry) MUST_CHECK;
void index_deinit(struct lane_index *index);
/* Whether packets may be missing between the lane's last entry and here. It tells of each once. */
bool index_take_loss(const struct perfetto_file *file, struct lane_index *index);
/* Whether packets may be missing after the lane's last entry. */
bool index_ends_in_loss(const struct perfetto_file *file, const struct lane_index *index);
uint64_t index_count(const struct lane_index *index);
bool index_has_next(const struct index_cursor *cursor);
struct error *index_next(const struct perfetto_file *file, struct index_cursor *cursor,
			 struct entry *ret) MUST_CHECK;
struct error *entry_load(const struct perfetto_file *file, const struct entry *entry,
			 struct entry_bytes *bytes, struct wire *ret) MUST_CHECK;
/* The name with INDEX in a table of symbols, or NULL. */
struct error *symbol_table_find(const struct perfetto_file *file, size_t table, uint64_t index,
				const char **ret) MUST_CHECK;

#endif
