#include "formats/input/perf/sample_runs.h"

#include "formats/input/binary/decoder.h"
#include "util/prefetch.h"

#define WINDOW_SIZE (256 << 10)
/* Read along with a window. The scan takes a last record that is longer than this itself. */
#define OVERHANG 4096
#define THREADS_MAX 8
#define RECENT_BITS 9
#define SHAPE_BITS 9

/* The runs that start in one part of the file. */
struct window {
	uint64_t start, end;
	VECTOR(struct sample_run) runs;
	VECTOR(struct sampled) sampled;
};

/*
 * What parsing a tracepoint's sample has shown, if that has no list before its data. Another one
 * with the same header, ID, CPU and start of its data is as sound, unless its time is out of range.
 */
struct shape {
	uint64_t header, id, cpu_and_type;
	uint32_t attr, raw_size;
	uint16_t cpu;
	bool shares_buffer;
	struct sample_places places;
};

/* One thread's working memory. */
struct summarizer {
	uint8_t bytes[WINDOW_SIZE + OVERHANG];
	struct shape shapes[1 << SHAPE_BITS];
	/* What is on the list already, each with the number of the run for which it is. */
	struct listed {
		struct sampled sampled;
		uint64_t run;
	} recent[1 << RECENT_BITS];
	uint64_t run;
};

struct sample_runs {
	const struct perf_file *file;
	struct source source;
	uint64_t claimed, end;
	struct summarizer *summarizers[THREADS_MAX];
	struct prefetch *prefetch;
	const struct window *window; /* NULL at the end */
	size_t next; /* among its runs */
};

bool sample_outer_id(const struct perf_file *file, const struct perf_sample *sample, int32_t *ret)
{
	/* A task that is exiting has no id in perf's eyes. */
	if (file->attrs.at[sample->attr].type != TYPE_TRACEPOINT ||
	    sample->raw_size < COMMON_SIZE || sample->tid < 0)
		return false;
	*ret = (int32_t)load_u32(sample->raw + COMMON_PID_OFFSET, file->big_endian);
	return true;
}

struct sample_run sample_run_of(const struct perf_sample *sample, uint64_t offset, uint32_t size)
{
	return (struct sample_run){
		offset,	      size,
		sample->cpu,  sample->shares_buffer,
		sample->time, { .records = 1, .first = sample->time, .last = sample->time }
	};
}

static inline void list_sampled(struct summarizer *summarizer, struct window *window,
				struct sample_run *run, const struct perf_sample *sample)
{
	struct listed *listed = &summarizer->recent[((uint32_t)sample->tid * 0x9e3779b1 +
						     sample->attr * 0x85ebca6b) >>
						    (32 - RECENT_BITS)];

	if (listed->run == summarizer->run && listed->sampled.attr == sample->attr &&
	    listed->sampled.tid == sample->tid && listed->sampled.tgid == sample->tgid)
		return;
	*listed = (struct listed){ { sample->attr, sample->tid, sample->tgid }, summarizer->run };
	*VECTOR_PUSH(&window->sampled) = listed->sampled;
	run->sampled_count++;
}

static inline void add_sample(const struct perf_file *file, struct summarizer *summarizer,
			      struct window *window, const struct perf_sample *sample,
			      uint64_t offset, uint32_t size)
{
	struct sample_run *run =
		window->runs.count ? &window->runs.at[window->runs.count - 1] : NULL;
	int32_t outer = 0;

	if (!sample->time || (sample_outer_id(file, sample, &outer) && outer != sample->tid))
		return;
	if (run && run->offset + run->size == offset && run->size < PIECE_SIZE &&
	    run->cpu == sample->cpu && run->shares_buffer == sample->shares_buffer) {
		run->size += size;
		run->times.records++;
		run->times.first = MIN(run->times.first, sample->time);
		run->times.last = MAX(run->times.last, sample->time);
	} else {
		run = VECTOR_PUSH(&window->runs);
		*run = sample_run_of(sample, offset, size);
		run->first_sampled = window->sampled.count;
		summarizer->run++;
	}
	run->same_ids += outer != 0;
	list_sampled(summarizer, window, run, sample);
}

static inline uint64_t cpu_and_type(const uint8_t *body, const struct sample_places *places)
{
	return (uint64_t)load_u32(body + places->cpu, HOST_IS_BIG_ENDIAN) << 16 |
	       load_u16(body + places->end + 4, HOST_IS_BIG_ENDIAN);
}

static bool has_shape(const struct perf_attr *attr)
{
	const uint64_t needed = SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_RAW;

	return attr->type == TYPE_TRACEPOINT &&
	       (attr->sample_fields & (needed | SAMPLE_READ | SAMPLE_CALLCHAIN)) == needed;
}

/* As perf_parse_sample(), but it may fill in only what add_sample() needs. */
static inline bool parse_or_recall(const struct perf_file *file, struct summarizer *summarizer,
				   const struct perf_record *record, struct perf_sample *sample)
{
	const uint8_t *body = record->body.at;
	size_t id_place = file->attrs.count ? file->attrs.at->places.id : NO_PLACE;
	bool big_endian = file->big_endian;

	if (id_place == NO_PLACE || record->body.left < id_place + 8)
		return perf_parse_sample(file, record, sample);

	uint64_t header = load_u64(body - RECORD_HEADER_SIZE, HOST_IS_BIG_ENDIAN);
	uint64_t id = load_u64(body + id_place, HOST_IS_BIG_ENDIAN);
	struct shape *shape =
		&summarizer->shapes[map_hash(0, MAP_KEY(id, record->size)) >> (64 - SHAPE_BITS)];
	const struct sample_places *places = &shape->places;

	if (shape->header == header && shape->id == id &&
	    shape->cpu_and_type == cpu_and_type(body, places) &&
	    shape->raw_size == load_u32(body + places->end, big_endian)) {
		sample->attr = shape->attr;
		sample->cpu = shape->cpu;
		sample->shares_buffer = shape->shares_buffer;
		sample->raw_size = shape->raw_size;
		sample->raw = body + places->end + 4;
		sample->tgid = (int32_t)load_u32(body + places->task, big_endian);
		sample->tid = (int32_t)load_u32(body + places->task + 4, big_endian);
		sample->time = (int64_t)load_u64(body + places->time, big_endian);
		return sample->time >= file->time_low && sample->time <= file->time_high;
	}
	if (!perf_parse_sample(file, record, sample))
		return false;
	places = &file->attrs.at[sample->attr].places;
	if (has_shape(&file->attrs.at[sample->attr]))
		*shape = (struct shape){
			header,		  id,	       cpu_and_type(body, places), sample->attr,
			sample->raw_size, sample->cpu, sample->shares_buffer,	   *places
		};
	return true;
}

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct sample_runs *runs = context;
	struct window *window = slot;

	window->start = runs->claimed;
	window->end = runs->claimed += MIN(WINDOW_SIZE, runs->end - runs->claimed);
	return window->start < window->end;
}

static void summarize(void *context, unsigned int thread, void *slot)
{
	struct sample_runs *runs = context;
	const struct perf_file *file = runs->file;
	struct window *window = slot;
	struct summarizer *summarizer = runs->summarizers[thread] ?: NEW(struct summarizer);
	size_t size = MIN(runs->end - window->start, sizeof(summarizer->bytes));
	/* The scan will meet the same error, and report it. */
	SCOPED(error)
	struct error *error = source_read(&runs->source, window->start, summarizer->bytes, size);
	bool is_in_step = false;

	runs->summarizers[thread] = summarizer;
	window->runs.count = window->sampled.count = 0;
	for (size_t at = 0; at < window->end - window->start && !error;) {
		struct perf_record record;
		struct perf_sample sample;
		bool is_whole = perf_frame(summarizer->bytes + at, size - at, file->big_endian,
					   &record) == FRAME_WHOLE;

		if (is_whole && record.type == RECORD_SAMPLE) {
			is_in_step = parse_or_recall(file, summarizer, &record, &sample);
			if (is_in_step)
				add_sample(file, summarizer, window, &sample, window->start + at,
					   record.size);
		}
		is_in_step &= is_whole;
		at += is_in_step ? record.size : 1;
	}
}

static void release(void *slot)
{
	free(((struct window *)slot)->runs.at);
	free(((struct window *)slot)->sampled.at);
}

struct sample_runs *sample_runs_create(const struct perf_file *file, const struct source *source,
				       uint64_t start, uint64_t end)
{
	struct sample_runs *runs = NEW(struct sample_runs);
	unsigned int threads = MIN(MAX(file->recording->threads, 1),
				   MIN(THREADS_MAX, (end - start) / WINDOW_SIZE + 1));

	*runs = (struct sample_runs){ file, *source, start, end };
	runs->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = runs,
		.lanes = 1,
		.depth = 4 * threads,
		.slot_size = sizeof(struct window),
		.threads = threads,
		.claim = claim,
		.prepare = summarize,
		.release = release,
	});
	runs->window = prefetch_next(runs->prefetch, 0);
	return runs;
}

void sample_runs_destroy(struct sample_runs *runs)
{
	prefetch_destroy(runs->prefetch);
	for (size_t i = 0; i < THREADS_MAX; i++)
		free(runs->summarizers[i]);
	free(runs);
}

const struct sample_run *sample_runs_find(struct sample_runs *runs, uint64_t offset,
					  const struct sampled **sampled)
{
	for (; runs->window && runs->window->end <= offset; runs->next = 0)
		runs->window = prefetch_next(runs->prefetch, 0);

	const struct window *window = runs->window;

	while (window && runs->next < window->runs.count &&
	       window->runs.at[runs->next].offset < offset)
		runs->next++;
	if (!window || runs->next == window->runs.count ||
	    window->runs.at[runs->next].offset != offset)
		return NULL;
	*sampled = window->sampled.at + window->runs.at[runs->next].first_sampled;
	return &window->runs.at[runs->next];
}
