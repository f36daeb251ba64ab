/*
 * A record's line and the lines after it that may be its rest form a group. When the group ends,
 * its pieces are joined if they make a record that the parser understands, and if the place where
 * they were split has a cause: a kernel message stands there, or the line has reached the width at
 * which the text is wrapped. That width is found in a first pass.
 */
#include "formats/input/text/console.h"

#include <inttypes.h>

#include "formats/input/text/console_line.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/nonrecord_lines.h"
#include "formats/input/text/parser.h"
#include "formats/input/text/stamp.h"

/* No terminal is wider. */
#define WIDTH_MAX 1024
/* A record that has not ended after this many lines is not wrapped or interrupted, but gone. */
#define GROUP_LINES_MAX 64
/* It takes this many records that go on in the next line to show that a text is wrapped. */
#define WRAPS_MIN 3

/* How long a line is with its stamps and without them, in characters. */
struct widths {
	size_t whole, text;
};

/* What the first pass learns. */
struct wrapping {
	struct widths widest; /* of the lines that start a record */
	uint64_t continued, broken; /* records before a stray line, and those that need it */
	uint64_t continued_at[WIDTH_MAX]; /* by the width of the whole line */
	uint64_t records_at[WIDTH_MAX];
	bool is_certain;
	bool is_by_words; /* lines end at blanks, as in mail, and not at the last column */
};

/* Lines for the copy, and how many of them stand for lost records. */
struct output {
	struct text text;
	struct line_tally torn;
};

struct group {
	uint64_t first_line, lines, pieces;
	struct text head; /* its first line, without stamps */
	struct text joined; /* all pieces, without the kernel's messages */
	struct output apart; /* its lines, for the case that they do not belong together */
	struct widths last_piece;
	bool starts_record, has_name; /* the head has a record's columns, and an event's name */
	bool is_interrupted, awaits_rest; /* by a kernel message */
	bool has_odd_split; /* a piece follows a line that had room for it */
	bool splits_value;
};

struct console {
	const struct sniffed *sniffed;
	struct parser *parser;
	struct name_cache names;
	struct prefix_parser prefixes;
	struct lines lines;
	struct wrapping wrapping;
	struct group group;
	struct output output;
	struct line_tally mended;
	uint64_t line; /* the number of the one at hand */
	int64_t time; /* of the last record that was whole; -1 before the first */
	size_t decimals; /* of that time */
};

static struct scan scan_of(const struct text *text)
{
	const char *start = text->at ?: "";

	return (struct scan){ start, start + text->count };
}

static void add_scan(struct text *to, struct scan text)
{
	text_add(to, text.at, scan_left(&text));
}

static size_t characters(struct scan text)
{
	size_t count = 0;

	for (; text.at < text.end; text.at++)
		count += (*text.at & 0xc0) != 0x80;
	return count;
}

static struct widths widths_of(const struct console_line *line)
{
	size_t text = characters(line->text);

	return (struct widths){ text + (line->text.at - line->whole.at), text };
}

static struct console_line classify(struct console *console, struct scan line)
{
	return console_line_classify(&console->prefixes, console->sniffed, line);
}

static bool is_understood(struct console *console, const struct text *line)
{
	return parser_understands(console->parser, line_trimmed(scan_of(line)));
}

/* The first pass. The group's head is the last line, if that started a record. */
static void measure_line(struct console *console, const struct console_line *line)
{
	struct wrapping *wrapping = &console->wrapping;
	struct group *group = &console->group;

	if (line->kind == LINE_STRAY && group->starts_record && !stamp_find_printk(line->text)) {
		wrapping->continued++;
		wrapping->continued_at[MIN(group->last_piece.whole, WIDTH_MAX - 1)]++;
		wrapping->broken += !is_understood(console, &group->head);
	}
	/* A line that a kernel message has made longer says nothing about the width. */
	group->starts_record = line->kind == LINE_RECORD && !stamp_find_printk(line->text);
	if (!group->starts_record)
		return;
	group->head.count = 0;
	add_scan(&group->head, line->text);
	group->last_piece = widths_of(line);
	wrapping->records_at[MIN(group->last_piece.whole, WIDTH_MAX - 1)]++;
	wrapping->widest.whole = MAX(wrapping->widest.whole, group->last_piece.whole);
	wrapping->widest.text = MAX(wrapping->widest.text, group->last_piece.text);
}

static void judge_wrapping(struct wrapping *wrapping)
{
	size_t width = wrapping->widest.whole;

	if (!width || width >= WIDTH_MAX)
		return;

	uint64_t at_edge = wrapping->continued_at[width];

	/* A blank in the last column is often dropped, which leaves the line one short. */
	wrapping->is_by_words = at_edge + wrapping->continued_at[width - 1] < wrapping->continued;
	wrapping->is_by_words &= 4 * at_edge < 3 * wrapping->continued;
	if (wrapping->is_by_words)
		wrapping->is_certain = wrapping->broken >= WRAPS_MIN;
	else
		wrapping->is_certain =
			(wrapping->broken && at_edge > 1) ||
			(at_edge >= WRAPS_MIN && 2 * at_edge > wrapping->records_at[width]);
}

static void add_line(struct output *output, struct scan line)
{
	add_scan(&output->text, line);
	text_add(&output->text, "\n", 1);
}

static void count_lines(struct line_tally *tally, struct line_tally more)
{
	tally->first = tally->count ? tally->first : more.first;
	tally->count += more.count;
}

/* Writes a mark of loss in place of REMNANT, which is what is left of a record in line NUMBER. */
static void add_loss(const struct console *console, struct output *output, struct scan remnant,
		     uint64_t number)
{
	uint64_t cpu;

	/* In trace-cmd's text a CPU has a buffer in each instance, and any of them may be meant. */
	if (!console->sniffed->is_report && console_line_find_cpu(remnant, &cpu))
		text_printf(&output->text, "CPU:%" PRIu64 " [LOST 1 EVENTS]\n", cpu);
	else
		text_printf(&output->text, "%s\n", LOSS_ON_ANY_CPU);
	count_lines(&output->torn, (struct line_tally){ 1, number });
}

/* Writes LINE as a line of its own. Other output keeps its stamps, for the warning that shows it.
 */
static void add_alone(const struct console *console, struct output *output,
		      const struct console_line *line, bool may_be_remnant)
{
	bool is_other = line->kind == LINE_MESSAGE || line->kind == LINE_STRAY;

	/* A capture may well start in the middle of a line, which costs nothing that follows. */
	if (console->time >= 0 && ((line->kind != LINE_RECORD || line->prefix.is_crowded) &&
				   console_line_tells_of_drop(line->whole)))
		add_loss(console, output, (struct scan){ line->text.at, line->text.at },
			 console->line);
	else if (console->time >= 0 && is_other && may_be_remnant &&
		 console_line_is_remnant(line->text))
		add_loss(console, output, line->text, console->line);
	else
		add_line(output, is_other ? line->whole : line->text);
}

static void remember_time(struct console *console, const struct console_line *record)
{
	console->time = record->prefix.time;
	console->decimals = console->prefixes.decimals;
}

/* A console that is too slow drops bytes, and a time that has lost a digit is still a time. */
static bool joins_well(struct console *console)
{
	const struct group *group = &console->group;
	struct console_line joined = classify(console, scan_of(&group->joined));

	if (joined.kind != LINE_RECORD || group->has_odd_split)
		return false;
	if (!group->starts_record && joined.prefix.is_crowded)
		return false;
	if (!group->starts_record && console->time >= 0 &&
	    (joined.prefix.time < console->time || console->prefixes.decimals != console->decimals))
		return false;
	return is_understood(console, &group->joined);
}

enum verdict {
	KEEP_APART,
	JOIN,
	LOSE
};

static enum verdict judge_interrupted(struct console *console)
{
	const struct group *group = &console->group;

	/* Where lines are wrapped, what follows the message may be the message's own rest. */
	if (!group->awaits_rest && !console->wrapping.is_certain && joins_well(console))
		return JOIN;
	if (!group->starts_record) {
		struct console_line joined = classify(console, scan_of(&group->joined));

		if (console_line_is_remnant(joined.text))
			return console->time >= 0 ? LOSE : KEEP_APART;
		/* A header or a mark of loss may be split too. */
		return !group->awaits_rest && joined.kind == LINE_EXPECTED ? JOIN : KEEP_APART;
	}
	/* With nothing after it, the message may be the record's own text, as in printk:console. */
	return group->pieces == 1 && is_understood(console, &group->head) ? KEEP_APART : LOSE;
}

static enum verdict judge_wrapped(struct console *console)
{
	const struct group *group = &console->group;
	bool is_head_whole = is_understood(console, &group->head);

	if ((console->wrapping.is_certain || !is_head_whole) && joins_well(console))
		return JOIN;
	if (is_head_whole)
		return group->splits_value ? LOSE : KEEP_APART;
	/* The parser makes a lost event of a record whose fields are broken, if it has its name. */
	return group->has_name && group->pieces == 2 ? KEEP_APART : LOSE;
}

static void end_group(struct console *console)
{
	struct group *group = &console->group;
	struct output *output = &console->output;
	enum verdict verdict = KEEP_APART;

	if (group->is_interrupted)
		verdict = judge_interrupted(console);
	else if (group->pieces > 1)
		verdict = judge_wrapped(console);

	if (verdict == KEEP_APART) {
		add_scan(&output->text, scan_of(&group->apart.text));
		count_lines(&output->torn, group->apart.torn);
	} else if (verdict == JOIN) {
		add_line(output, scan_of(&group->joined));
		count_lines(&console->mended, (struct line_tally){ 1, group->first_line });
	} else {
		add_loss(console, output, scan_of(&group->joined), group->first_line);
	}
	for (uint64_t i = 1; verdict != KEEP_APART && i < group->lines; i++)
		text_add(&output->text, "\n", 1);
	group->head.count = group->joined.count = group->apart.text.count = 0;
	*group = (struct group){ .head = group->head,
				 .joined = group->joined,
				 .apart.text = group->apart.text };
}

static void add_piece(struct group *group, const struct console_line *line)
{
	const char *message = stamp_find_printk(line->text);

	add_scan(&group->joined, (struct scan){ line->text.at, message ?: line->text.end });
	group->pieces++;
	group->last_piece = widths_of(line);
	group->awaits_rest = message;
	group->is_interrupted |= group->awaits_rest;
}

static void start_group(struct console *console, const struct console_line *line)
{
	struct group *group = &console->group;
	struct scan body = line->body;

	scan_blanks(&body);

	struct scan name = scan_word(&body);

	group->first_line = console->line;
	group->lines = 1;
	group->starts_record = line->kind == LINE_RECORD;
	group->has_name = scan_back(&name, ":");
	add_scan(&group->head, line->text);
	add_piece(group, line);
	if (group->starts_record)
		remember_time(console, line);
	add_alone(console, &group->apart, line, true);
}

/* Whether the group's last piece left no room for NEXT, and whether a blank between them is lost.
 */
static bool is_full(const struct console *console, const struct console_line *next,
		    bool *lost_blank)
{
	const struct wrapping *wrapping = &console->wrapping;
	const struct group *group = &console->group;
	/* A logger that stamps each piece saw the text after it was wrapped. */
	bool is_stamped = next->text.at > next->whole.at;
	size_t used = is_stamped ? group->last_piece.text : group->last_piece.whole;
	size_t width = is_stamped ? wrapping->widest.text : wrapping->widest.whole;
	struct scan rest = next->text, word = scan_word(&rest), so_far = scan_of(&group->joined);

	*lost_blank = !scan_back_blanks(&so_far) && scan_left(&word) &&
		      (wrapping->is_by_words || used < width);
	if (wrapping->is_by_words)
		return used + 1 + characters(word) >= width;
	return used + 1 >= width;
}

static bool splits_number(struct scan before, struct scan after)
{
	uint64_t number;

	return scan_left(&before) && is_digit(before.end[-1]) && scan_decimal(&after, &number) &&
	       !scan_left(&after);
}

/* Whether BEFORE ends in a field, and AFTER has more of them, as in "size=10" and "24 node=0". */
static bool splits_fields(struct scan before, struct scan after)
{
	struct scan last = { before.end, before.end };

	while (last.at > before.at && !is_blank(last.at[-1]))
		last.at--;
	scan_word(&after);
	scan_blanks(&after);
	return scan_holds(last, "=") && scan_holds(scan_word(&after), "=");
}

/* Whether LINE may be the rest of a line in which a kernel message has landed. */
static bool follows_message(struct console *console, const struct console_line *line)
{
	const struct group *group = &console->group;

	if (line->kind != LINE_RECORD)
		return line->kind != LINE_EXPECTED || scan_starts(&line->text, "=> next_");
	/* A message in a task's name leaves a line that looks whole, but for that name. */
	if (group->starts_record || group->joined.count > COMM_MAX + strlen(" -4194304"))
		return false;

	SCOPED(free)
	char *joined =
		xasprintf("%s%.*s", group->joined.at, (int)scan_left(&line->text), line->text.at);
	struct console_line tried =
		classify(console, (struct scan){ joined, strchr(joined, '\0') });

	return tried.kind == LINE_RECORD && !tried.prefix.is_crowded;
}

/* Whether LINE may be the rest of a wrapped line. If so, it prepares the group for it. */
static bool follows_wrap(struct console *console, const struct console_line *line)
{
	struct group *group = &console->group;
	bool lost_blank;
	uint64_t cpu;

	if (!group->starts_record || group->has_odd_split ||
	    (line->kind != LINE_STRAY && !scan_starts(&line->text, "=> next_")) ||
	    console_line_tells_of_drop(line->whole))
		return false;
	/* It has a task and a CPU, so it starts another record, unless this one is still
	 * unfinished. */
	if (console_line_find_cpu(line->text, &cpu) && is_understood(console, &group->joined))
		return false;
	bool has_message = stamp_find_printk(line->text);

	if (has_message && !console->wrapping.is_certain)
		return false;
	if (!is_full(console, line, &lost_blank)) {
		if (group->pieces > 1 || has_message)
			return false;
		group->has_odd_split = true;
	}
	group->splits_value |=
		splits_number(scan_of(&group->joined), line_trimmed(line->text)) ||
		(!group->has_odd_split && splits_fields(scan_of(&group->joined), line->text));
	if (lost_blank)
		text_add(&group->joined, " ", 1);
	return true;
}

static bool extend_group(struct console *console, const struct console_line *line)
{
	struct group *group = &console->group;
	bool is_message = line->kind == LINE_MESSAGE && group->awaits_rest;

	if (!group->lines || group->lines == GROUP_LINES_MAX ||
	    group->joined.count + scan_left(&line->text) >= LINE_MAX_SIZE ||
	    nonrecord_has_hole(line->whole))
		return false;
	if (!is_message && !(group->awaits_rest ? follows_message : follows_wrap)(console, line))
		return false;
	if (!is_message)
		add_piece(group, line);
	group->lines++;
	/* The rest of a broken record is no second loss. */
	add_alone(console, &group->apart, line,
		  !group->starts_record || is_understood(console, &group->head));
	return true;
}

/* The second pass. */
static void repair_line(struct console *console, const struct console_line *line)
{
	if (extend_group(console, line))
		return;
	end_group(console);
	start_group(console, line);
}

static struct error *write_output(struct console *console, struct spool *to)
{
	struct text *text = &console->output.text;
	size_t size = text->count;

	text->count = 0;
	return size ? spool_write(to, text->at, size) : NULL;
}

static struct error *run_pass(struct console *console, const struct source *source,
			      void (*take)(struct console *, const struct console_line *),
			      struct spool *to)
{
	console->line = 0;
	for (uint64_t index = 0; index < lines_block_count(source); index++) {
		TRY(lines_load(&console->lines, source, index));
		for (struct scan text; lines_next(&console->lines, &text);) {
			struct console_line line = classify(console, text);

			/* The zero bytes of a hole have to stay, for the parser to find it. */
			if (nonrecord_has_hole(text))
				line = (struct console_line){ LINE_EXPECTED, text, text,
							      .body = text };
			console->line++;
			take(console, &line);
		}
		TRY(names_check(console->names.names));
		TRY(write_output(console, to));
	}
	return NULL;
}

static void warn(const struct console *console, struct notes *warnings)
{
	const struct line_tally *torn = &console->output.torn, *mended = &console->mended;

	if (mended->count)
		notes_add(warnings,
			  "joined the pieces of %" PRIu64
			  " line%s that a terminal had wrapped or a "
			  "kernel message had split; the first is line %" PRIu64,
			  mended->count, plural(mended->count), mended->first);
	if (torn->count)
		notes_add(warnings,
			  "records are torn or missing in %" PRIu64 " place%s, as happens on a "
			  "console, and count as lost; the first is line %" PRIu64,
			  torn->count, plural(torn->count), torn->first);
}

static struct error *repair(struct console *console, const struct source *source, struct spool *to)
{
	TRY(run_pass(console, source, measure_line, to));
	judge_wrapping(&console->wrapping);
	end_group(console);
	TRY(run_pass(console, source, repair_line, to));
	end_group(console);
	return write_output(console, to);
}

struct error *console_repair(const struct source *source, const struct sniffed *sniffed,
			     struct recording *recording, struct spool *to)
{
	SCOPED(free) struct console *console = NEW(struct console);
	SCOPED(parser) struct parser *parser = parser_create_checker(recording, sniffed);

	console->sniffed = sniffed;
	console->parser = parser;
	console->names.names = recording->names;
	console->prefixes.names = &console->names;
	console->time = -1;

	struct error *error = repair(console, source, to);

	warn(console, &recording->warnings);
	free(console->lines.buffer);
	free(console->group.head.at);
	free(console->group.joined.at);
	free(console->group.apart.text.at);
	free(console->output.text.at);
	return error;
}

/* Whether LINE has the end of a record's columns just where the line of MODEL has it. */
static bool is_shaped_like(struct scan line, const struct console_line *model)
{
	const char *end = model->body.at;
	size_t length = end - model->whole.at;

	return scan_left(&line) > length && memcmp(line.at + length - 2, end - 2, 2) == 0 &&
	       is_digit(line.at[length - 3]) == is_digit(end[-3]) &&
	       (is_blank(*line.at) || *line.at == *model->whole.at);
}

bool console_may_need_repair(struct prefix_parser *prefixes, const struct sniffed *sniffed,
			     struct scan text, bool *has_instances)
{
	struct lines lines = { .text = text };
	struct console_line model = { LINE_BLANK };
	struct scan record = { text.at, text.at }; /* the last line, if it was one */

	for (struct scan next; lines_next(&lines, &next);) {
		if (model.kind == LINE_RECORD && is_shaped_like(next, &model)) {
			record = next;
			continue;
		}

		struct console_line line = console_line_classify(prefixes, sniffed, next);

		if (line.text.at > line.whole.at || line.kind >= LINE_MESSAGE)
			return true;
		if (line.kind == LINE_RECORD) {
			*has_instances |=
				line.prefix.instance || (sniffed->is_report && line.prefix.is_wide);
			model = line;
			record = next;
		} else if (stamp_find_printk(record) || scan_starts(&line.text, "=> next_")) {
			return true;
		} else {
			record.end = record.at;
		}
	}
	return false;
}
