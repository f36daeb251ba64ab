#include "formats/input/text/parser.h"

#include <inttypes.h>

#include "formats/events/sched.h"
#include "formats/input/io/copies.h"
#include "formats/input/text/body_cache.h"
#include "formats/input/text/calls.h"
#include "formats/input/text/event_name.h"
#include "formats/input/text/graph.h"
#include "formats/input/text/line_digest.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/nonrecord_lines.h"
#include "formats/input/text/order.h"
#include "formats/input/text/pid_namespace.h"
#include "formats/input/text/stack_lines.h"
#include "formats/input/text/stamp.h"
#include "formats/input/text/usual_lines.h"

/* What a parser needs that belongs to no pass. */
struct checker {
	struct request request;
	struct text_pass pass;
};

struct parser {
	struct checker *checker; /* NULL in a pass */
	const struct text_pass *pass;
	const struct request *request;
	struct type_set call_types;
	unsigned int exit_type;
	unsigned int glanced_type; /* sched_switch's, if only last switches are needed */
	bool is_plain_pass; /* It needs no stacks, and compares no records. */
	struct lines block, lines; /* the whole, and what is left of it */
	struct sort_scratch scratch;

	/* Of the block at hand. */
	struct text_piece *piece;
	int64_t floor, previous_time;
	const struct garbled_lines *garbled; /* may be NULL */
	size_t next_gap;
	bool is_disordered;
	const char *losing_instance; /* trace-cmd leaves it out of the record after a loss */
	uint16_t cpu_places[CPUS_MAX + 1]; /* in piece->cpus, from 1; the last is CPU_UNKNOWN's */

	struct name_cache names;
	struct prefix_parser prefixes;
	struct event_names labels;
	struct bodies bodies;
	struct stack_lines stacks;
	struct usual_lines usual;
	struct body_cache cached_bodies;
};

struct parser *parser_create(const struct text_pass *pass)
{
	struct parser *parser = NEW(struct parser);

	parser->pass = pass;
	parser->request = pass->request;
	parser->call_types = call_types(pass->tracepoints);
	parser->exit_type = tracepoints_type(pass->tracepoints, &funcgraph_exit);
	parser->glanced_type = pass->request->needs_only_last_switches
				       ? tracepoints_type(pass->tracepoints, &sched_switch)
				       : TYPES_MAX;
	parser->is_plain_pass = !pass->is_gap_scan && !pass->pid_namespace &&
				!pass->request->copies &&
				pass->request->survey != SURVEY_OF_COPIES &&
				!request_wants(pass->request, EVENT_RECORD_END);
	parser->labels.tracepoints = pass->tracepoints;
	parser->names.names = pass->names;
	parser->prefixes.names = parser->labels.names = &parser->names;
	bodies_init(&parser->bodies, &parser->names, pass->tracepoints);
	parser->bodies.given_symbols = pass->given_symbols;
	parser->stacks.names = &parser->names;
	parser->stacks.perf = (struct perf_frames){ &parser->names, pass->given_symbols,
						    pass->symfs, pass->request->wants_symbols };
	parser->bodies.is_field_survey = pass->is_field_survey;
	parser->bodies.hex_fields = pass->hex_fields;
	return parser;
}

struct parser *parser_create_checker(struct recording *recording, const struct sniffed *sniffed)
{
	struct checker *checker = NEW(struct checker);

	checker->request.wanted = ALL_TYPES;
	/* It sees single lines, with no stack below them. */
	type_set_remove(&checker->request.wanted, EVENT_RECORD_END);
	type_set_remove(&checker->request.wanted, EVENT_CPU_SAMPLE);
	checker->pass = (struct text_pass){ .request = &checker->request,
					    .tracepoints = &recording->tracepoints,
					    .names = recording->names,
					    .sniffed = sniffed };

	struct parser *parser = parser_create(&checker->pass);

	parser->checker = checker;
	parser->is_plain_pass = false;
	return parser;
}

void parser_destroy(struct parser *parser)
{
	free(parser->checker);
	free(parser->lines.buffer);
	free(parser->scratch.at);
	stack_lines_deinit(&parser->stacks);
	free(parser);
}

void text_piece_release(struct text_piece *piece)
{
	error_destroy(piece->error);
	free(piece->batch.at);
	free(piece->sightings.at);
	free(piece->cpus.at);
	free(piece->first_unread);
}

static void tally_line(const struct text_piece *piece, struct line_tally *tally)
{
	if (!tally->count++)
		tally->first = piece->lines;
}

static inline struct piece_cpu *count_record(struct parser *parser, uint16_t cpu, int64_t time)
{
	struct text_piece *piece = parser->piece;
	uint16_t *place = &parser->cpu_places[MIN(cpu, CPUS_MAX)];

	if (!*place) {
		*VECTOR_PUSH(&piece->cpus) = (struct piece_cpu){ .cpu = cpu, .first = time };
		*place = piece->cpus.count;
	}

	struct piece_cpu *summary = &piece->cpus.at[*place - 1];

	summary->records++;
	summary->first = MIN(summary->first, time);
	summary->last = MAX(summary->last, time);
	return summary;
}

static inline void add_record(struct parser *parser, const struct event *origin, const char *name,
			      int64_t period)
{
	if (!batch_wants(&parser->piece->batch, parser->request, EVENT_RECORD))
		return;

	struct event *event = batch_add(&parser->piece->batch, origin, EVENT_RECORD);

	event->record.name = name;
	event->record.period = period;
}

/* The stack in the lines below a record, or for a sample with none, the function in its BODY. */
static struct stack_trace read_stack(struct parser *parser, const struct line_prefix *head,
				     const struct event_name *label, struct scan body)
{
	bool is_perf = head->layout >= LAYOUT_PERF;

	if (!is_perf && !event_is_kernel_stack(label->name))
		return (struct stack_trace){ NULL };

	struct stack_trace stack =
		stack_lines_read(&parser->stacks, &parser->lines, &parser->pass->source,
				 is_perf ? FRAMES_OF_PERF : FRAMES_OF_FTRACE);

	stack.is_cpu_sample = label->is_cpu_sample;
	if (is_perf && parser->request->wants_symbols && !stack.frames && !stack.user_frames)
		perf_frames_read_own(&parser->stacks.perf, body, &stack);
	return stack;
}

static void end_record(struct batch *batch, const struct line_prefix *head, const char *name,
		       const struct event *origin, const struct stack_trace *stack)
{
	if (head->layout >= LAYOUT_PERF)
		batch_end_sample(batch, origin, stack);
	else
		batch_end_ring_record(batch, origin, name, ring_stack_place(name),
				      (uintptr_t)head->instance, stack->frames);
}

static void add_marker(struct parser *parser, const struct event *origin, struct scan text)
{
	scan_blanks(&text);
	batch_add_marker(&parser->piece->batch, parser->request, &parser->names, origin, text.at,
			 scan_left(&text));
}

/* The kernel prints trace_printk like an event named after its caller: only the text can tell. */
static inline bool looks_like_span(struct scan body)
{
	return scan_skip(&body, " ") &&
	       (scan_is(&body, "E") || (scan_left(&body) > 1 && body.at[1] == '|'));
}

/* Whether one of our own declarations, and not just the user, names the event. */
static bool has_declared_type(const struct parser *parser, const struct event_name *label)
{
	TYPE_SET_EACH(type, &label->types) {
		if (!(parser->pass->tracepoints->at[type]->traits & TRACEPOINT_FROM_USER))
			return true;
	}
	return false;
}

/* Always parsed, because a line that stands for an entry and its exit is two records. */
static bool add_call(struct parser *parser, unsigned int type, const struct event *origin,
		     struct scan body)
{
	struct batch *batch = &parser->piece->batch;
	struct event call = *origin;

	call.type = type;
	if (!body_parse(&parser->bodies, body, &call))
		return false;

	int64_t duration = call_duration(EVENT_FIELDS(function_call, &call));

	type_set_add(&batch->present, type);
	if (type_sets_meet(&parser->request->wanted, &parser->call_types))
		*VECTOR_PUSH(batch) = call;
	if (type != parser->exit_type && duration >= 0) {
		type_set_add(&batch->present, parser->exit_type);
		count_record(parser, origin->cpu, MIN(origin->time + duration, TIME_MAX));
		add_record(parser, origin, name_cache_intern(&parser->names, "funcgraph_exit", 14),
			   -1);
	}
	return true;
}

/* False if the fields are wanted, and broken. */
static inline bool add_event(struct parser *parser, unsigned int type, const struct event *origin,
			     struct scan body)
{
	struct text_piece *piece = parser->piece;

	if (type_set_has(&parser->call_types, type))
		return add_call(parser, type, origin, body);
	if (!batch_wants(&piece->batch, parser->request, type) ||
	    (type == parser->glanced_type && switch_is_plainly_not_last(body)))
		return true;

	struct event *event = batch_add(&piece->batch, origin, type);
	body_parser *parse = parser->bodies.parsers[type];
	bool is_whole =
		parse == parse_switch || parse == parse_wakeup
			? body_parse_cached(&parser->cached_bodies, &parser->bodies, body, event)
			: body_parse(&parser->bodies, body, event);

	piece->batch.count -= !is_whole;
	return is_whole;
}

/* The kernel's text names no systems, but a probe's line starts with the place that it probes. */
static void add_probes(struct parser *parser, const struct event_name *label,
		       const struct event *origin, struct scan body)
{
	struct scan start = body;

	scan_blanks(&start);
	if (!scan_starts(&start, "(") && !scan_starts(&start, "__probe_"))
		return;
	TYPE_SET_EACH(type, &label->types_if_probe)
		add_event(parser, type, origin, body);
}

ALWAYS_INLINE bool add_events(struct parser *parser, const struct event_name *label,
			      const struct event *origin, struct scan body)
{
	struct scan text = body;

	if (label->is_marker) {
		if (label->is_bare_marker || body_marker(label->name, &text))
			add_marker(parser, origin, text);
		else
			tally_line(parser->piece, &parser->piece->unprinted);
	} else if (looks_like_span(body) && !has_declared_type(parser, label)) {
		add_marker(parser, origin, body);
	}
	parser->bodies.event_name = label->name;
	if (label->may_be_probe)
		add_probes(parser, label, origin, body);
	for (unsigned int type = label->first_type; type < TYPES_MAX;
	     type = label->has_more_types ? type_set_next(&label->types, type + 1) : TYPES_MAX) {
		if (!add_event(parser, type, origin, body))
			return false;
	}
	return true;
}

static struct event *add_gap(struct parser *parser, const struct event *origin, int64_t end,
			     struct type_set concerns)
{
	struct event *event = batch_add(&parser->piece->batch, origin, EVENT_GAP);

	event->gap.end = MAX(end, origin->time);
	event->gap.concerns = concerns;
	return event;
}

static void add_scanned_gaps(struct parser *parser, const struct event *origin)
{
	const struct text_pass *pass = parser->pass;

	for (; parser->next_gap < pass->gaps.count; parser->next_gap++) {
		const struct text_gap *gap = &pass->gaps.at[parser->next_gap];

		if (gap->after > lines_position(&parser->lines))
			break;
		text_gap_attribute(pass, gap, add_gap(parser, origin, gap->end, gap->concerns));
	}
}

static void sight(struct parser *parser, struct sighting sighting)
{
	if (parser->pass->is_gap_scan)
		*VECTOR_PUSH(&parser->piece->sightings) = sighting;
}

static bool check_cpu(struct parser *parser, uint64_t cpu)
{
	if (cpu >= CPUS_MAX)
		parser->piece->error =
			error_new("CPU %" PRIu64 " is past the limit of %d CPUs", cpu, CPUS_MAX);
	return cpu < CPUS_MAX;
}

static void take_loss(struct parser *parser, const char *instance, uint64_t cpu, uint64_t count)
{
	parser->losing_instance = instance;
	if (check_cpu(parser, cpu))
		sight(parser,
		      (struct sighting){ SIGHTED_LOSS, cpu, instance, .lost_events = count });
}

/* Samples without a CPU can be counted, but nothing that happens on a CPU can be followed. */
static bool check_without_cpu(struct parser *parser, const struct event_name *label)
{
	struct type_set types = label->types;

	type_set_remove(&types, tracepoints_type(parser->pass->tracepoints, &sched_process_fork));
	if (!label->is_marker && type_set_is_empty(&types))
		return true;
	parser->piece->error = error_new("%s has no CPU column; print it with "
					 "'perf script -F +cpu'",
					 label->name);
	return false;
}

static int64_t place_in_time(struct parser *parser, int64_t time)
{
	struct text_piece *piece = parser->piece;

	if (time < parser->floor) {
		tally_line(piece, &piece->held);
		time = parser->floor;
	}
	piece->steps_back += time < parser->previous_time;
	parser->previous_time = time;
	parser->is_disordered |= time < piece->latest;
	if (piece->latest - time > piece->step_back.size)
		piece->step_back = (struct step_back){ piece->latest - time, piece->lines,
						       piece->latest_line };
	if (time < piece->earliest) {
		piece->earliest = time;
		piece->earliest_line = piece->lines;
	}
	if (time > piece->latest) {
		piece->latest = time;
		piece->latest_line = piece->lines;
	}
	return time;
}

/* Surveys the record, or leaves it out as a copy. False if it has to be parsed. */
static bool compare_record(struct parser *parser, const struct line_prefix *head, const char *name,
			   struct scan body, const struct event *origin)
{
	const struct request *request = parser->request;
	struct record_place place = place_in_file(lines_position(&parser->lines));

	if (request->survey != SURVEY_OF_COPIES)
		return request->copies && copies_hold(request->copies, place);

	struct event *event = batch_add(&parser->piece->batch, origin, EVENT_RECORD);
	const char *losing = TAKE(parser->losing_instance);

	event->surveyed.name = name;
	event->surveyed.instance = (uintptr_t)(head->instance ?: losing);
	event->surveyed.digest = line_digest(name, origin->pid, body);
	event->surveyed.area = place.area;
	event->surveyed.offset = place.offset;
	event->surveyed.worth = 0;
	count_record(parser, origin->cpu, origin->time);
	return true;
}

/* An event that cannot be read is a lost one, at a time that is known exactly. */
static void lose_record(struct parser *parser, const struct event *origin,
			const struct event_name *label, struct piece_cpu *summary)
{
	add_gap(parser, origin, origin->time, label->types);
	summary->broken++;
}

static bool take_record(struct parser *parser, const struct line_prefix *head,
			const struct event_name *label, struct scan body)
{
	if (head->layout == LAYOUT_PERF_NO_CPU ? !check_without_cpu(parser, label)
					       : !check_cpu(parser, head->cpu))
		return true;

	struct batch *batch = &parser->piece->batch;
	struct event origin;
	struct type_set present = batch->present;

	origin.time = place_in_time(parser, head->time);
	origin.comm = head->comm;
	origin.pid = head->pid;
	origin.cpu = head->cpu;
	origin.context = head->context;
	if (compare_record(parser, head, label->name, body, &origin)) {
		add_scanned_gaps(parser, &origin);
		return true;
	}
	batch->present = (struct type_set){ 0 };

	bool is_whole = add_events(parser, label, &origin, body);
	struct piece_cpu *summary = count_record(parser, origin.cpu, origin.time);
	bool wants_sample =
		label->is_cpu_sample && batch_wants(batch, parser->request, EVENT_CPU_SAMPLE);
	bool wants_end = request_wants(parser->request, EVENT_RECORD_END);
	struct stack_trace stack = { NULL };

	if (wants_sample || wants_end)
		stack = read_stack(parser, head, label, body);
	if (wants_sample)
		batch_add(batch, &origin, EVENT_CPU_SAMPLE)->stack = stack;
	add_record(parser, &origin, label->name, label->period);
	if (wants_end)
		end_record(batch, head, label->name, &origin, &stack);
	if (!is_whole && origin.cpu != CPU_UNKNOWN)
		lose_record(parser, &origin, label, summary);
	add_scanned_gaps(parser, &origin);
	if (parser->pass->is_gap_scan && origin.cpu != CPU_UNKNOWN)
		sight(parser, (struct sighting){ SIGHTED_RECORD, origin.cpu, head->instance,
						 .time = origin.time, .types = batch->present,
						 .line_end = lines_position(&parser->lines) });
	type_set_unite(&batch->present, &present);
	return is_whole;
}

/* A comment in the kernel's graph holds an event with its label, or a marker with none. */
static bool take_comment(struct parser *parser, const struct line_prefix *head, struct scan text)
{
	struct scan body = text;
	const struct event_name *label = event_name_parse(&parser->labels, &body, head->layout);

	if (label && !scan_starts(&text, "cpu_frequency_devlib:"))
		return take_record(parser, head, label, body);

	struct event_name marker = *event_name_named(&parser->labels, "print");

	marker.is_bare_marker = true;
	return take_record(parser, head, &marker, text);
}

static bool take_graph(struct parser *parser, const struct line_prefix *head, struct scan rest)
{
	struct graph_line line;

	if (!graph_parse(rest, &line))
		return false;
	if (line.shape == GRAPH_ARROW)
		return true;
	if (line.shape == GRAPH_COMMENT)
		return take_comment(parser, head, line.text);

	const char *name = line.shape == GRAPH_EXIT ? "funcgraph_exit" : "funcgraph_entry";

	return take_record(parser, head, event_name_named(&parser->labels, name), rest);
}

static bool take_nonrecord(struct parser *parser, struct scan line)
{
	struct loss_mark mark;

	/* Dumps that were joined say nothing of the time between them. */
	if (nonrecord_has_header(line) &&
	    lines_position(&parser->lines) > parser->pass->sniffed->first_record) {
		tally_line(parser->piece, &parser->piece->headers);
		sight(parser, (struct sighting){ SIGHTED_DUMP });
		return true;
	}
	if (scan_is(&line, LOSS_ON_ANY_CPU)) {
		sight(parser, (struct sighting){ SIGHTED_HOLE });
		return true;
	}
	if (!nonrecord_is_loss(line, &mark))
		return nonrecord_is_expected(line);
	take_loss(parser, scan_intern(&parser->names, mark.instance), mark.cpu, mark.count);
	return true;
}

/* An event of any type was lost on the CPU of HEAD, between its time and LATEST. */
static void lose_event(struct parser *parser, const struct line_prefix *head, int64_t latest)
{
	struct event origin = { place_in_time(parser, head->time), .pid = head->pid,
				.cpu = head->cpu };

	count_record(parser, origin.cpu, origin.time)->broken++;
	add_gap(parser, &origin, latest, ALL_TYPES);
}

/* A line that ends before its event's name does is a lost event of any type, at a known time. */
static void take_nameless(struct parser *parser, const struct line_prefix *head, struct scan rest)
{
	rest.end = stamp_find_printk(rest) ?: rest.end;
	scan_blanks(&rest);
	scan_word(&rest);
	/* The function tracers may print a function's name and nothing else. */
	if (scan_left(&rest) || parser->pass->sniffed->has_tracer || head->cpu >= CPUS_MAX) {
		parser->piece->nameless++;
		return;
	}
	lose_event(parser, head, head->time);
}

/* Gives HEAD its true time, if the line is garbled. False if that time is lost, and so the event.
 */
static bool restore_time(struct parser *parser, struct line_prefix *head)
{
	const struct garbled_lines *lines = parser->garbled;
	uint64_t end = lines_position(&parser->lines);
	size_t before = COUNT_BEFORE(lines->at, lines->count, item->end < end);

	if (before == lines->count || lines->at[before].end != end)
		return true;

	const struct garbled_line *line = &lines->at[before];

	tally_line(parser->piece, &parser->piece->garbled[line->kind]);
	if (line->kind != TIME_DOUBTED)
		head->time = line->time;
	if (line->kind == TIME_LOST && head->cpu < CPUS_MAX)
		lose_event(parser, head, line->latest);
	return line->kind != TIME_LOST;
}

static bool is_odd(const struct parser *parser, const struct line_prefix *head)
{
	return head->is_crowded || (head->is_wide && parser->pass->sniffed->is_report) ||
	       head->layout >= LAYOUT_PERF;
}

/* NAME is the part of LINE that gave LABEL. */
static void remember_line(struct parser *parser, struct scan line, const struct line_prefix *head,
			  struct scan name, const struct event_name *label)
{
	if (!parser->is_plain_pass || parser->garbled || is_odd(parser, head) ||
	    parser->lines.text.end - line.at < USUAL_REACH)
		return;

	struct usual_label *usual =
		usual_lines_remember(&parser->usual, &parser->prefixes, line.at, head, name, label);

	if (!usual)
		return;
	usual->may_be_span = !has_declared_type(parser, label);
	usual->is_wanted = label->is_marker || label->may_be_probe || label->has_more_types ||
			   type_sets_meet(&label->types, &parser->call_types) ||
			   type_sets_meet(&label->types, &parser->request->wanted) ||
			   request_wants(parser->request, EVENT_RECORD);
	usual->type = usual->is_wanted || label->first_type == TYPES_MAX ? EVENT_RECORD
									 : label->first_type;
}

/* False if it is not understood. */
static bool take_line(struct parser *parser, struct scan line)
{
	struct scan rest = line;
	struct line_prefix head;
	uint64_t lost_events;
	bool is_loss;

	if (!line_prefix_parse(&parser->prefixes, &rest, &head) ||
	    (head.layout == LAYOUT_PERF_NO_CPU && !parser->pass->sniffed->lacks_cpus)) {
		parser->piece->has_odd_line = true;
		return take_nonrecord(parser, line);
	}
	parser->piece->has_odd_line |= is_odd(parser, &head);
	if (parser->garbled && !restore_time(parser, &head))
		return true;
	if (parser->pass->pid_namespace)
		pid_namespace_translate(parser->pass->pid_namespace, lines_position(&parser->lines),
					&head);
	if (head.layout == LAYOUT_GRAPH)
		return take_graph(parser, &head, rest);
	if (head.layout >= LAYOUT_PERF && nonrecord_is_perf_record(rest, &is_loss, &lost_events)) {
		if (is_loss && head.layout == LAYOUT_PERF)
			take_loss(parser, NULL, head.cpu, lost_events);
		return !is_loss || head.layout == LAYOUT_PERF;
	}

	const char *name = rest.at;
	const struct event_name *label = event_name_parse(&parser->labels, &rest, head.layout);

	if (label)
		remember_line(parser, line, &head, (struct scan){ name, rest.at }, label);
	else
		take_nameless(parser, &head, rest);
	return label && take_record(parser, &head, label, rest);
}

static size_t first_gap_after(const struct text_pass *pass, uint64_t position)
{
	return COUNT_BEFORE(pass->gaps.at, pass->gaps.count, item->after <= position);
}

static void start_piece(struct parser *parser, struct text_piece *piece, int64_t floor)
{
	struct text_piece old = *piece;

	error_destroy(old.error);
	free(old.first_unread);
	*piece = (struct text_piece){ .index = old.index,
				      .batch = { old.batch.at, 0, old.batch.capacity },
				      .sightings = { old.sightings.at, 0, old.sightings.capacity },
				      .cpus = { old.cpus.at, 0, old.cpus.capacity },
				      .earliest = TIME_MAX };
	parser->piece = piece;
	parser->floor = floor;
	parser->previous_time = 0;
	parser->is_disordered = false;
	parser->losing_instance = NULL;
}

static void finish_piece(struct parser *parser, struct text_piece *piece)
{
	VECTOR_EACH(summary, &piece->cpus)
		parser->cpu_places[MIN(summary->cpu, CPUS_MAX)] = 0;
	if (parser->is_disordered)
		order_sort(&piece->batch, &parser->scratch);
	parser->piece = NULL;
}

static void note_unread(struct text_piece *piece, struct scan line, uint64_t number)
{
	if (piece->unread.count++)
		return;
	piece->unread.first = number;
	piece->first_unread = line_quoted(line);
}

/* The rest of what take_record() does. */
static void take_wanted_line(struct parser *parser, const struct wanted_line *line)
{
	const struct event_name *label = &line->label->label;
	struct text_piece *piece = parser->piece;
	struct scan text = line_trimmed((struct scan){ line->start, line->feed });
	struct scan body = { wanted_line_body(&parser->usual, line), text.end };
	struct event origin;

	origin.time = line->time;
	origin.comm = line->columns->comm;
	origin.pid = line->columns->pid;
	origin.cpu = line->columns->cpu;
	origin.context = line->columns->context;

	bool is_whole = add_events(parser, label, &origin, body);

	add_record(parser, &origin, label->name, label->period);
	if (is_whole)
		return;
	lose_record(parser, &origin, label, &piece->cpus.at[parser->cpu_places[origin.cpu] - 1]);
	note_unread(piece, text, line->number);
}

/* Stops before the line that has the next gap. */
static void take_usual_lines(struct parser *parser)
{
	const struct text_pass *pass = parser->pass;
	struct text_piece *piece = parser->piece;
	uint64_t start = lines_position(&parser->lines), size = scan_left(&parser->lines.text);
	struct wanted_line wanted[WANTED_LINES_MAX];

	if (!parser->usual.point || piece->earliest > piece->latest ||
	    parser->previous_time != piece->latest)
		return;
	if (parser->next_gap < pass->gaps.count)
		size = MIN(size,
			   MAX(pass->gaps.at[parser->next_gap].after, start + 1) - (start + 1));

	struct scan text = { parser->lines.text.at, parser->lines.text.at + size };

	for (size_t count = WANTED_LINES_MAX; count == WANTED_LINES_MAX;) {
		count = usual_lines_list(&parser->usual, &text, piece, parser->cpu_places, wanted);
		for (size_t i = 0; i < count; i++)
			take_wanted_line(parser, &wanted[i]);
	}
	parser->lines.text.at = text.at;
	parser->previous_time = piece->latest;
}

static void take_lines(struct parser *parser, struct text_piece *piece)
{
	struct scan line;

	parser->next_gap = first_gap_after(parser->pass, lines_position(&parser->lines));
	while (!piece->error && lines_next(&parser->lines, &line)) {
		piece->lines++;
		if (nonrecord_has_hole(line)) {
			piece->has_odd_line = true;
			tally_line(piece, &piece->holes);
			sight(parser, (struct sighting){ SIGHTED_HOLE });
		} else if (!take_line(parser, line_trimmed(line))) {
			note_unread(piece, line_trimmed(line), piece->lines);
		}
		if (!parser->garbled && !piece->error)
			take_usual_lines(parser);
	}
	for (unsigned int type = 0; type < TYPES_MAX; type++) {
		if (parser->usual.seen[type])
			type_set_add(&piece->batch.present, type);
	}
	memset(parser->usual.seen, 0, sizeof(parser->usual.seen));
}

void parser_read_block(struct parser *parser, struct text_piece *piece, int64_t floor,
		       const struct garbled_lines *garbled)
{
	start_piece(parser, piece, floor);
	parser->garbled = garbled;
	piece->error = lines_load(&parser->lines, &parser->pass->source, piece->index);
	piece->start = lines_position(&parser->lines);
	piece->end = piece->start + scan_left(&parser->lines.text);
	parser->block = parser->lines;
	take_lines(parser, piece);
	finish_piece(parser, piece);
}

const struct lines *parser_last_block(const struct parser *parser)
{
	return &parser->block;
}

bool parser_understands(struct parser *parser, struct scan line)
{
	struct text_piece piece = { 0 };

	start_piece(parser, &piece, 0);

	bool understood = take_line(parser, line);

	finish_piece(parser, &piece);
	text_piece_release(&piece);
	return understood;
}
