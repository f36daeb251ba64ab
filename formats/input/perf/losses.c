#include "formats/input/perf/losses.h"

static void add_gap(struct perf_file *file, unsigned int cpu, int64_t start, int64_t end,
		    uint64_t lost_events)
{
	*VECTOR_PUSH(&file->gaps) =
		(struct perf_gap){ start, MAX(start, end), lost_events, cpu, .from_first = !start };
}

static void close_gap(struct losses *losses, unsigned int cpu, int64_t end)
{
	struct buffer_losses *buffer = VECTOR_REACH(&losses->cpus, cpu);

	if (!buffer->open && buffer->breaks == losses->breaks)
		return;
	add_gap(losses->file, cpu, VECTOR_REACH(&losses->file->cpus, cpu)->last, end,
		buffer->lost_in_gap);
	buffer->open = false;
	buffer->lost_in_gap = 0;
	buffer->breaks = losses->breaks;
}

static void count_samples(struct cpu_summary *summary, const struct cpu_summary *more)
{
	summary->first = summary->records ? MIN(summary->first, more->first) : more->first;
	summary->last = MAX(summary->last, more->last);
	summary->records += more->records;
}

void losses_add_samples(struct losses *losses, const struct sample_run *run)
{
	struct perf_file *file = losses->file;

	file->first = MIN(file->first, run->times.first);
	file->last = MAX(file->last, run->times.last);
	losses->sampled_elsewhere |= run->cpu == CPU_UNKNOWN || run->shares_buffer;
	if (run->cpu == CPU_UNKNOWN) {
		count_samples(&file->cpuless, &run->times);
		return;
	}
	close_gap(losses, run->cpu, run->opening);
	count_samples(VECTOR_REACH(&file->cpus, run->cpu), &run->times);
}

void losses_add_lost(struct losses *losses, const struct perf_sample *trailer, uint64_t count)
{
	bool placed = trailer->cpu != CPU_UNKNOWN && !trailer->shares_buffer;
	struct buffer_losses *buffer =
		placed ? VECTOR_REACH(&losses->cpus, trailer->cpu) : &losses->elsewhere;

	/* A loss record with no time is one of the totals that perf adds at the end. */
	if (!trailer->time) {
		buffer->final += count;
		return;
	}
	buffer->reported += count;
	losses->reported_in_all += count;
	buffer->lost_in_gap += count;
	/* A buffer that is written backwards loses events only before all that it still holds. */
	buffer->open |= !losses->file->attrs.at[trailer->attr].backward;
	if (!placed)
		losses->lossy_until = MAX(losses->lossy_until, trailer->time);
}

void losses_add_break(struct losses *losses)
{
	if (!losses->breaks++)
		losses->lossy_from = losses->settled;
}

void losses_end_round(struct losses *losses)
{
	losses->settled = losses->settling;
	losses->settling = losses->file->last;
}

/* The kernel reports a loss with the next record that fits, and so never reports the last one. */
static bool lost_at_end(struct buffer_losses *buffer)
{
	if (buffer->final <= buffer->reported)
		return false;
	buffer->lost_in_gap += buffer->final - buffer->reported;
	return true;
}

/* A CPU with no sample in what is left of a damaged file may have had many in the rest. */
static void mark_silent_cpus(struct losses *losses)
{
	MAP_EACH(struct perf_id, id, &losses->file->ids) {
		if (id->cpu >= 0 && VECTOR_REACH(&losses->cpus, id->cpu)->breaks != losses->breaks)
			losses->cpus.at[id->cpu].open = true;
	}
}

static void finish_cpus(struct losses *losses, bool overwritten, bool any_lost_at_end)
{
	struct perf_file *file = losses->file;

	if (!file->cpuless.records)
		mark_silent_cpus(losses);
	for (size_t cpu = 0; cpu < losses->cpus.count; cpu++) {
		struct buffer_losses *buffer = &losses->cpus.at[cpu];
		const struct cpu_summary *samples = VECTOR_REACH(&file->cpus, cpu);

		if (overwritten && samples->records && samples->first > file->first)
			add_gap(file, cpu, 0, samples->first, 0);
		buffer->open |= lost_at_end(buffer) || (any_lost_at_end && samples->records);
		if (buffer->open || samples->records)
			close_gap(losses, cpu, UNTIL_THE_END);
	}
}

/* The file does not say which buffer lost the events, so every CPU gets the gap. */
static void add_shared_gap(struct perf_file *file, int64_t start, int64_t end, uint64_t lost_events)
{
	add_gap(file, 0, start, end, lost_events);
	for (size_t cpu = 1; cpu < file->cpus.count; cpu++) {
		if (file->cpus.at[cpu].records)
			add_gap(file, cpu, start, end, 0);
	}
}

static void finish_elsewhere(struct losses *losses, bool throughout)
{
	struct buffer_losses *buffer = &losses->elsewhere;
	struct perf_file *file = losses->file;

	if (buffer->open || throughout)
		add_shared_gap(file, 0, throughout ? UNTIL_THE_END : losses->lossy_until,
			       buffer->lost_in_gap);
	if (losses->breaks && file->cpuless.records)
		add_shared_gap(file, losses->lossy_from, UNTIL_THE_END, 0);
}

static int by_cpu(const void *left, const void *right)
{
	const struct perf_gap *a = left, *b = right;

	if (a->cpu != b->cpu)
		return ORDER(a->cpu, b->cpu);
	return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->end, b->end);
}

static int by_start(const void *left, const void *right)
{
	const struct perf_gap *a = left, *b = right;

	return a->start != b->start ? ORDER(a->start, b->start) : by_cpu(a, b);
}

/* Merges each CPU's overlapping gaps, and clips them to the recording. */
static void join_gaps(struct perf_file *file)
{
	struct perf_gap *kept = NULL;
	size_t count = 0;

	VECTOR_SORT(&file->gaps, by_cpu);
	VECTOR_EACH(gap, &file->gaps) {
		gap->start = MAX(gap->start, file->first);
		gap->end = gap->end > file->last ? UNTIL_THE_END : MAX(gap->end, gap->start);
		if (kept && kept->cpu == gap->cpu && gap->start < kept->end) {
			kept->end = MAX(kept->end, gap->end);
			kept->lost_events += gap->lost_events;
		} else {
			kept = &file->gaps.at[count++];
			*kept = *gap;
		}
	}
	file->gaps.count = count;
}

void losses_finish(struct losses *losses)
{
	/* If only one event was recorded, perf's totals carry no ID, so their CPU is unknown. */
	bool any_lost_at_end = losses->elsewhere.final > losses->reported_in_all;
	bool overwritten = false;

	VECTOR_EACH(attr, &losses->file->attrs)
		overwritten |= attr->backward && attr->sampled;
	finish_cpus(losses, overwritten, any_lost_at_end);
	finish_elsewhere(losses, losses->sampled_elsewhere && (overwritten || any_lost_at_end));
	join_gaps(losses->file);
	VECTOR_SORT(&losses->file->gaps, by_start);
}
