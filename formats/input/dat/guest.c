#include "formats/input/dat/guest.h"

#include "formats/input/dat/shift.h"
#include "formats/input/ring/pages.h"

/* This many clock samples before and after a range of times can affect how it is shifted. */
#define SAMPLE_MARGIN 2

struct samples {
	struct clock_sample *at;
	size_t count, capacity;
};

struct guest {
	uint32_t flags;
	VECTOR(struct samples) cpus; /* each in order of time */
	struct time_correction correction;
};

static int by_time(const void *left, const void *right)
{
	return ORDER(((const struct clock_sample *)left)->time,
		     ((const struct clock_sample *)right)->time);
}

static void read_samples(struct cursor *option, struct samples *samples)
{
	for (uint64_t left = cursor_number(option, 4); left && !option->overrun; left--)
		*VECTOR_PUSH(samples) = (struct clock_sample){ cursor_number(option, 8) };
	VECTOR_EACH(sample, samples)
		sample->offset = cursor_number(option, 8);
	VECTOR_EACH(sample, samples)
		sample->scaling = cursor_number(option, 8);
}

/*
 * Sorts the samples, and keeps one for each time. Returns false if a sample is outside the range
 * that libtracecmd can handle.
 */
static bool tidy_samples(struct samples *samples)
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
	guest->flags = cursor_number(&option, 4);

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

static size_t count_before(const struct samples *samples, uint64_t time)
{
	return COUNT_BEFORE(samples->at, samples->count, item->time < time);
}

/*
 * The shift for PAGES. It holds only the samples near their times, because using all of them for
 * every page would take quadratic time.
 */
static struct shift shift_for(const struct guest *guest, unsigned int cpu,
			      const struct pages *pages)
{
	static const struct clock_sample no_shift = { .scaling = 1 };

	if (cpu >= guest->cpus.count || !guest->cpus.at[cpu].count)
		return (struct shift){ guest->flags, &no_shift, 1, guest->correction };

	const struct samples *samples = &guest->cpus.at[cpu];
	size_t first = count_before(samples, pages->first),
	       end = count_before(samples, pages->last);

	first -= MIN(first, SAMPLE_MARGIN);
	end = MIN(end + SAMPLE_MARGIN, samples->count);
	return (struct shift){ guest->flags, samples->at + first, end - first, guest->correction };
}

struct time_places {
	int64_t **at;
	size_t count, capacity;
};

/* Lists the times in ascending order. A gap ends at the time of the record that follows it. */
static void list_times(struct pages *pages, struct time_places *places)
{
	*VECTOR_PUSH(places) = &pages->first;
	VECTOR_EACH(event, &pages->batch) {
		*VECTOR_PUSH(places) = &event->time;
		if (event->type == EVENT_GAP)
			*VECTOR_PUSH(places) = &event->gap.end;
	}
	*VECTOR_PUSH(places) = &pages->last;
}

/* Returns what is wrong, or NULL. */
static const char *shift_pages(const struct shift *shift, struct pages *pages)
{
	SCOPED(free) struct time_places places = { 0 };

	list_times(pages, &places);

	SCOPED(free) uint64_t *times = xcalloc(places.count, sizeof(*times));

	for (size_t i = 0; i < places.count; i++)
		times[i] = *places.at[i];

	SCOPED(error) struct error *error = shift_times(shift, times, places.count);

	for (size_t i = 0; !error && i < places.count; i++) {
		if (times[i] > TIME_MAX)
			return "its time on the host's clock is out of range";
		/* Where the offset is not interpolated, it changes in steps. */
		if (i && times[i] < times[i - 1]) {
			times[i] = times[i - 1];
			pages->held_still++;
		}
		*places.at[i] = (int64_t)times[i];
	}
	return error ? "libtracecmd cannot put it on the host's clock" : NULL;
}

static void retime(const void *context, unsigned int cpu, struct pages *pages)
{
	struct shift shift = shift_for(context, cpu, pages);
	const char *wrong = shift_pages(&shift, pages);

	if (wrong)
		pages_discard(pages, wrong);
}

struct error *guest_attach(struct guest *guest, struct ring *ring)
{
	TRY(shift_check());
	VECTOR_EACH(buffer, &ring->buffers) {
		if (buffer->size &&
		    (buffer->cpu >= guest->cpus.count || !guest->cpus.at[buffer->cpu].count))
			notes_add(
				&ring->recording->warnings,
				"TIME_SHIFT leaves out some CPUs, which stay on the guest's clock");
	}
	guest->correction = ring->correction;
	ring->correction = (struct time_correction){ 0 };
	ring->retime = retime;
	ring->retime_context = guest;
	return NULL;
}
