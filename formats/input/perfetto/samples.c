#include "formats/input/perfetto/samples.h"

#include <inttypes.h>

void sample_pass_init(struct sample_pass *pass, const struct perfetto_file *file,
		      const struct request *request)
{
	*pass = (struct sample_pass){ file, request };
	map_init(&pass->stacks, 1, sizeof(struct stack_trace));
}

void sample_pass_deinit(struct sample_pass *pass)
{
	map_deinit(&pass->stacks);
}

void sample_pass_report(const struct sample_pass *pass)
{
	if (pass->outside)
		notes_add(&pass->file->recording->warnings,
			  "left out %" PRIu64
			  " stack sample%s from before the first of the kernel's "
			  "events or after the last",
			  pass->outside, plural(pass->outside));
}

/* Moves *TIME from CLOCK to that of the kernel's events. False if nothing relates the two. */
static bool move_to_ftrace_clock(const struct perfetto_file *file, uint64_t clock, int64_t *time)
{
	if (clock == CLOCK_OF_MONO_RAW && file->is_on_mono_raw)
		return true;
	if (file->lacks_clock_lag || clock > CLOCK_OF_BOOT)
		return false;
	if (clock != CLOCK_OF_BOOT) {
		const struct clock_lead *leads = file->clock_leads[clock].at;
		size_t taken =
			COUNT_BEFORE(leads, file->clock_leads[clock].count, item->time <= *time);

		if (!leads)
			return false;
		*time += leads[taken ? taken - 1 : 0].lead;
	}
	*time = ftrace_time(file, MIN(MAX(*time, 0), TIME_MAX));
	return true;
}

static struct error *name_stack(struct sample_pass *pass, struct stored_stack stored,
				struct stack_trace *ret)
{
	const struct stack_trace *known = map_find(&pass->stacks, MAP_KEY(stored.offset));

	if (known) {
		*ret = *known;
		return NULL;
	}
	TRY(stored_stack_load(stored, &pass->file->store, pass->file->recording,
			      pass->request->wants_symbols, ret));
	*(struct stack_trace *)map_insert(&pass->stacks, MAP_KEY(stored.offset)) = *ret;
	return NULL;
}

static struct error *add_events(struct sample_stream *stream, struct sample_pass *pass,
				const struct stored_sample *sample)
{
	const struct sampler *sampler = stream->sampler;
	struct recording *recording = pass->file->recording;
	struct batch *batch = &stream->batch;
	struct event origin = { stream->last, .pid = sample->pid, .cpu = sample->cpu };
	bool wants_sample =
		sampler->is_cpu_sample && request_wants(pass->request, EVENT_CPU_SAMPLE);
	bool wants_end = request_wants(pass->request, EVENT_RECORD_END);
	struct stack_trace stack = { NULL };

	if (sample->stack.count && (wants_sample || wants_end))
		TRY(name_stack(pass, sample->stack, &stack));
	stack.is_cpu_sample = sampler->is_cpu_sample;
	if (wants_sample)
		batch_add(batch, &origin, EVENT_CPU_SAMPLE)->stack = stack;
	if (batch_wants(batch, pass->request, EVENT_RECORD)) {
		struct event *event = batch_add(batch, &origin, EVENT_RECORD);

		event->record.name = sampler->event ?: names_intern(recording->names, "sample", 6);
		event->record.period = sampler->period;
	}
	if (wants_end)
		batch_end_sample(batch, &origin, &stack);
	type_set_unite(&recording->found.present, &batch->present);
	return NULL;
}

/*
 * Samples do not widen the window, or the scheduler's tables would take the time before the first
 * switch as known. It shows only once the merge has passed a sample whether the window holds it.
 */
static void count_last(struct sample_stream *stream, struct sample_pass *pass)
{
	struct recording *recording = pass->file->recording;

	if (stream->is_uncounted && stream->last > recording->found.last)
		pass->outside++;
	else if (stream->is_uncounted)
		recording->found.records++;
	stream->is_uncounted = false;
}

static bool is_wanted(const struct sampler *sampler, const struct request *request)
{
	return request_wants(request, EVENT_RECORD) ||
	       (sampler->is_cpu_sample && request_wants(request, EVENT_CPU_SAMPLE));
}

struct error *sample_stream_next(struct sample_stream *stream, struct sample_pass *pass)
{
	const struct perfetto_file *file = pass->file;
	struct recording *recording = file->recording;

	if (!pass->has_started)
		pass->are_records = !recording->found.records;
	pass->has_started = true;
	count_last(stream, pass);
	if (stream->sampler->is_cpu_sample)
		type_set_add(&recording->found.present, EVENT_CPU_SAMPLE);
	if (!pass->are_records && !is_wanted(stream->sampler, pass->request))
		return NULL;
	for (stream->batch.count = 0; !stream->batch.count && index_has_next(&stream->cursor);) {
		struct stored_sample sample;
		struct entry entry;

		TRY(index_next(file, &stream->cursor, &entry));
		TRY(store_read(&file->store, entry.offset, &sample, sizeof(sample)));
		if (!move_to_ftrace_clock(file, stream->sampler->clock, &sample.time)) {
			notes_add(
				&recording->warnings,
				"stack samples are left out: nothing relates their clock to that of "
				"the kernel's events");
			return NULL;
		}
		if (!pass->are_records && sample.time < recording->found.first) {
			pass->outside++;
			continue;
		}
		stream->last = MAX(stream->last, sample.time);
		TRY(add_events(stream, pass, &sample));
		if (pass->are_records)
			recording_count(recording, sample.cpu, 1, stream->last, stream->last);
		else
			stream->is_uncounted = true;
	}
	return NULL;
}
