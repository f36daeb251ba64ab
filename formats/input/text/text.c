/*
 * The reader of text traces:
 *
 *     unwrap -> sniff -> field_survey -> gap_scan -> blocks (lines, parser) -> order -> calls
 */
#include <inttypes.h>

#include "formats/input/io/format.h"
#include "formats/input/text/blocks.h"
#include "formats/input/text/calls.h"
#include "formats/input/text/console.h"
#include "formats/input/text/field_survey.h"
#include "formats/input/text/gap_scan.h"
#include "formats/input/text/order.h"
#include "formats/input/text/pid_namespace.h"
#include "formats/input/text/quick_search.h"
#include "formats/input/text/sniff.h"
#include "formats/input/text/tgids.h"
#include "formats/input/text/unwrap.h"

struct text_reader {
	struct recording *recording;
	struct unwrapped plain;
	struct sniffed sniffed;
	struct pid_namespace *pid_namespace; /* may be NULL */
	bool is_searched, has_sought_tgids, needs_gap_scan, may_have_instances;
};

/* The state of one pass, on the caller's thread. */
struct delivery {
	struct text_pass pass;
	struct recording *recording;
	struct calls *calls;
	struct type_set wanted_calls;
	struct batch waiting; /* events that an earlier one may yet come before */
	struct sort_scratch scratch;
	bool has_begun;
	struct line_tally unread, held, headers, unprinted, garbled[GARBLINGS];
	uint64_t nameless;
	struct step_back step_back;
	char *first_unread;
};

/* Text has no magic number, so this format is tried last, and open() says if it is no trace. */
static bool text_recognize(const uint8_t *head UNUSED, size_t size UNUSED)
{
	return true;
}

static struct error *text_open(const struct source *source, struct recording *recording,
			       void **state)
{
	struct text_reader *reader = *state = NEW(struct text_reader);
	struct unwrapped *plain = &reader->plain;

	reader->recording = recording;
	TRY(unwrap_open(plain, source, recording));
	TRY(text_sniff(&plain->source, recording, &reader->sniffed));
	recording->is_text = true;
	recording->has_contexts = reader->sniffed.has_contexts;
	recording->has_samples = recording->comms_are_current = reader->sniffed.is_perf;
	recording->format = xasprintf("%s%s%s", reader->sniffed.printer,
				      plain->layers.at ? ", " : "", plain->layers.at ?: "");
	return NULL;
}

static void text_close(void *state)
{
	struct text_reader *reader = state;

	if (reader->pid_namespace)
		pid_namespace_destroy(reader->pid_namespace);
	unwrap_close(&reader->plain);
	free(reader);
}

static void add_tally(struct line_tally *sum, struct line_tally part)
{
	sum->first = sum->count ? sum->first : part.first;
	sum->count += part.count;
}

static void count_piece(struct delivery *delivery, struct text_piece *piece)
{
	struct recording *recording = delivery->recording;

	type_set_unite(&recording->found.present, &piece->batch.present);
	VECTOR_EACH(summary, &piece->cpus) {
		recording_count(recording, summary->cpu, summary->records, summary->first,
				summary->last);
		for (uint32_t i = 0; i < summary->broken; i++)
			recording_count_gap(recording, summary->cpu, 1);
	}
	delivery->nameless += piece->nameless;
	add_tally(&delivery->unread, piece->unread);
	add_tally(&delivery->held, piece->held);
	add_tally(&delivery->headers, piece->headers);
	add_tally(&delivery->unprinted, piece->unprinted);
	for (size_t kind = 0; kind < GARBLINGS; kind++)
		add_tally(&delivery->garbled[kind], piece->garbled[kind]);
	if (piece->step_back.size > delivery->step_back.size)
		delivery->step_back = piece->step_back;
	if (!delivery->first_unread)
		delivery->first_unread = TAKE(piece->first_unread);
	if (piece->holes.count)
		recording_damage(recording,
				 "line %" PRIu64 " has a run of zero bytes in place of its text; "
				 "what stood there is lost",
				 piece->holes.first);
}

static struct error *hand_over(struct delivery *delivery, const struct event *events, size_t count)
{
	const struct request *request = delivery->pass.request;

	if (type_sets_meet(&delivery->wanted_calls, &delivery->recording->found.present))
		return calls_deliver(delivery->calls, events, count);
	return count ? request->consume(request->context, events, count) : NULL;
}

/* The gaps of buffers that lost events before their first record start with the recording. */
static struct error *begin(struct delivery *delivery)
{
	int64_t first = delivery->recording->found.first;

	delivery->has_begun = true;
	VECTOR_EACH(gap, &delivery->pass.gaps) {
		struct event event = { .time = first,
				       .pid = PID_UNKNOWN,
				       .cpu = gap->cpu,
				       .type = EVENT_GAP,
				       .gap = { MAX(gap->end, first) } };

		if (gap->after)
			break;
		text_gap_attribute(&delivery->pass, gap, &event);
		TRY(hand_over(delivery, &event, 1));
	}
	return NULL;
}

static struct error *deliver_until(struct delivery *delivery, int64_t time)
{
	struct batch *waiting = &delivery->waiting;
	size_t count = waiting->count;

	if (time < 0 || !delivery->recording->found.records)
		return NULL;
	if (!delivery->has_begun)
		TRY(begin(delivery));
	while (count && waiting->at[count - 1].time > time)
		count--;
	if (!count)
		return NULL;
	TRY(hand_over(delivery, waiting->at, count));
	waiting->count -= count;
	memmove(waiting->at, waiting->at + count, waiting->count * sizeof(*waiting->at));
	return NULL;
}

static struct error *take_piece(struct delivery *delivery, struct text_piece *piece, int64_t floor)
{
	if (piece->is_suspect)
		return error_new("the text has to be searched before it is read");
	count_piece(delivery, piece);
	TRY(deliver_until(delivery, MIN(floor, piece->earliest)));
	/* In a text that is in order nothing waits now, and the events need not be copied. */
	if (!delivery->waiting.count) {
		struct batch spare = delivery->waiting;

		delivery->waiting = piece->batch;
		piece->batch = spare;
	} else {
		order_merge(&delivery->waiting, &piece->batch, &delivery->scratch);
	}
	return floor > piece->earliest ? deliver_until(delivery, floor) : NULL;
}

static struct error *deliver_all(struct delivery *delivery)
{
	SCOPED(blocks) struct blocks *blocks = blocks_create(&delivery->pass);

	for (struct text_piece *piece;;) {
		TRY(blocks_next(blocks, &piece));
		if (!piece)
			break;
		TRY(take_piece(delivery, piece, blocks_floor(blocks)));
	}
	TRY(deliver_until(delivery, TIME_MAX));
	return calls_finish(delivery->calls);
}

static void warn_of_lines(const struct delivery *delivery)
{
	struct notes *warnings = &delivery->recording->warnings;
	const struct line_tally *unread = &delivery->unread, *held = &delivery->held;

	if (unread->count)
		notes_add(warnings,
			  "%" PRIu64 " line%s could not be understood; the first is line %" PRIu64
			  ": %s",
			  unread->count, plural(unread->count), unread->first,
			  delivery->first_unread);
	if (held->count)
		notes_add(warnings,
			  "time runs backwards on %" PRIu64 " line%s, too far to be sorted, and is "
			  "held still there; the first is line %" PRIu64,
			  held->count, plural(held->count), held->first);
	if (delivery->headers.count)
		notes_add(
			warnings,
			"line %" PRIu64
			" starts another dump of the buffer; the time between dumps counts as lost",
			delivery->headers.first);
	if (delivery->unprinted.count && request_wants_markers(delivery->pass.request))
		notes_add(warnings,
			  "trace_printk records such as line %" PRIu64 " lack their text; run "
			  "trace-cmd report without -R",
			  delivery->unprinted.first);
}

static void warn_of_garbled(const struct delivery *delivery)
{
	static const char *const outcomes[] = {
		[TIME_RESTORED] = "the lines around tell the true one",
		[TIME_LOST] = "such an event counts as lost",
	};
	const struct line_tally *doubted = &delivery->garbled[TIME_DOUBTED];

	for (size_t kind = 0; kind < COUNT_OF(outcomes); kind++) {
		const struct line_tally *lines = &delivery->garbled[kind];

		if (lines->count)
			recording_damage(delivery->recording,
					 "the time is garbled on %" PRIu64
					 " line%s, first on line %" PRIu64 "; %s",
					 lines->count, plural(lines->count), lines->first,
					 outcomes[kind]);
	}
	delivery->recording->found.has_unplaced_loss |=
		delivery->garbled[TIME_LOST].count && delivery->pass.sniffed->lacks_cpus;
	if (doubted->count)
		notes_add(&delivery->recording->warnings,
			  "line %" PRIu64
			  " lies whole seconds away from all others, which is read as a "
			  "pause; if a digit of its time is garbled, remove the line",
			  doubted->first);
}

/* No disorder between CPUs is this large, so a time is wrong, and nothing says which. */
static void warn_of_leap(const struct delivery *delivery)
{
	const struct step_back *step = &delivery->step_back;

	if (step->size <= (delivery->held.count ? 100 * NS_PER_MS : NS_PER_S))
		return;
	delivery->recording->found.has_unplaced_loss = true;
	notes_add(&delivery->recording->warnings,
		  "line %" PRIu64 " is %s earlier than line %" PRIu64
		  ", so the tables may be wrong: "
		  "remove the line whose time is garbled, or split recordings that were joined",
		  step->line, duration_text(step->size).at, step->line_above);
}

/*
 * Too few records may be the work of grep, and a missing line end an editor's; both are a cut.
 * Either way events are missing, and nothing tells from when.
 */
static void warn_of_end(const struct delivery *delivery)
{
	const struct sniffed *sniffed = delivery->pass.sniffed;
	struct recording *recording = delivery->recording;
	uint64_t records = recording->found.records + delivery->nameless;
	bool is_short = records < sniffed->entries;

	recording->found.has_unplaced_loss |= is_short;
	if (is_short && sniffed->lacks_line_end)
		recording_damage(recording,
				 "the text is cut short in its last line, after %" PRIu64
				 " of the %" PRIu64 " events that its header counts",
				 records, sniffed->entries);
	else if (is_short && !recording->damaged)
		notes_add(&recording->warnings,
			  "the header counts %" PRIu64 " events and the text has %" PRIu64
			  ": it has been cut or filtered, so sums and counts may be too low",
			  sniffed->entries, records);
	else if (sniffed->lacks_line_end && !sniffed->entries)
		notes_add(&recording->warnings,
			  "the last line has no line end, so the text may have been cut short");
}

/* Before the first pass: repairs a console's log, and sees whether the text has gaps to find. */
static struct error *prepare_text(struct text_reader *reader, struct text_pass *pass)
{
	struct suspicions found = quick_search(pass);

	if (found.of_console) {
		SCOPED(spool) struct spool *copy = NULL;

		TRY(spool_create(&copy));
		TRY(console_repair(&pass->source, &reader->sniffed, reader->recording, copy));
		unwrap_replace(&reader->plain, TAKE(copy));
		pass->source = reader->plain.source;
		TRY(text_sniff_again(&pass->source, reader->recording, &reader->sniffed));
		found = quick_search(pass);
	}
	reader->is_searched = true;
	reader->needs_gap_scan = found.of_loss;
	reader->may_have_instances = found.of_instances;
	return reader->sniffed.is_perf ? pid_namespace_find(pass, &reader->pid_namespace) : NULL;
}

static struct text_pass pass_over(const struct text_reader *reader, const struct request *request)
{
	return (struct text_pass){ .source = reader->plain.source,
				   .request = request,
				   .tracepoints = &reader->recording->tracepoints,
				   .names = reader->recording->names,
				   .sniffed = &reader->sniffed,
				   .pid_namespace = reader->pid_namespace,
				   .given_symbols = reader->recording->given_symbols,
				   .symfs = reader->recording->symfs,
				   .is_unsearched = !reader->is_searched };
}

static struct error *text_may_hold_copies(void *state, unsigned int threads, bool *ret)
{
	struct text_reader *reader = state;
	struct request request = { .threads = threads };
	struct text_pass pass = pass_over(reader, &request);

	TRY(prepare_text(reader, &pass));
	*ret = reader->may_have_instances;
	return NULL;
}

/* The quick search reads the whole text, so it saves a fifth of the time to do it along the way. */
static bool text_can_check_as_it_reads(const void *state, const struct request *request)
{
	const struct sniffed *sniffed = &((const struct text_reader *)state)->sniffed;

	return !sniffed->is_perf && !sniffed->has_wrapped && !request->wants_tgids &&
	       !request_wants(request, EVENT_STACK);
}

/* The end of a stream cannot be sniffed, so that was taken to be a line's end. */
static struct error *check_end_of_stream(const struct source *source)
{
	char last;

	TRY(source_read(source, source->size - 1, &last, 1));
	return last == '\n' ? NULL : error_new("a stream has to end with a whole line");
}

static struct error *run_pass(struct text_reader *reader, struct delivery *delivery)
{
	enum survey_kind survey = delivery->pass.request->survey;

	if (delivery->pass.request->wants_tgids && !reader->has_sought_tgids) {
		reader->has_sought_tgids = true;
		TRY(text_find_tgids(&delivery->pass, reader->recording));
	}
	TRY(field_survey_run(&delivery->pass, &reader->recording->warnings));
	if (reader->needs_gap_scan && survey != SURVEY_OF_STATES)
		TRY(gap_scan_run(&delivery->pass, reader->recording));
	TRY(deliver_all(delivery));
	if (delivery->pass.source.is_stream)
		TRY(check_end_of_stream(&delivery->pass.source));
	/* Which lines cannot be understood depends on the events that the caller wants. */
	if (survey)
		return NULL;
	warn_of_lines(delivery);
	warn_of_garbled(delivery);
	warn_of_leap(delivery);
	warn_of_end(delivery);
	return NULL;
}

static struct error *text_read(void *state, const struct request *request)
{
	struct text_reader *reader = state;
	const struct tracepoints *tracepoints = &reader->recording->tracepoints;
	struct type_set all_calls = call_types(tracepoints);
	SCOPED(calls) struct calls *calls = calls_create(request, tracepoints);
	struct delivery delivery = {
		.pass = pass_over(reader, request),
		.recording = reader->recording,
		.calls = calls,
		.wanted_calls = type_set_common(&all_calls, &request->wanted),
	};
	struct error *error = run_pass(reader, &delivery);

	free(delivery.pass.gaps.at);
	free(delivery.waiting.at);
	free(delivery.scratch.at);
	free(delivery.first_unread);
	return error;
}

const struct input_format text_format = { text_recognize,
					  text_open,
					  text_read,
					  text_close,
					  text_may_hold_copies,
					  text_can_check_as_it_reads };
