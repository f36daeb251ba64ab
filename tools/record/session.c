#include "tools/record/session.h"

#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "tools/record/dat.h"
#include "tools/record/enable.h"
#include "tools/record/markers.h"
#include "tools/record/say.h"
#include "tools/record/top_level.h"
#include "tools/record/watch.h"
#include "util/temporary.h"

/* We drain by the clock: on many kernels poll() would wake us for each record, ours included. */
#define CALM_PAUSE (100 * NS_PER_MS)
#define HURRIED_PAUSE (5 * NS_PER_MS)
#define FREQUENCY_PERIOD NS_PER_S
/* Ahead of a busy workload, but never in the way of real-time tasks, nor in their table. */
#define DRAINING_NICE (-10)
/* What the file needs besides its pages. */
#define ROOM_FOR_FORMATS (1 << 20)
#define ROOM_WITH_SYMBOLS (4 << 20)

struct session {
	struct wishes *wishes;
	struct output *output;
	struct watch watch;
	struct tracing tracing;
	struct top_level top_level;
	struct drain drain;
	struct metadata metadata;
	int marker_fd;
	bool marks_frequencies, ran_out_of_room;
	int64_t began, length;
};

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static bool goes_to_stdout(const struct wishes *wishes)
{
	return text_equal(wishes->output, "-") || text_equal(wishes->output, "/dev/stdout");
}

/* Beside the file if there is one: on a board /tmp is often in memory. */
static const char *temp_folder(const struct session *session)
{
	const struct draft *draft = session->output->draft;

	return session->wishes->temp_folder ?: draft ? draft->folder : temporary_folder();
}

static bool disk_is_nearly_full(const struct session *session)
{
	bool symbols = session->wishes->plan.symbols;

	return drain_needs_room(&session->drain, symbols ? ROOM_WITH_SYMBOLS : ROOM_FOR_FORMATS);
}

static enum marker_wish marker_wish(const struct plan *plan)
{
	if (!plan_wants(plan, SPAN_MARKERS) && !plan_wants(plan, COUNTER_MARKERS))
		return MARKERS_UNWANTED;
	VECTOR_EACH(table, &plan->tables) {
		if (text_equal((*table)->name, "spans"))
			return plan->by_default ? MARKERS_IF_FREE : MARKERS_ASKED_FOR;
	}
	return MARKERS_OPTIONAL;
}

static struct error *set_up_buffers(struct session *session)
{
	struct tracing *tracing = &session->tracing;

	TRY(tracing_open(tracing, session->wishes->buffer_kb));
	TRY(top_level_decide(tracing, marker_wish(&session->wishes->plan)));
	TRY(tracing_create_instance(tracing));
	if (tracing->keeps_markers)
		TRY(top_level_borrow(&session->top_level, tracing));
	return tracing_set_up_instance(tracing);
}

static struct error *prepare(struct session *session)
{
	struct plan *plan = &session->wishes->plan;
	struct tracing *tracing = &session->tracing;
	const char *folder;
	struct type_set markers = { 0 };

	TRY(output_open(session->wishes->output, &session->output));
	if (isatty(session->output->fd))
		return error_new("the recording is binary, and a terminal would garble it; "
				 "redirect it, and run ssh without -t");
	folder = temp_folder(session);
	TRY(set_up_buffers(session));
	if (plan_wants(plan, FREQUENCY_MARKERS)) {
		session->marks_frequencies = frequencies_are_known(tracing);
		if (!session->marks_frequencies)
			say("note: no cpufreq driver states the CPUs' frequencies");
	}
	if (tracing->keeps_markers) {
		type_set_add(&markers, EVENT_SPAN_MARKER);
		type_set_add(&markers, EVENT_COUNTER_MARKER);
	}
	if (session->marks_frequencies)
		type_set_add(&markers, EVENT_FREQUENCY_MARKER);
	TRY(plan_enable(plan, tracing, markers));
	TRY(drain_open(&session->drain, tracing, folder));
	if (disk_is_nearly_full(session))
		return error_new("no room for a recording in '%s'", folder);
	session->marker_fd =
		tracefs_instance_file_open(tracing->own, "trace_marker", O_WRONLY | O_CLOEXEC);
	if (session->marker_fd < 0)
		return error_errno("cannot open the instance's trace_marker");
	metadata_begin(&session->metadata, tracing, plan);
	return NULL;
}

static void state_frequencies(const struct session *session)
{
	if (session->marks_frequencies)
		mark_frequencies(&session->tracing, session->marker_fd);
}

/* The events are on before a frequency is read, so no change can fall between the two. */
static struct error *start(struct session *session)
{
	struct wishes *wishes = session->wishes;

	if (!wishes->command && !wishes->duration)
		say("recording until interrupted (Ctrl-C)");
	TRY(tracing_switch(session->tracing.own, true));
	metadata_confirm(&session->metadata, &wishes->plan);
	session->began = now();
	state_frequencies(session);
	TRY(mark(session->marker_fd, "start"));
	if (session->tracing.keeps_markers)
		TRY(tracing_switch(session->tracing.top, true));
	if (wishes->command)
		TRY(watch_spawn(&session->watch, wishes->command, goes_to_stdout(wishes)));
	/* Only now, so that the command does not inherit it; and not against the user's choice. */
	if (!getpriority(PRIO_PROCESS, 0))
		setpriority(PRIO_PROCESS, 0, DRAINING_NICE);
	return NULL;
}

static struct error *follow(struct session *session)
{
	int64_t began = session->began, time = now(), next_mark = began + FREQUENCY_PERIOD;
	int64_t end = session->wishes->duration ? began + session->wishes->duration : INT64_MAX;
	int64_t pause = HURRIED_PAUSE;
	bool hurry;

	while (!session->ran_out_of_room &&
	       !watch_wait(&session->watch, MIN(pause, MAX(MIN(end, next_mark) - time, 0)))) {
		time = now();
		if (time >= end)
			break;
		if (time >= next_mark) {
			state_frequencies(session);
			next_mark = time + FREQUENCY_PERIOD - (time - began) % FREQUENCY_PERIOD;
		}
		TRY(drain_round(&session->drain, &hurry));
		session->ran_out_of_room = disk_is_nearly_full(session);
		pause = hurry ? MAX(pause / 4, HURRIED_PAUSE) : MIN(pause + pause / 2, CALM_PAUSE);
		time = now();
	}
	session->length = now() - began;
	return NULL;
}

static struct error *stop(struct session *session)
{
	if (session->tracing.keeps_markers)
		TRY(tracing_switch(session->tracing.top, false));
	TRY(mark(session->marker_fd, "end"));
	state_frequencies(session);
	TRY(tracing_switch(session->tracing.own, false));
	metadata_note_end(&session->metadata, &session->wishes->plan);
	TRY(drain_finish(&session->drain));
	VECTOR_EACH(probe, &session->wishes->plan.probes) {
		unsigned long long missed =
			probe->is_in_use ? probe_missed(probe, &session->tracing) : 0;

		if (missed)
			say("warning: the probe '%s' missed %llu calls or returns", probe->name,
			    missed);
	}
	metadata_finish(&session->metadata, &session->tracing, &session->wishes->plan);
	return NULL;
}

static struct error *record(struct session *session)
{
	TRY(prepare(session));
	TRY(start(session));
	TRY(follow(session));
	return stop(session);
}

static void report(const struct session *session, uint64_t size)
{
	const char *output = session->wishes->output;
	unsigned long long records = 0, lost = 0;
	SCOPED(free) struct text cpus = {};

	VECTOR_EACH(stream, &session->drain.streams) {
		records += stream->records;
		lost += stream->lost;
		if (stream->lost)
			text_list(&cpus, "%llu%s on CPU %u", (unsigned long long)stream->lost,
				  stream->is_top_level ? " markers" : "", stream->cpu);
	}
	say("wrote %llu record%s over %s to %s (%llu KiB)", records, plural(records),
	    duration_text(session->length).at,
	    goes_to_stdout(session->wishes) ? "standard output" : output,
	    (unsigned long long)(size + 1023) / 1024);
	if (lost)
		say("warning: lost %llu event%s (%s); --buffer %llu should hold them", lost,
		    plural(lost), cpus.at, (unsigned long long)drain_advised_kb(&session->drain));
	if (session->ran_out_of_room)
		say("warning: stopped early, because '%s' was nearly full", session->drain.folder);
}

static struct error *save(struct session *session)
{
	uint64_t size;

	/* A pipe may block for good, and tracefs needs us no more. */
	if (!session->output->draft)
		watch_let_signals_in(&session->watch);
	TRY(dat_write(session->output, &session->metadata, &session->drain, &size));
	TRY(output_commit(session->output));
	report(session, size);
	return NULL;
}

/* The kernel removes a probe only once no instance has it enabled. */
static void restore_tracefs(struct session *session)
{
	struct tracing *tracing = &session->tracing;

	top_level_give_back(&session->top_level);
	tracing_remove_instance(tracing);
	VECTOR_EACH(probe, &session->wishes->plan.probes) {
		if (probe->is_in_use)
			probes_remove(tracing, probe->name);
	}
	if (tracing->has_swept)
		probes_remove(tracing, NULL);
	tracing_close(tracing);
}

int session_run(struct wishes *wishes)
{
	struct session session = { .wishes = wishes, .marker_fd = -1 };
	struct error *err;
	bool failed;

	watch_init(&session.watch);
	err = record(&session);
	if (session.marker_fd >= 0)
		close(session.marker_fd);
	drain_let_go(&session.drain);
	restore_tracefs(&session);
	failed = say_error(err ? err : save(&session));

	drain_deinit(&session.drain);
	metadata_deinit(&session.metadata);
	output_scope_end(&session.output);
	/* A failure of ours is no reason to end the user's workload. */
	watch_reap(&session.watch);
	if (session.watch.status)
		return session.watch.status;
	return failed ? STATUS_FAILED : session.ran_out_of_room ? STATUS_INCOMPLETE : STATUS_DONE;
}
