#include "formats/input/perfetto/frequencies.h"

#include "util/number.h"

void frequency_polls_deinit(struct frequency_polls *polls)
{
	free(polls->bytes.at);
	free(polls->batch.at);
	free(polls->was_known.at);
}

static void add_sample(struct frequency_polls *polls, struct recording *recording,
		       const struct request *request, size_t cpu, uint64_t khz)
{
	if (cpu >= CPUS_MAX)
		return;

	bool *was_known = VECTOR_REACH(&polls->was_known, cpu);
	struct event origin = { polls->last, .pid = PID_UNKNOWN, .cpu = cpu };

	/* Perfetto writes 0 for a CPU that is offline, or has no cpufreq driver. */
	if (khz > UINT32_MAX || (!khz && !*was_known))
		return;
	*was_known = khz;
	if (batch_wants(&polls->batch, request, EVENT_FREQUENCY_MARKER)) {
		struct event *event = batch_add(&polls->batch, &origin, EVENT_FREQUENCY_MARKER);

		event->frequency.cpu = cpu;
		event->frequency.khz = khz;
	}
	if (!polls->are_records)
		return;
	recording_count(recording, cpu, 1, origin.time, origin.time);
	if (batch_wants(&polls->batch, request, EVENT_RECORD)) {
		struct event *event = batch_add(&polls->batch, &origin, EVENT_RECORD);

		event->record.name = names_intern(recording->names, "cpufreq_khz", 11);
		event->record.period = -1;
	}
}

static void add_samples(struct frequency_polls *polls, struct recording *recording,
			const struct request *request, struct wire stats)
{
	size_t cpu = 0;
	uint64_t khz;

	WIRE_EACH(field, stats) {
		if (field.tag == NUMBER_TAG(SYS_STATS_CPUFREQ))
			add_sample(polls, recording, request, cpu++, field.value);
		while (field.tag == BYTES_TAG(SYS_STATS_CPUFREQ) && wire_varint(&field.bytes, &khz))
			add_sample(polls, recording, request, cpu++, khz);
	}
	type_set_unite(&recording->found.present, &polls->batch.present);
}

/* Whether the poll after the one at hand also comes by TIME. */
static struct error *is_outdated(const struct frequency_polls *polls,
				 const struct perfetto_file *file, int64_t time, bool *ret)
{
	struct index_cursor ahead = polls->cursor;
	struct entry entry;

	*ret = false;
	if (!index_has_next(&ahead))
		return NULL;
	TRY(index_next(file, &ahead, &entry));
	*ret = ftrace_time(file, entry.boot_time) <= time;
	return NULL;
}

struct error *frequency_polls_next(struct frequency_polls *polls, const struct perfetto_file *file,
				   const struct request *request)
{
	int64_t start = polls->are_records ? 0 : file->recording->found.first;

	for (polls->batch.count = 0; !polls->batch.count && index_has_next(&polls->cursor);) {
		bool is_skipped = false;
		struct entry entry;
		struct wire stats;

		TRY(index_next(file, &polls->cursor, &entry));

		int64_t time = ftrace_time(file, entry.boot_time);

		if (time < start)
			TRY(is_outdated(polls, file, start, &is_skipped));
		if (is_skipped)
			continue;
		polls->last = MAX(polls->last, MAX(time, start));
		TRY(entry_load(file, &entry, &polls->bytes, &stats));
		add_samples(polls, file->recording, request, stats);
	}
	return NULL;
}
