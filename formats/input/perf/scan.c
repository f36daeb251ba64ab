/* The first pass over the records: it checks them all, and cuts the sound ones into pieces. */
#include <inttypes.h>

#include "formats/input/perf/cgroups.h"
#include "formats/input/perf/losses.h"
#include "formats/input/perf/metadata.h"
#include "formats/input/perf/simpleperf.h"
#include "util/sort.h"
#include "util/text.h"

#define BREAKS_MAX 10000
/* Threads look ahead only after this many bytes that did not change how samples are read. */
#define STEADY_BYTES (64 << 10)

struct scan {
	struct perf_file *file;
	struct walk walk;
	struct losses losses;
	struct perf_piece piece; /* being filled, if it has a size */
	bool unpacked;
	struct sample_runs *ahead; /* may be NULL */
	uint64_t steady_since;
	bool has_rounds, in_round; /* perf ends each turn through the buffers with a record */
	struct split_record split;
	uint64_t same_ids,
		other_ids; /* samples whose tracepoint numbers the task as perf does, or not */
	uint64_t timeless, off_cpu_totals, throttles;
};

static void stop_looking_ahead(struct scan *scan)
{
	if (scan->ahead)
		sample_runs_destroy(TAKE(scan->ahead));
	scan->steady_since = scan->walk.offset;
}

static void scan_scope_end(struct scan *scan)
{
	stop_looking_ahead(scan);
	walk_scope_end(&scan->walk);
	losses_scope_end(&scan->losses);
	split_record_scope_end(&scan->split);
}

static void end_piece(struct scan *scan)
{
	if (scan->piece.size)
		*VECTOR_PUSH(&scan->file->pieces) = scan->piece;
	scan->piece.size = 0;
}

static void add_to_piece(struct scan *scan, size_t size, int64_t time)
{
	struct perf_piece *piece = &scan->piece;

	if (scan->walk.offset - piece->offset >= PIECE_SIZE)
		end_piece(scan);
	if (!piece->size)
		*piece = (struct perf_piece){ time, scan->walk.offset, .unpacked = scan->unpacked };
	piece->earliest = MIN(piece->earliest, time);
	piece->size = scan->walk.offset + size - piece->offset;
}

static void compare_ids(struct scan *scan, const struct perf_sample *sample)
{
	struct perf_file *file = scan->file;
	int32_t outer;

	if (!sample_outer_id(file, sample, &outer))
		return;
	scan->same_ids += outer && outer == sample->tid;
	scan->other_ids += outer != sample->tid;
	if (scan->other_ids > scan->same_ids)
		pid_map_add(&file->outer_ids, sample->tid, outer);
}

/* The processes were noted by their ids in the container. */
static void translate_tgids(const struct perf_file *file)
{
	struct map inner = file->recording->tgids;

	map_init(&file->recording->tgids, 1, sizeof(int32_t));
	MAP_EACH(int32_t, tgid, &inner)
		recording_add_tgid(file->recording,
				   perf_outer_id(file, (int32_t)*map_key(&inner, tgid)),
				   perf_outer_id(file, *tgid));
	map_deinit(&inner);
}

static void add_run(struct scan *scan, const struct sample_run *run, const struct sampled *sampled)
{
	for (const struct sampled *end = sampled + run->sampled_count; sampled < end; sampled++) {
		scan->file->attrs.at[sampled->attr].sampled = true;
		recording_add_tgid(scan->file->recording, sampled->tid, sampled->tgid);
	}
	scan->in_round = true;
	scan->same_ids += run->same_ids;
	losses_add_samples(&scan->losses, run);
	add_to_piece(scan, run->size, run->times.first);
}

/* Takes a whole run of samples, if the threads have found one here. */
static bool take_run(struct scan *scan)
{
	struct walk *walk = &scan->walk;
	const struct sampled *sampled;

	/* In a container, each sample may add to the ids that have to be translated. */
	if (scan->other_ids > scan->same_ids || walk->offset - scan->steady_since < STEADY_BYTES)
		return false;
	if (!scan->ahead)
		scan->ahead =
			sample_runs_create(scan->file, &walk->source, walk->offset, walk->end);

	const struct sample_run *run = sample_runs_find(scan->ahead, walk->offset, &sampled);

	if (run) {
		add_run(scan, run, sampled);
		walk->offset += run->size;
	}
	return run;
}

static bool scan_sample(struct scan *scan, const struct perf_record *record)
{
	struct perf_sample sample;

	if (!perf_parse_sample(scan->file, record, &sample))
		return false;
	if (sample.is_off_cpu_total) {
		scan->off_cpu_totals++;
		return true;
	}
	scan->in_round = true;
	if (!sample.time) {
		scan->timeless++;
		return true;
	}

	struct sample_run run = sample_run_of(&sample, scan->walk.offset, record->size);

	run.sampled_count = 1;
	compare_ids(scan, &sample);
	add_run(scan, &run, &(struct sampled){ sample.attr, sample.tid, sample.tgid });
	return true;
}

static bool scan_task(struct scan *scan, struct perf_record *record)
{
	struct perf_sample trailer;

	if (!perf_parse_trailer(scan->file, record, &trailer))
		return false;
	add_to_piece(scan, record->size, trailer.time);

	/* Both kinds start with the process. A fork has the parent's before the thread. */
	struct cursor body = record->body;
	int32_t tgid = (int32_t)cursor_number(&body, 4);

	cursor_take(&body, record->type == RECORD_FORK ? 4 : 0);
	recording_add_tgid(scan->file->recording, (int32_t)cursor_number(&body, 4), tgid);
	return true;
}

static bool scan_loss(struct scan *scan, struct perf_record *record)
{
	struct perf_sample trailer;

	if (!perf_parse_trailer(scan->file, record, &trailer))
		return false;
	if (record->type == RECORD_LOST)
		cursor_take(&record->body, 8);

	uint64_t count = cursor_number(&record->body, 8);

	if (record->body.overrun || record->body.left >= 8)
		return false;
	if (!(record->misc & MISC_FILTERED))
		losses_add_lost(&scan->losses, &trailer, count);
	return true;
}

/* Only symbols depend on such a record, so one that makes no sense is just left out. */
static void keep_for_symbols(struct scan *scan, struct perf_record record)
{
	struct perf_sample trailer;

	if (perf_parse_trailer(scan->file, &record, &trailer))
		add_to_piece(scan, record.size, trailer.time);
}

/* perf names the kernel's mapping "[kernel.kallsyms]_text", with that symbol's address as its
 * offset. */
static void scan_mapping(struct recording *recording, const struct perf_record *record)
{
	struct perf_mapping mapping;
	const char *symbol = perf_parse_mapping(record, &mapping)
				     ? text_after(mapping.path, "[kernel.kallsyms]")
				     : NULL;

	if (symbol && mapping.offset && !recording->kernel_anchor.symbol)
		recording->kernel_anchor = (struct kernel_anchor){
			names_intern(recording->names, symbol, strlen(symbol)), mapping.offset
		};
}

static struct error *scan_record(struct scan *scan, struct perf_record *record, bool *sound)
{
	*sound = true;
	/* What the recorder itself writes may change how samples are read. */
	if (record->type >= RECORD_ATTR && record->type != RECORD_FINISHED_ROUND)
		stop_looking_ahead(scan);
	if (perf_is_simpleperf_type(record->type) || perf_holds_tracing_data(record)) {
		TRY(simpleperf_read_record(scan->file, &scan->walk, record, &scan->split));
		*sound = !record->body.overrun;
		return NULL;
	}
	switch (record->type) {
	case RECORD_SAMPLE:
		*sound = scan_sample(scan, record);
		break;
	case RECORD_COMM:
	case RECORD_FORK:
		*sound = scan_task(scan, record);
		break;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		*sound = scan_loss(scan, record);
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		scan_mapping(scan->file->recording, record);
		keep_for_symbols(scan, *record);
		break;
	case RECORD_EXIT:
		keep_for_symbols(scan, *record);
		break;
	case RECORD_CGROUP:
		perf_note_cgroup(scan->file, &record->body);
		*sound = !record->body.overrun;
		break;
	case RECORD_THROTTLE:
		scan->throttles++;
		break;
	case RECORD_FINISHED_ROUND:
	case RECORD_FINISHED_INIT:
		*sound = !record->body.left;
		scan->has_rounds = true;
		scan->in_round = false;
		losses_end_round(&scan->losses);
		break;
	case RECORD_TRACING_DATA:
		perf_read_tracing_data(scan->file, &scan->walk.source,
				       scan->walk.offset + record->size, perf_payload_size(record));
		break;
	default:
		TRY(perf_read_metadata(scan->file, record->type, &record->body));
		*sound = !record->body.overrun;
	}
	return NULL;
}

static bool is_compressed(const struct scan *scan, const struct perf_record *record)
{
	return !scan->unpacked &&
	       (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2);
}

/* Whether to read on from here after damage: chance bytes hardly ever pass these tests. */
static bool can_resume(const struct scan *scan, const struct perf_record *record)
{
	struct perf_sample sample;

	return record->type == RECORD_SAMPLE && perf_parse_sample(scan->file, record, &sample);
}

static struct error *skip_damage(struct scan *scan, enum frame found)
{
	struct walk *walk = &scan->walk;
	uint64_t start = walk->offset;
	struct perf_record record;
	enum frame frame;

	end_piece(scan);
	losses_add_break(&scan->losses);
	if (scan->losses.breaks > BREAKS_MAX)
		walk->offset = walk->end - 1;
	while (++walk->offset < walk->end) {
		TRY(walk_peek(walk, &record, &frame));
		if (frame == FRAME_WHOLE && can_resume(scan, &record))
			break;
	}
	if (found != FRAME_CUT || walk->offset < walk->end)
		recording_damage(scan->file->recording,
				 "%" PRIu64 " bytes at offset %" PRIu64 "%s are not valid records",
				 walk->offset - start, start,
				 scan->unpacked ? " of the unpacked data" : "");
	else if (!scan->file->data_cut)
		recording_damage(scan->file->recording,
				 "the last record, at offset %" PRIu64 ", is cut short", start);
	return NULL;
}

static struct error *go_on_unpacked(struct scan *scan)
{
	end_piece(scan);
	stop_looking_ahead(scan);
	TRY(walk_unpack(&scan->walk, scan->file));
	walk_scope_end(&scan->walk);

	struct source source = perf_source(scan->file, true);

	scan->walk = (struct walk){ source, scan->file->big_endian, 0, source.size };
	scan->unpacked = true;
	scan->steady_since = 0;
	return NULL;
}

static struct error *scan_next(struct scan *scan)
{
	struct walk *walk = &scan->walk;
	struct perf_record record;
	enum frame frame;
	bool sound;

	TRY(walk_peek(walk, &record, &frame));
	if (frame != FRAME_WHOLE)
		return skip_damage(scan, frame);
	if (is_compressed(scan, &record))
		return go_on_unpacked(scan);

	uint64_t payload = perf_payload_size(&record);

	TRY(scan_record(scan, &record, &sound));
	if (!sound)
		return skip_damage(scan, FRAME_BAD);
	if (payload > walk->end - walk->offset - record.size)
		return skip_damage(scan, FRAME_CUT);
	if (payload)
		end_piece(scan);
	walk->offset += record.size + payload;
	return NULL;
}

static struct error *report(const struct scan *scan)
{
	struct perf_file *file = scan->file;
	struct notes *warnings = &file->recording->warnings;

	if (scan->timeless && file->first > file->last)
		return error_new("its samples have no times: record with 'perf record -T'");
	if (scan->timeless)
		notes_add(warnings, "left out %" PRIu64 " sample%s with no time: record with -T",
			  scan->timeless, plural(scan->timeless));
	if (scan->off_cpu_totals)
		notes_add(warnings,
			  "left out %" PRIu64 " total%s that --off-cpu wrote with no time; "
			  "'perf report' shows them",
			  scan->off_cpu_totals, plural(scan->off_cpu_totals));
	if (file->dropped_by_recorder)
		notes_add(warnings,
			  "simpleperf dropped %" PRIu64
			  " sample%s, and nothing says when: sums and "
			  "counts may be too low; record with a larger --user-buffer-size",
			  file->dropped_by_recorder, plural(file->dropped_by_recorder));
	if (scan->throttles)
		notes_add(warnings,
			  "the kernel throttled sampling %" PRIu64 " time%s, so counts and periods "
			  "are lower bounds: record at a lower rate",
			  scan->throttles, plural(scan->throttles));
	return NULL;
}

#define IS_EARLIER(a, b) ((a)->earliest < (b)->earliest)
DEFINE_SORT(pieces, struct perf_piece, IS_EARLIER)

struct error *perf_scan(struct perf_file *file)
{
	SCOPED(scan)
	struct scan scan = {
		.file = file,
		.walk = { file->source, file->big_endian, file->data_start, file->data_end },
		.losses.file = file,
		.steady_since = file->data_start,
	};
	SCOPED(free) struct sort_scratch scratch = { 0 };

	while (scan.walk.offset < scan.walk.end) {
		if (!take_run(&scan))
			TRY(scan_next(&scan));
		if (file->gaps.count > GAPS_MAX)
			return error_new("it has more than %d gaps, which is the limit", GAPS_MAX);
	}
	stop_looking_ahead(&scan);
	end_piece(&scan);
	/* A pipe states no size, so this is the only sign of a cut between two records. */
	if (file->piped && scan.has_rounds && scan.in_round) {
		if (!file->recording->damaged)
			recording_damage(file->recording,
					 "the file is cut at offset %" PRIu64 ", among its records",
					 file->source.size);
		file->data_cut = true;
	}
	if (file->data_cut)
		losses_add_break(&scan.losses);
	losses_finish(&scan.losses);
	file->in_namespace = scan.other_ids > scan.same_ids;
	if (file->in_namespace)
		translate_tgids(file);
	pieces_sort(file->pieces.at, file->pieces.count, &scratch);
	return report(&scan);
}
