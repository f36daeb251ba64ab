#include "formats/input/text/garbled.h"

#include "formats/input/text/line_prefix.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/nonrecord_lines.h"
#include "util/number.h"

/* CPUs may be out of step by DISORDER_MAX. A step back by LEAP has no such cause. */
#define DISORDER_MAX (100 * NS_PER_MS)
#define LEAP NS_PER_S
/* The lines at each end of a text that show how far apart its lines usually are. */
#define END_LINES 16

struct timed_line {
	int64_t time;
	uint64_t end;
	uint32_t cpu;
};

struct timed_lines {
	struct timed_line *at;
	size_t count, capacity;
};

struct garbled_search {
	const struct text_pass *pass;
	struct lines lines;
	struct name_cache names;
	struct prefix_parser prefixes;
	struct timed_lines around; /* those of up to three blocks in a row */
	uint64_t next_block; /* the one after those */
	struct garbled_lines found;
};

struct garbled_search *garbled_search_create(const struct text_pass *pass)
{
	struct garbled_search *search = NEW(struct garbled_search);

	search->pass = pass;
	search->names.names = pass->names;
	search->prefixes.names = &search->names;
	return search;
}

void garbled_search_destroy(struct garbled_search *search)
{
	free(search->lines.buffer);
	free(search->around.at);
	free(search->found.at);
	free(search);
}

static bool next_timed_line(struct garbled_search *search, struct lines *lines,
			    struct timed_line *ret)
{
	for (struct scan line; lines_next(lines, &line);) {
		struct line_prefix head;
		uint64_t lost_events;
		bool is_loss;

		line = line_trimmed(line);
		if (!line_prefix_parse(&search->prefixes, &line, &head) ||
		    (head.layout == LAYOUT_PERF_NO_CPU && !search->pass->sniffed->lacks_cpus) ||
		    nonrecord_is_perf_record(line, &is_loss, &lost_events))
			continue;
		*ret = (struct timed_line){ head.time, lines_position(lines), head.cpu };
		return true;
	}
	return false;
}

/* Whether the first record after PIECE may be earlier than one in it. */
static bool may_step_back_after(struct garbled_search *search, const struct text_piece *piece)
{
	char text[1024];
	size_t size = MIN(sizeof(text), search->pass->source.size - piece->end);
	SCOPED(error)
	struct error *error = source_read(&search->pass->source, piece->end, text, size);
	struct lines lines = { text, piece->end, { text, text + size } };
	struct timed_line next;

	return size &&
	       (error || !next_timed_line(search, &lines, &next) || next.time < piece->latest);
}

/* In a text that is out of order all over, a small step back says nothing of one line. */
static bool are_few(uint64_t steps_back, uint64_t lines)
{
	return steps_back <= 2 + lines / 100;
}

static bool is_worth_a_look(struct garbled_search *search, const struct text_piece *piece,
			    int64_t latest)
{
	bool is_at_end = latest < 0 || piece->end == search->pass->source.size;

	if (!piece->cpus.count)
		return false;
	if (piece->steps_back && are_few(piece->steps_back, piece->lines))
		return true;
	return piece->step_back.size > LEAP || piece->earliest < latest ||
	       (is_at_end && piece->latest - piece->earliest >= LEAP) ||
	       may_step_back_after(search, piece);
}

/* Gets the lines of the block INDEX and its neighbours, and keeps those that it has already. */
static struct error *load_around(struct garbled_search *search, uint64_t index)
{
	struct timed_lines *around = &search->around;
	uint64_t first = index ? index - 1 : 0;
	uint64_t end = MIN(index + 2, lines_block_count(&search->pass->source));
	size_t old = COUNT_BEFORE(around->at, around->count, item->end <= first * BLOCK_SIZE);

	if (search->next_block < first) {
		search->next_block = first;
		around->count = 0;
	} else if (old) {
		around->count -= old;
		memmove(around->at, around->at + old, around->count * sizeof(*around->at));
	}
	for (; search->next_block < end; search->next_block++) {
		TRY(lines_load(&search->lines, &search->pass->source, search->next_block));
		for (struct timed_line line; next_timed_line(search, &search->lines, &line);)
			*VECTOR_PUSH(around) = line;
	}
	return NULL;
}

/* What a line's time may have been. */
struct repair {
	size_t line;
	int64_t from, to; /* by its neighbours */
	unsigned int fits; /* how many slips of a digit or two lead there */
	int64_t time; /* the last of those */
};

static void try_time(struct repair *repair, int64_t time, int64_t change, int64_t unit)
{
	if (!change || __builtin_mul_overflow(change, unit, &change) ||
	    __builtin_add_overflow(time, change, &time) || time < repair->from || time > repair->to)
		return;
	repair->fits++;
	repair->time = time;
}

/* Tries each other value of each digit, and each swap of two digits that are side by side. */
static void try_digits(struct repair *repair, int64_t time, int64_t unit)
{
	for (;; unit *= 10) {
		int64_t digit = time / unit % 10, next = time / unit / 10 % 10;

		for (int64_t other = 0; other < 10; other++)
			try_time(repair, time, other - digit, unit);
		try_time(repair, time, 9 * (digit - next), unit);
		if (unit > TIME_MAX / 10)
			return;
	}
}

/* The longest step between the lines next to LINE, which is the first or the last. */
static int64_t usual_step(const struct timed_lines *lines, size_t line)
{
	size_t count = MIN(lines->count - 1, END_LINES), first = line ? line - count : 1;
	int64_t longest = 0;

	for (size_t i = first + 1; i < first + count; i++)
		longest = MAX(longest, lines->at[i].time - lines->at[i - 1].time);
	return longest;
}

static struct repair repair_of(const struct timed_lines *lines, size_t line)
{
	bool is_first = !line, is_last = line + 1 == lines->count;
	int64_t before = lines->at[is_first ? 1 : line - 1].time;
	int64_t after = lines->at[is_last ? line - 1 : line + 1].time;
	int64_t time = lines->at[line].time;
	struct repair repair = { line, MIN(before, after), MAX(before, after) };
	struct repair wide = repair;
	bool has_ns = time % NS_PER_US || before % NS_PER_US || after % NS_PER_US;

	if (is_first)
		wide.from = MAX(wide.from - usual_step(lines, line), 0);
	if (is_last)
		wide.to += MIN(usual_step(lines, line), TIME_MAX - wide.to);
	try_digits(&wide, time, has_ns ? 1 : NS_PER_US);
	repair.fits = wide.fits;
	repair.time = wide.time;
	return repair;
}

/* The line LATE is earlier than the one above it. False if neither alone explains that. */
static bool find_culprit(const struct timed_lines *lines, size_t late, struct repair *ret)
{
	const struct timed_line *at = &lines->at[late];
	int64_t size = at[-1].time - at->time, slack = size > LEAP ? DISORDER_MAX : 0;
	bool is_at_start = late == 1, is_at_end = late + 1 == lines->count;
	bool may_be_ahead = is_at_start || at[-2].time - slack <= at->time;
	bool may_be_behind = is_at_end || at[-1].time - slack <= at[1].time;
	struct repair ahead = repair_of(lines, late - 1), behind = repair_of(lines, late);

	if (may_be_ahead && may_be_behind) {
		/* The text's first or last line can always be blamed, so it needs a better reason.
		 */
		may_be_ahead = is_at_start ? false
			       : is_at_end ? ahead.to - ahead.from < size
					   : ahead.fits;
		may_be_behind = is_at_end     ? false
				: is_at_start ? behind.to - behind.from < size
					      : behind.fits;
	}
	*ret = may_be_ahead ? ahead : behind;
	return may_be_ahead != may_be_behind;
}

/* Whether the next line of its CPU is earlier than LINE, or the last one later. */
static bool breaks_order_of_cpu(const struct timed_lines *lines, size_t line, bool is_ahead)
{
	const struct timed_line *own = &lines->at[line];

	for (size_t i = line; is_ahead ? ++i < lines->count : i--;) {
		if (lines->at[i].cpu == own->cpu)
			return is_ahead ? lines->at[i].time < own->time
					: lines->at[i].time > own->time;
	}
	return false;
}

/* A line that is just out of place keeps the order of its CPU, and no slip of a digit explains it.
 */
static bool is_garbled(const struct garbled_search *search, size_t late,
		       const struct repair *repair, bool is_mostly_ordered)
{
	const struct sniffed *sniffed = search->pass->sniffed;
	const struct timed_lines *lines = &search->around;
	int64_t size = lines->at[late - 1].time - lines->at[late].time;
	/* The kernel's file 'trace' and trace-cmd print all CPUs in one order. */
	bool was_sorted = sniffed->entries || sniffed->is_report;

	if (size > LEAP)
		return true;
	if (!is_mostly_ordered || !repair->fits)
		return false;
	return breaks_order_of_cpu(lines, repair->line, repair->line < late) ||
	       (was_sorted && repair->fits == 1 && size >= NS_PER_MS);
}

static void add_line(struct garbled_search *search, const struct text_piece *piece,
		     const struct repair *repair, enum garbling kind)
{
	uint64_t end = search->around.at[repair->line].end;
	struct garbled_lines *found = &search->found;
	int64_t time = kind == TIME_RESTORED ? repair->time : repair->from;

	if (end > piece->start && end <= piece->end &&
	    (!found->count || found->at[found->count - 1].end < end))
		*VECTOR_PUSH(found) = (struct garbled_line){ end, kind, time, repair->to };
}

/* Nothing tells a first line that is too early, or a last that is too late, from a true pause. */
static void doubt_pause(struct garbled_search *search, const struct text_piece *piece, size_t line)
{
	const struct timed_lines *lines = &search->around;
	size_t later = line ?: 1;
	struct repair repair = repair_of(lines, line);

	if (lines->count > END_LINES && repair.fits &&
	    lines->at[later].time - lines->at[later - 1].time >= LEAP &&
	    usual_step(lines, line) <= LEAP / 100)
		add_line(search, piece, &repair, TIME_DOUBTED);
}

static void judge_lines(struct garbled_search *search, const struct text_piece *piece,
			bool is_first)
{
	const struct timed_lines *lines = &search->around;
	size_t steps_back = 0;
	struct repair repair;

	for (size_t i = 1; i < lines->count; i++)
		steps_back += lines->at[i].time < lines->at[i - 1].time;

	bool is_mostly_ordered = lines->count > END_LINES && are_few(steps_back, lines->count);

	if (is_first)
		doubt_pause(search, piece, 0);
	for (size_t i = 1; i < lines->count; i++) {
		if (lines->at[i].time < lines->at[i - 1].time && find_culprit(lines, i, &repair) &&
		    is_garbled(search, i, &repair, is_mostly_ordered))
			add_line(search, piece, &repair,
				 repair.fits == 1 ? TIME_RESTORED : TIME_LOST);
	}
	if (piece->end == search->pass->source.size)
		doubt_pause(search, piece, lines->count - 1);
}

struct error *garbled_find(struct garbled_search *search, const struct text_piece *piece,
			   int64_t latest, const struct garbled_lines **ret)
{
	search->found.count = 0;
	*ret = &search->found;
	if (piece->error || !is_worth_a_look(search, piece, latest))
		return NULL;
	TRY(load_around(search, piece->index));
	if (search->around.count > 2)
		judge_lines(search, piece, latest < 0);
	return NULL;
}
