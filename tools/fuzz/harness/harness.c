#include "tools/fuzz/harness/harness.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/engine/run.h"
#include "formats/events/sched.h"
#include "formats/input/reader.h"
#include "formats/output/writer.h"
#include "util/text.h"

/* One wrong timestamp can make a window of years, and the run a test of our patience. */
#define BUCKETS 20

void require(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "fuzz: this does not hold: %s\n", what);
		abort();
	}
}

void require_success(struct error *error)
{
	require(!error, error ? error->message : "");
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("fuzz", 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	REQUIRE(ftruncate(fd, size) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	return path;
}

struct watch {
	const struct recording *recording;
	int64_t latest, latest_record;
};

static struct error *check_events(void *context, const struct event *events, size_t count)
{
	struct watch *watch = context;

	for (const struct event *event = events; event < events + count; event++) {
		REQUIRE(event->type < watch->recording->tracepoints.count);

		const struct tracepoint *tracepoint = watch->recording->tracepoints.at[event->type];
		bool may_lack_cpu = tracepoint == ALL_RECORDS || tracepoint == STACKS ||
				    tracepoint == CPU_SAMPLES ||
				    tracepoint == &sched_process_fork ||
				    tracepoint == &task_rename || tracepoint == &cgroup_sample;

		REQUIRE(event->time >= watch->latest && event->time <= TIME_MAX);
		REQUIRE(event->time >= watch->recording->found.first);
		REQUIRE(event->cpu < CPUS_MAX || (may_lack_cpu && event->cpu == CPU_UNKNOWN));
		REQUIRE(event->type != EVENT_GAP || event->gap.end >= event->time);
		watch->latest = event->time;
		if (event->type != EVENT_GAP)
			watch->latest_record = event->time;
	}
	return NULL;
}

/* Gives the length of the recording. */
static struct error *check_reader(const char *path, int64_t *length)
{
	SCOPED(recording) struct recording *recording = recording_create();
	SCOPED(reader) struct reader *reader = NULL;
	struct watch watch = { recording };
	struct request request = {
		.wanted = ALL_TYPES,
		.wants_symbols = true,
		.needles = { "a" },
		.threads = 1,
		.context = &watch,
		.consume = check_events,
	};

	TRY(analyses_list_events(&recording->tracepoints, &(struct settings){ 0 }));
	TRY(reader_open(path, NULL, NULL, recording, &reader));
	TRY(reader_read(reader, &request));
	REQUIRE(watch.latest_record <= recording->found.last);
	*length = recording->found.last - recording->found.first;
	return NULL;
}

/* The default table, or one with all the keys that its values can have. */
static struct query *make_query(const struct analysis *analysis, size_t variant)
{
	static const enum shape shapes[] = { SHAPE_BUCKETS, SHAPE_TOTAL, SHAPE_WORST };
	struct query_text text = { .shape = shapes[variant % COUNT_OF(shapes)] };
	SCOPED(free) struct text keys = { 0 };
	struct query *query;
	key_mask lacking = 0;

	for (const struct measure *measure = analysis->measures; measure->name; measure++)
		lacking |= measure->lacks_keys;
	for (unsigned int i = 0; analysis->keys[i].name; i++) {
		if (!(lacking & KEY_BIT(i)))
			text_printf(&keys, "%s%s", keys.count ? "," : "", analysis->keys[i].name);
	}
	if (text.shape == SHAPE_WORST)
		text.worst = 5;
	else
		text.by = keys.at;

	SCOPED(error) struct error *unsuitable = query_create(analysis, &text, &query);

	if (unsuitable)
		require_success(query_create(analysis, &(struct query_text){ 0 }, &query));
	return query;
}

/* Keys with each modifier, and values, from the fields of events that most seeds have. */
static const struct field_question {
	const char *event, *by, *values;
} field_questions[] = {
	{ "sched_switch", "prev_state.name,next_comm,next_pid.hex", "next_prio_p50,period" },
	{ "sched_switch", "prev_pid.syscall,next_prio.buckets=7", "prev_state_mean" },
	{ "softirq_entry", "vec.name", "vec_max" },
	{ "kmalloc", "call_site.sym,gfp_flags.name,bytes_req.log2", "bytes_alloc_sum" },
	{ "btrfs_tree_lock", "owner.hex,fsid", "diff_ns_min" },
	{ "block_rq_issue", "rwbs,field.comm,dev.hex", "bytes_sum" },
};

static void set_option(const struct analysis *analysis, struct settings *settings, const char *name,
		       const char *value)
{
	for (const struct option_set *const *set = analysis->options; *set; set++) {
		for (const struct flag *flag = (*set)->flags; flag->name; flag++) {
			if (text_equal(flag->name, name))
				require_success(
					flag->set(settings_options_to_fill(settings, *set), value));
		}
	}
}

static void write_table(struct tally *tally, size_t variant)
{
	SCOPED(output) struct output *output = NULL;
	size_t formats = 1;

	while (output_formats[formats].name)
		formats++;
	require_success(output_open("/dev/null", &output));

	SCOPED(table_sink)
	struct table_sink *sink = output_formats[variant % formats].create(output, NULL);
	SCOPED(error) struct error *error = view_write(&tally, NULL, 1, sink);

	if (!error)
		sink->end(sink);
}

static void write_tables(const char *path, const struct settings *settings,
			 struct query *const *queries, size_t count, size_t variant)
{
	SCOPED(results) struct results *results = NULL;
	SCOPED(error)
	struct error *error =
		run_trace(path, (struct pass_plan){ NULL, settings, queries, count }, &results);

	for (size_t i = 0; !error && i < count; i++) {
		if (results->answers[i].tally)
			write_table(results->answers[i].tally, variant + i);
	}
}

/* This has a pass of its own, since a field that the input lacks ends the pass. */
static void write_field_table(const char *path, size_t variant)
{
	const struct field_question *question =
		&field_questions[variant % COUNT_OF(field_questions)];
	const struct analysis *counts = analysis_find("counts");
	SCOPED(settings) struct settings settings;
	SCOPED(query) struct query *query = NULL;

	settings_init(&settings);
	settings.threads = 1;
	set_option(counts, &settings, "event", question->event);
	require_success(query_create(counts,
				     &(struct query_text){ SHAPE_TOTAL, .by = question->by,
							   .values = question->values,
							   .settings = &settings },
				     &query));
	write_tables(path, &settings, &query, 1, variant);
}

void fuzz_path(const char *path, size_t variant)
{
	int64_t length = 0;
	SCOPED(error) struct error *unreadable = check_reader(path, &length);
	SCOPED(settings) struct settings settings;
	SCOPED(free) VECTOR(struct query *) queries = { 0 };

	settings_init(&settings);
	if (unreadable)
		return;
	settings.threads = 1;
	settings.interval = MAX(length / BUCKETS, NS_PER_MS);
	/* Sizes tend to be multiples of a small power of two. */
	variant += variant / 8 + variant / 64;
	settings.all_tasks = variant & 1;
	settings.follow_forks = variant & 2;
	settings.bridge_gaps = variant & 4;
	set_option(analysis_find("spans"), &settings, "pair", "sched_waking,sched_switch");
	for (size_t i = 0; analyses[i]; i++)
		*VECTOR_PUSH(&queries) = make_query(analyses[i], variant + i);
	write_tables(path, &settings, queries.at, queries.count, variant);
	VECTOR_EACH(query, &queries)
		query_destroy(*query);
	write_field_table(path, variant);
}
