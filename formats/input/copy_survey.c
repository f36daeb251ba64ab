#include "formats/input/copy_survey.h"

#include "formats/events/stack.h"
#include "formats/input/gap_cover.h"
#include "formats/input/io/copies.h"

/* An interrupt, or the host of a virtual machine, may come between two copies for this long. */
#define COPIES_FAR (10 * NS_PER_MS)
/* These bound the memory and the time that a flood of records takes. */
#define RECENT_MAX (1 << 17)
#define LOOKALIKES_TRIED 256

/* One event of the kernel's, with the copies of it that were seen so far. */
struct original {
	int64_t time;
	uint64_t digest;
	uint64_t lookalike; /* the number of the one before with this CPU and digest */
	uint64_t holders; /* a bit for each instance */
	const char *name;
	struct record_place kept;
	uint16_t cpu;
	uint8_t keeper; /* the instance whose copy is kept */
	uint8_t worth; /* of that copy */
	bool has_stack;
};

/* One CPU's part of one instance. */
struct buffer {
	bool follows_another; /* It has held a copy of another's record since its last gap. */
	struct last_record {
		uint64_t original;
		struct record_place place;
	} last[CONTEXT_HARDIRQ + 1]; /* in each context */
};

struct copy_survey {
	struct copies copies;
	struct gap_cover *cover;

	struct map instances; /* to its number, from 1 */
	struct map buffers; /* by instance and CPU */
	struct map latest; /* by CPU and digest, the number of an original */
	/* Originals are numbered from 1. Those from `oldest` on may get more copies. */
	VECTOR(struct original) recent;
	uint64_t first, oldest; /* The first is the number of recent.at[0]. */

	const struct request *original;
	struct request applied;
};

struct copy_survey *copy_survey_create(void)
{
	struct copy_survey *survey = NEW(struct copy_survey);

	copies_init(&survey->copies);
	survey->cover = gap_cover_create();
	map_init(&survey->instances, 1, sizeof(size_t));
	map_init(&survey->buffers, 2, sizeof(struct buffer));
	map_init(&survey->latest, 2, sizeof(uint64_t));
	survey->first = survey->oldest = 1;
	return survey;
}

void copy_survey_destroy(struct copy_survey *survey)
{
	copies_deinit(&survey->copies);
	gap_cover_destroy(survey->cover);
	map_deinit(&survey->instances);
	map_deinit(&survey->buffers);
	map_deinit(&survey->latest);
	free(survey->recent.at);
	free(survey);
}

/* NULL if it is too old to get more copies. */
static struct original *original_numbered(const struct copy_survey *survey, uint64_t number)
{
	return number >= survey->oldest ? &survey->recent.at[number - survey->first] : NULL;
}

static void forget_before(struct copy_survey *survey, int64_t time)
{
	uint64_t end = survey->first + survey->recent.count;

	for (; survey->oldest < end; survey->oldest++) {
		const struct original *old = original_numbered(survey, survey->oldest);

		if (old->time >= time && end - survey->oldest < RECENT_MAX)
			break;

		uint64_t *latest = map_find(&survey->latest, MAP_KEY(old->cpu, old->digest));

		if (*latest == survey->oldest)
			map_remove(&survey->latest, latest);
		gap_cover_add_record(survey->cover, old->holders, old->cpu, old->time, old->name);
	}

	size_t forgotten = survey->oldest - survey->first;

	if (forgotten > survey->recent.count / 2) {
		survey->recent.count -= forgotten;
		memmove(survey->recent.at, survey->recent.at + forgotten,
			survey->recent.count * sizeof(*survey->recent.at));
		survey->first = survey->oldest;
	}
}

/*
 * The number of the original that a record at TIME is a copy of, or 0. Like records may be two
 * events where one instance was started as another was stopped. So a copy may come late only in a
 * buffer that has shown copies before.
 */
static uint64_t find_original(const struct copy_survey *survey, uint64_t latest, int64_t time,
			      unsigned int instance, const struct buffer *buffer)
{
	uint64_t number = latest;

	for (int tried = 0; tried < LOOKALIKES_TRIED; tried++) {
		const struct original *each = original_numbered(survey, number);

		if (!each ||
		    (time - each->time > COPIES_NEAR && (tried || !buffer->follows_another)))
			break;
		if (!(each->holders >> instance & 1))
			return number;
		number = each->lookalike;
	}
	return 0;
}

static void keep_instead(struct copy_survey *survey, struct original *original,
			 unsigned int instance, struct record_place place)
{
	copies_set(&survey->copies, original->kept, true);
	copies_set(&survey->copies, place, false);
	original->kept = place;
	original->keeper = instance;
}

static struct record_place place_of(const struct event *event)
{
	return (struct record_place){ event->surveyed.area, event->surveyed.offset };
}

static void see_record(struct copy_survey *survey, const struct event *event, unsigned int instance,
		       struct buffer *buffer)
{
	uint64_t *latest = map_insert(&survey->latest, MAP_KEY(event->cpu, event->surveyed.digest));
	uint64_t number = find_original(survey, *latest, event->time, instance, buffer);
	struct original *original = original_numbered(survey, number);

	if (!original) {
		number = survey->first + survey->recent.count;
		*VECTOR_PUSH(&survey->recent) = (struct original){
			.time = event->time,
			.digest = event->surveyed.digest,
			.lookalike = *latest,
			.holders = 1ULL << instance,
			.name = event->surveyed.name,
			.kept = place_of(event),
			.cpu = event->cpu,
			.keeper = instance,
			.worth = event->surveyed.worth,
		};
		*latest = number;
	} else {
		original->holders |= 1ULL << instance;
		buffer->follows_another = true;
		copies_set(&survey->copies, place_of(event), true);
		if (event->surveyed.worth > original->worth) {
			keep_instead(survey, original, instance, place_of(event));
			original->worth = event->surveyed.worth;
		}
	}
	buffer->last[event->context] = (struct last_record){ number, place_of(event) };
}

/* A stack belongs to the last record of its buffer, so the two are kept or left out together. */
static void see_stack(struct copy_survey *survey, const struct event *event, unsigned int instance,
		      const struct buffer *buffer)
{
	const struct last_record *last = &buffer->last[event->context];
	struct original *original = original_numbered(survey, last->original);

	if (!original)
		return;
	if (original->keeper != instance && original->has_stack)
		copies_set(&survey->copies, place_of(event), true);
	else if (original->keeper != instance)
		keep_instead(survey, original, instance, last->place);
	original->has_stack = true;
}

static void see(struct copy_survey *survey, const struct event *event)
{
	size_t *number = map_insert(&survey->instances, MAP_KEY(event->surveyed.instance));

	*number = *number ?: survey->instances.count;
	if (*number > COMPARED_INSTANCES_MAX)
		return;

	unsigned int instance = *number - 1;
	struct buffer *buffer = map_insert(&survey->buffers, MAP_KEY(instance, event->cpu));

	forget_before(survey, event->time - COPIES_FAR);
	if (event->type == EVENT_GAP) {
		*buffer = (struct buffer){ 0 };
		gap_cover_add_gap(survey->cover, instance, event);
	} else if (event_is_kernel_stack(event->surveyed.name)) {
		see_stack(survey, event, instance, buffer);
	} else {
		see_record(survey, event, instance, buffer);
	}
}

static struct error *survey_events(void *context, const struct event *events, size_t count)
{
	for (const struct event *event = events; event < events + count; event++) {
		if (event->type == EVENT_GAP || event->type == EVENT_RECORD)
			see(context, event);
	}
	return NULL;
}

struct request copy_survey_request(struct copy_survey *survey, unsigned int threads)
{
	return (struct request){ .survey = SURVEY_OF_COPIES,
				 .threads = threads,
				 .context = survey,
				 .consume = survey_events };
}

void copy_survey_finish(struct copy_survey *survey, struct recording *recording)
{
	forget_before(survey, INT64_MAX);
	gap_cover_finish(survey->cover, recording->found.last);
	if (survey->instances.count > COMPARED_INSTANCES_MAX)
		notes_add(&recording->warnings,
			  "only %d of its instances are compared, so an event that the others hold "
			  "too counts more than once",
			  COMPARED_INSTANCES_MAX);
}

static struct error *pass_open_gaps(void *context, const struct event *events, size_t count)
{
	const struct copy_survey *survey = context;
	const struct request *request = survey->original;
	const struct event *start = events, *end = events + count;

	for (const struct event *event = events; event < end; event++) {
		if (event->type != EVENT_GAP || !gap_is_covered(survey->cover, event))
			continue;
		if (event > start)
			TRY(request->consume(request->context, start, event - start));
		start = event + 1;
	}
	return start < end ? request->consume(request->context, start, end - start) : NULL;
}

const struct request *copy_survey_apply(struct copy_survey *survey, const struct request *request)
{
	if (!survey->copies.pages.count)
		return request;
	survey->original = request;
	survey->applied = *request;
	survey->applied.copies = &survey->copies;
	survey->applied.context = survey;
	survey->applied.consume = pass_open_gaps;
	return &survey->applied;
}
