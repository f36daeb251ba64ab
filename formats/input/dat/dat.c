#include "formats/input/dat/dat.h"

#include "formats/input/reader.h"
#include "util/text.h"

static bool dat_recognize(const uint8_t *head, size_t size)
{
	return size >= strlen(TRACING_MAGIC) &&
	       memcmp(head, TRACING_MAGIC, strlen(TRACING_MAGIC)) == 0;
}

/* Only instances with data have a say, and each has a clock of its own. */
static struct error *settle_clock(struct dat *dat)
{
	struct recording *recording = dat->ring.recording;

	VECTOR_EACH(buffer, &dat->ring.buffers) {
		const char *clock = dat->instances.at[buffer->instance].clock;

		if (!clock)
			continue;

		SCOPED(free) char *other = TAKE(recording->clock);
		SCOPED(error)
		struct error *error = recording_set_clock(recording, clock, strlen(clock));

		if (error && !dat->ring.correction.multiplier)
			return TAKE(error);
		if (other && recording->clock && !text_equal(other, recording->clock))
			notes_add(
				&recording->warnings,
				"its instances are on different clocks, %s and %s, so their times "
				"may not line up",
				other, recording->clock);
	}
	return NULL;
}

static struct error *dat_open(const struct source *source, struct recording *recording,
			      void **state)
{
	static const char *const compressions[] = { "", ", zstd", ", zlib" };
	struct dat *dat = *state = NEW(struct dat);
	struct intake intake = { &dat->source, .end = source->size };

	dat->source = *source;
	dat->data.recording = dat->ring.recording = recording;
	TRY(dat_instance(dat, "", &dat->stats_instance));
	TRY(tracing_data_start(&dat->data, &intake));
	if (text_equal(dat->data.version, "6"))
		TRY(dat_read_v6(dat, &intake));
	else if (text_equal(dat->data.version, "7"))
		TRY(dat_read_v7(dat, &intake));
	else
		return error_new("it is a trace.dat of version '%s', and we read 6 and 7",
				 dat->data.version);
	recording->format = xasprintf("trace.dat version %s%s", dat->data.version,
				      compressions[dat->compression]);
	dat->ring.schema = TAKE(dat->data.schema);
	dat->ring.layout = dat->data.layout;
	VECTOR_EACH(buffer, &dat->ring.buffers) {
		const struct dat_instance *instance = &dat->instances.at[buffer->instance];

		if (buffer->cpu < instance->stats.count)
			buffer->stats = instance->stats.at[buffer->cpu];
	}
	return settle_clock(dat);
}

static struct error *dat_read(void *state, const struct request *request)
{
	struct dat *dat = state;

	return ring_read(&dat->ring, request);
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
	ring_deinit(&dat->ring);
	free(dat);
}

const struct input_format dat_format = { dat_recognize, dat_open, dat_read, dat_close };
