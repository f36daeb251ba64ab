#include "formats/input/dat/guest.h"

#include "formats/input/dat/shift.h"
#include "formats/input/ring/pages.h"

/* A flag of the option. */
#define INTERPOLATE 1

struct guest {
	struct shift shift;
	VECTOR(struct clock_samples) cpus;
};

static int by_time(const void *left, const void *right)
{
	return ORDER(((const struct clock_sample *)left)->time,
		     ((const struct clock_sample *)right)->time);
}

static void read_samples(struct cursor *option, struct clock_samples *samples)
{
	for (uint64_t left = cursor_number(option, 4); left && !option->overrun; left--)
		*VECTOR_PUSH(samples) = (struct clock_sample){ cursor_number(option, 8) };
	VECTOR_EACH(sample, samples)
		sample->offset = (int64_t)cursor_number(option, 8);
	VECTOR_EACH(sample, samples)
		sample->scaling = cursor_number(option, 8);
}

/* Sorts the samples, and keeps one for each time. Returns false if a sample is out of range. */
static bool tidy_samples(struct clock_samples *samples)
{
	size_t kept = 0;

	VECTOR_SORT(samples, by_time);
	VECTOR_EACH(sample, samples) {
		if (sample->time > TIME_MAX || sample->fraction > 63)
			return false;
		if (!kept || samples->at[kept - 1].time != sample->time)
			samples->at[kept++] = *sample;
	}
	samples->count = kept;
	return true;
}

struct error *guest_create(struct cursor option, struct guest **ret)
{
	SCOPED(guest) struct guest *guest = NEW(struct guest);

	cursor_take(&option, 8); /* the host's trace ID */
	guest->shift.interpolates = cursor_number(&option, 4) & INTERPOLATE;

	uint32_t cpus = cursor_number(&option, 4);
	bool sound = cpus <= CPUS_MAX;

	for (uint32_t cpu = 0; sound && cpu < cpus && !option.overrun; cpu++)
		read_samples(&option, VECTOR_REACH(&guest->cpus, cpu));

	/* Writers since trace-cmd 3.0 add these. */
	bool has_fractions = option.left;

	VECTOR_EACH(samples, &guest->cpus) {
		VECTOR_EACH(sample, samples)
			sample->fraction = has_fractions ? cursor_number(&option, 8) : 0;
		sound = sound && tidy_samples(samples);
	}
	if (!sound || option.overrun)
		return error_new("its TIME_SHIFT option is corrupt");
	*ret = TAKE(guest);
	return NULL;
}

void guest_destroy(struct guest *guest)
{
	VECTOR_EACH(samples, &guest->cpus)
		free(samples->at);
	free(guest->cpus.at);
	free(guest);
}

static const struct clock_samples *samples_of(const struct guest *guest, unsigned int cpu)
{
	static const struct clock_samples none;

	return cpu < guest->cpus.count ? &guest->cpus.at[cpu] : &none;
}

/* Shifts the times of some pages, which have to come in ascending order. */
struct retiming {
	const struct shift *shift;
	const struct clock_samples *samples;
	struct pages *pages;
	int64_t latest;
	bool is_out_of_range;
};

static void retime_next(struct retiming *retiming, int64_t *time)
{
	int64_t shifted = shift_time(retiming->shift, retiming->samples, *time);

	retiming->is_out_of_range |= shifted < 0;
	/* Where the offset is not interpolated, it changes in steps, which may go back. */
	retiming->pages->held_still += shifted < retiming->latest;
	*time = retiming->latest = MAX(shifted, retiming->latest);
}

static void retime(const void *context, unsigned int cpu, struct pages *pages)
{
	const struct guest *guest = context;
	struct retiming retiming = { &guest->shift, samples_of(guest, cpu), pages };

	retime_next(&retiming, &pages->first);
	VECTOR_EACH(event, &pages->batch) {
		retime_next(&retiming, &event->time);
		/* A gap ends at the time of the record that follows it. */
		if (event->type == EVENT_GAP)
			retime_next(&retiming, &event->gap.end);
	}
	retime_next(&retiming, &pages->last);
	if (retiming.is_out_of_range)
		pages_discard(pages, "its time on the host's clock is out of range");
}

void guest_attach(struct guest *guest, struct ring *ring)
{
	VECTOR_EACH(buffer, &ring->buffers) {
		if (buffer->size && !samples_of(guest, buffer->cpu)->count)
			notes_add(
				&ring->recording->warnings,
				"TIME_SHIFT leaves out some CPUs, which stay on the guest's clock");
	}
	guest->shift.correction = ring->correction;
	ring->correction = (struct time_correction){ 0 };
	ring->retime = retime;
	ring->retime_context = guest;
}
