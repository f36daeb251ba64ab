/* The reader of trace-cmd's trace.dat. */
#include "formats/input/dat/v6.h"
#include "formats/input/dat/v7.h"
#include "formats/input/io/format.h"
#include "util/text.h"

static bool dat_recognize(const uint8_t *head, size_t size)
{
	return size >= strlen(TRACING_MAGIC) &&
	       memcmp(head, TRACING_MAGIC, strlen(TRACING_MAGIC)) == 0;
}

/* A CPU with no data has no buffer yet, and all of its events may have been dropped, or never read.
 */
static struct error *add_silent_buffers(struct dat *dat, size_t instance)
{
	const struct dat_instance *counts = &dat->instances.at[instance];
	SCOPED(free) bool *has_buffer = xcalloc(CPUS_MAX, sizeof(*has_buffer));
	bool was_read = false;

	VECTOR_EACH(buffer, &dat->ring.buffers) {
		if (buffer->instance == instance && buffer->cpu < CPUS_MAX)
			was_read = has_buffer[buffer->cpu] = true;
	}
	for (size_t cpu = 0; cpu < counts->stats.count; cpu++) {
		const struct buffer_stats *stats = &counts->stats.at[cpu];

		if ((stats->dropped || (was_read && stats->entries && !stats->read)) &&
		    !has_buffer[cpu])
			TRY(dat_add_buffer(dat, (struct ring_buffer){
							cpu, instance,
							.page_size = dat->data.layout.page_size }));
	}
	return NULL;
}

static struct error *finish_buffers(struct dat *dat)
{
	for (size_t instance = 0; instance < dat->instances.count; instance++)
		TRY(add_silent_buffers(dat, instance));
	VECTOR_EACH(buffer, &dat->ring.buffers) {
		const struct dat_instance *instance = &dat->instances.at[buffer->instance];

		buffer->boot = instance->boot;
		buffer->instance_name = names_intern(dat->ring.recording->names, instance->name,
						     strlen(instance->name));
		if (buffer->cpu < instance->stats.count)
			buffer->stats = instance->stats.at[buffer->cpu];
		/* Only instances with data have a say, and each has a clock of its own. */
		if (instance->clock && buffer->size)
			TRY(ring_add_clock(&dat->ring, instance->clock));
	}
	if (text_equal(dat->ring.recording->clock ?: "", "tsc2nsec") &&
	    !dat->ring.correction.multiplier)
		return error_new("its clock counts cycles, and their conversion is missing");
	dat->ring.recording->clock_shift =
		dat->guest ? CLOCK_SHIFT_UNKNOWN : dat->ring.correction.offset;
	if (dat->has_date)
		dates_add(&dat->ring.recording->dates, 0, dat->date - dat->ring.correction.offset);
	if (dat->guest)
		guest_attach(dat->guest, &dat->ring);
	return NULL;
}

/* ftally-record stores the formats of just the events that it enabled. trace-cmd stores all. */
static void note_enabled(const struct ring *ring)
{
	for (size_t id = 0; id < schema_id_count(ring->schema); id++)
		recording_note_enabled(ring->recording, schema_event_system(ring->schema, id),
				       schema_event_name(ring->schema, id));
}

static struct error *dat_open(const struct source *source, struct recording *recording,
			      void **state)
{
	static const char *const compressions[] = { "", ", zstd", ", zlib" };
	struct dat *dat = *state = NEW(struct dat);
	struct header_reader input = { &dat->source, .end = source->size };

	dat->source = *source;
	dat->data.recording = dat->ring.recording = recording;
	TRY(dat_instance(dat, "", &dat->stats_instance));
	TRY(tracing_data_start(&dat->data, &input));
	if (text_equal(dat->data.version, "6"))
		TRY(dat_read_v6(dat, &input));
	else if (text_equal(dat->data.version, "7"))
		TRY(dat_read_v7(dat, &input));
	else
		return error_new("it is a trace.dat of version '%s', and we read 6 and 7",
				 dat->data.version);
	recording->has_contexts = true;
	recording->format = xasprintf("trace.dat version %s%s", dat->data.version,
				      compressions[dat->compression]);
	recording->stated_cpus = dat->cpus;
	dat->ring.schema = TAKE(dat->data.schema);
	dat->ring.layout = dat->data.layout;
	if (dat->is_ours && dat->ring.schema)
		note_enabled(&dat->ring);
	return finish_buffers(dat);
}

static struct error *dat_read(void *state, const struct request *request)
{
	struct dat *dat = state;

	return ring_read(&dat->ring, request);
}

static struct error *dat_may_hold_copies(void *state, unsigned int threads, bool *ret)
{
	struct dat *dat = state;

	return ring_may_hold_copies(&dat->ring, threads, ret);
}

static void dat_close(void *state)
{
	struct dat *dat = state;

	VECTOR_EACH(instance, &dat->instances) {
		free(instance->name);
		free(instance->clock);
		free(instance->stats.at);
	}
	free(dat->instances.at);
	if (dat->data.schema)
		schema_destroy(dat->data.schema);
	if (dat->guest)
		guest_destroy(dat->guest);
	ring_deinit(&dat->ring);
	free(dat);
}

static struct ring *dat_ring(void *state)
{
	return &((struct dat *)state)->ring;
}

const struct input_format dat_format = { dat_recognize,	      dat_open,	       dat_read, dat_close,
					 dat_may_hold_copies, .ring = dat_ring };
