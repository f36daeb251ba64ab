#include "tools/record/session.h"

#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "tools/record/enable.h"
#include "tools/record/lookout.h"
#include "tools/record/markers.h"
#include "tools/record/outcome.h"
#include "tools/record/say.h"
#include "tools/record/top_level.h"
#include "tools/record/watch.h"
#include "util/clock.h"
#include "util/temporary.h"

/*
 * The buffers are drained on a timer. On many kernels poll() would wake us for every record,
 * including those of our own wakeups.
 */
#define CALM_PAUSE (100 * NS_PER_MS)
#define HURRIED_PAUSE (5 * NS_PER_MS)
#define FREQUENCY_PERIOD NS_PER_S
#define LINGER (500 * NS_PER_MS)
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
	struct past past;
	struct lookout lookout;
	int marker_fd;
	bool marks_frequencies, ran_out_of_room, is_over, has_said_shortened;
	int64_t began, length; /* on CLOCK_MONOTONIC, of the current capture */
	int64_t end; /* of the last one */
	uint64_t commit_overruns;
	unsigned int stops;
};

static int64_t now(void)
{
	return clock_now(CLOCK_MONOTONIC);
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

static enum marker_wish marker_wish(const struct wishes *wishes)
{
	const struct plan *plan = &wishes->plan;

	VECTOR_EACH(trigger, &wishes->triggers) {
		if ((*trigger)->kind != ON_STALL || (*trigger)->choice.table->stall->is_span)
			return MARKERS_WAITED_FOR;
	}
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
	TRY(top_level_decide(tracing, marker_wish(session->wishes)));
	TRY(tracing_create_instance(tracing));
	if (tracing->keeps_markers)
		TRY(top_level_borrow(&session->top_level, tracing));
	return tracing_set_up_instance(tracing);
}

/* "miss.dat" gives "miss-1.dat", and so on. The caller frees it. */
static char *output_path(const struct session *session)
{
	const char *path = session->wishes->output, *name = strrchr(path, '/') ?: path;
	const char *ending = strrchr(name + (*name == '/') + (name[*name == '/'] == '.'), '.')
				     ?: strchr(path, 0);

	if (!session->wishes->captures)
		return xstrdup(path);
	return xasprintf("%.*s-%u%s", (int)(ending - path), path, session->stops + 1, ending);
}

static struct error *open_output(struct session *session)
{
	SCOPED(free) char *path = output_path(session);

	if (!session->output)
		TRY(output_open(path, &session->output));
	if (isatty(session->output->fd))
		return error_new("the recording is binary, and a terminal would garble it; "
				 "redirect it, and run ssh without -t");
	return NULL;
}

static struct error *prepare_flight(struct session *session)
{
	const struct wishes *wishes = session->wishes;

	if (!tracing_now(&session->tracing))
		return error_new(
			"--last needs the buffers' time, which per_cpu/cpu*/stats does not state");
	/* We know by now that the file can be written, and leave nothing on the disk meanwhile. */
	if (session->output->draft)
		output_destroy(TAKE(session->output));
	session->lookout = (struct lookout){ &wishes->triggers, &session->tracing, &session->past,
					     &session->metadata,
					     lookout_period(&wishes->triggers, wishes->last) };
	lookout_load_symbols(&session->lookout, wishes->plan.symbols);
	return NULL;
}

static struct error *prepare(struct session *session)
{
	struct wishes *wishes = session->wishes;
	struct plan *plan = &wishes->plan;
	struct tracing *tracing = &session->tracing;
	const char *folder;
	struct type_set markers = { 0 };

	TRY(open_output(session));
	folder = wishes->last ? NULL : temp_folder(session);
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
	session->past =
		(struct past){ &session->drain, plan->cgroup_root, wishes->last, wishes->max_size };
	return wishes->last ? prepare_flight(session) : NULL;
}

static void state_frequencies(const struct session *session)
{
	if (session->marks_frequencies)
		mark_frequencies(&session->tracing, session->marker_fd);
}

/* The events are on before a frequency is read, so no change can fall between the two. */
static struct error *start(struct session *session)
{
	struct past *past = &session->past;

	past_prepare_checkpoint(past);
	past->began = metadata_note_date(&session->metadata, &session->tracing);
	TRY(tracing_switch(session->tracing.own, true));
	state_frequencies(session);
	past_add_checkpoint(past, 0);
	session->began = now();
	TRY(mark(session->marker_fd, "start"));
	if (session->tracing.keeps_markers)
		TRY(tracing_switch(session->tracing.top, true));
	if (past->length)
		lookout_reset(&session->lookout, past->began);
	return NULL;
}

static struct error *start_workload(struct session *session)
{
	struct wishes *wishes = session->wishes;

	session->end = wishes->duration ? session->began + wishes->duration : INT64_MAX;
	if (wishes->command)
		TRY(watch_spawn(&session->watch, wishes->command, goes_to_stdout(wishes)));
	/* Only now, so that the command does not inherit it; and not against the user's choice. */
	if (!getpriority(PRIO_PROCESS, 0))
		setpriority(PRIO_PROCESS, 0, DRAINING_NICE);
	return NULL;
}

static struct error *search(struct session *session, int64_t drained_at, bool is_last)
{
	const struct hit *hit = &session->lookout.hit;

	if (hit->trigger || !session->wishes->triggers.count)
		return NULL;
	TRY(lookout_search(&session->lookout, drained_at, is_last));
	if (!hit->trigger)
		return NULL;

	SCOPED(free)
	char *text = xasprintf("stop at %s on %s", seconds_text(hit->time).at, hit->trigger->text);

	return mark(session->marker_fd, text);
}

static struct error *tend_flight_recording(struct session *session, int64_t drained_at)
{
	struct past *past = &session->past;

	TRY(search(session, drained_at, false));
	if (past_needs_checkpoint(past, drained_at)) {
		past_prepare_checkpoint(past);

		int64_t time = tracing_now(&session->tracing);

		state_frequencies(session);
		past_add_checkpoint(past, time);
	}
	/* After a hit, keep all that the search saw, so that the file shows the same stall. */
	if (session->lookout.hit.trigger)
		past_trim(past, 0, drained_at);
	else
		past_trim(past,
			  session->wishes->triggers.count ? session->lookout.searched_at
							  : drained_at,
			  drained_at);
	if (past->shortest && !session->has_said_shortened)
		say("note: --max-size holds only %s of the past at this rate, and not %s; raise it, or record less with --for",
		    duration_text(past->shortest).at, duration_text(session->wishes->last).at);
	session->has_said_shortened = past->shortest;
	return NULL;
}

/* Returns once the capture is to end, and sets `is_over` if there is to be no other. */
static struct error *follow(struct session *session)
{
	const struct hit *hit = &session->lookout.hit;
	int64_t began = session->began, time = now(), next_mark = began + FREQUENCY_PERIOD;
	int64_t end = session->end, pause = HURRIED_PAUSE;
	int64_t calm_pause =
		MIN(CALM_PAUSE, MAX(session->past.length / 8 ?: CALM_PAUSE, HURRIED_PAUSE));
	bool hurry;

	while (!session->is_over && time < end) {
		session->is_over =
			watch_wait(&session->watch, MIN(pause, MAX(MIN(end, next_mark) - time, 0)));
		time = now();
		if (session->is_over || time >= end)
			break;
		if (time >= next_mark) {
			state_frequencies(session);
			metadata_note_date(&session->metadata, &session->tracing);
			next_mark = time + FREQUENCY_PERIOD - (time - began) % FREQUENCY_PERIOD;
		}

		int64_t drained_at = session->past.length ? tracing_now(&session->tracing) : 0;

		TRY(drain_round(&session->drain, &hurry));
		if (session->past.length)
			TRY(tend_flight_recording(session, drained_at));
		/*
		 * Record a little longer if the stall is still going on: only its end shows what it
		 * waited for.
		 */
		if (hit->trigger)
			end = MIN(end,
				  time + (hit->is_unfinished ? MIN(session->lookout.period, LINGER)
							     : 0));
		session->is_over = session->ran_out_of_room = disk_is_nearly_full(session);
		pause = hurry ? MAX(pause / 4, HURRIED_PAUSE) : MIN(pause + pause / 2, calm_pause);
		time = now();
	}
	session->is_over |= time >= session->end;
	return NULL;
}

static struct error *stop(struct session *session)
{
	struct past *past = &session->past;
	bool hurry;

	/* A stall in the last moments counts too. */
	if (past->length && !session->lookout.hit.trigger) {
		int64_t drained_at = tracing_now(&session->tracing);

		TRY(drain_round(&session->drain, &hurry));
		TRY(search(session, drained_at, true));
	}
	session->length = past->length ? tracing_now(&session->tracing) - past_start(past)
				       : now() - session->began;
	if (session->tracing.keeps_markers)
		TRY(tracing_switch(session->tracing.top, false));
	TRY(mark(session->marker_fd, "end"));
	state_frequencies(session);
	TRY(tracing_switch(session->tracing.own, false));
	metadata_note_end(&session->metadata, &session->wishes->plan);
	TRY(drain_finish(&session->drain));
	session->commit_overruns = past_commit_overruns(past);
	VECTOR_EACH(probe, &session->wishes->plan.probes) {
		unsigned long long missed =
			probe->is_in_use ? probe_missed(probe, &session->tracing) : 0;

		if (missed)
			say("warning: the probe '%s' missed %llu calls or returns", probe->name,
			    missed);
	}
	/* Days may have passed, in which a pid has gone to another task. */
	if (past->checkpoints.at->time || session->stops) {
		tasks_deinit(&session->metadata.tasks);
		tasks_init(&session->metadata.tasks);
	}
	metadata_finish(&session->metadata, &session->tracing, &session->wishes->plan);
	return NULL;
}

static struct error *write_image(struct session *session, const struct image *image)
{
	TRY(open_output(session));

	SCOPED(output) struct output *output = TAKE(session->output);

	/*
	 * A write to a pipe may block for ever. tracefs is restored by now, so signals may end the
	 * program.
	 */
	if (!output->draft && session->is_over)
		watch_let_signals_in(&session->watch);
	TRY(dat_file_write(&image->file, output));
	return output_commit(output);
}

/*
 * The stall may have taken days to occur, so if its file cannot be written, try the temporary
 * folder.
 */
static struct error *rescue(const struct image *image, char **path)
{
	SCOPED(output) struct output *output = NULL;
	SCOPED(free) char *folder = xasprintf("%s/rescued-XXXXXX", temporary_folder());

	if (!mkdtemp(folder))
		return error_errno("cannot write in '%s' either", temporary_folder());
	free(*path);
	*path = xasprintf("%s/" DEFAULT_TRACE, folder);
	TRY(output_open(*path, &output));
	TRY(dat_file_write(&image->file, output));
	return output_commit(output);
}

static struct error *save(struct session *session)
{
	const struct hit *hit = &session->lookout.hit;
	SCOPED(free) char *path = goes_to_stdout(session->wishes) ? NULL : output_path(session);
	SCOPED(image)
	struct image image = { &session->past,
			       &session->drain.packer,
			       &session->metadata,
			       &session->metadata.tasks,
			       session->past.checkpoints.at->time,
			       .commit_overruns = session->commit_overruns };

	image_lay_out(&image);

	struct error *error = write_image(session, &image);
	bool is_written = !error || (hit->trigger && !say_error(rescue(&image, &path)));

	if (is_written)
		say_written(&image, path ?: "standard output", session->length);
	if (hit->trigger)
		say_stop(hit, &image, is_written ? path : NULL);
	session->stops += hit->trigger != NULL;
	return error;
}

/* Saves each capture but the last. */
static struct error *record(struct session *session)
{
	const struct wishes *wishes = session->wishes;

	TRY(prepare(session));
	if (!wishes->command && !wishes->duration)
		say("recording until %sinterrupted (Ctrl-C)",
		    wishes->triggers.count ? "a stop, or until " : "");
	TRY(start(session));
	TRY(start_workload(session));
	for (;;) {
		TRY(follow(session));
		TRY(stop(session));
		session->is_over |= session->stops + 1 >= wishes->captures;
		if (session->is_over)
			return NULL;
		TRY(save(session));
		past_clear(&session->past);
		TRY(start(session));
	}
}

static struct error *finish(struct session *session, enum status *status)
{
	const struct wishes *wishes = session->wishes;
	bool is_hit = session->lookout.hit.trigger;

	/*
	 * With --captures, the time after the last stop is saved only if a signal ended the
	 * recording.
	 */
	if (is_hit || !session->stops || session->watch.was_signalled)
		TRY(save(session));

	bool has_lost = say_losses(&session->drain);

	if (session->ran_out_of_room)
		say("warning: stopped early, because '%s' was nearly full", session->drain.folder);
	if (has_lost && wishes->triggers.count && !session->stops)
		say("warning: a stall among the lost events would not have been seen");
	if (session->stops)
		*status = STATUS_LIMIT_BROKEN;
	else if (!say_no_stop(wishes, &session->past) || session->ran_out_of_room ||
		 (has_lost && wishes->triggers.count))
		*status = STATUS_INCOMPLETE;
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
	enum status status = STATUS_DONE;
	struct error *err;

	watch_init(&session.watch);
	err = record(&session);
	/*
	 * The command has done its job once a trigger fired. Left running, it might write
	 * tracing_on again.
	 */
	if (!err && session.lookout.hit.trigger && session.watch.child)
		kill(session.watch.child, SIGTERM);
	if (session.marker_fd >= 0)
		close(session.marker_fd);
	drain_let_go(&session.drain);
	restore_tracefs(&session);
	if (say_error(err ?: finish(&session, &status)))
		status = STATUS_FAILED;

	lookout_deinit(&session.lookout);
	past_deinit(&session.past);
	drain_deinit(&session.drain);
	metadata_deinit(&session.metadata);
	output_scope_end(&session.output);
	/* A failure of ours is no reason to end the user's workload. */
	watch_reap(&session.watch);
	return session.watch.status && !session.stops ? session.watch.status : (int)status;
}
