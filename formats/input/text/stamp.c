#include "formats/input/text/stamp.h"

/* No date or stamp in brackets is longer. */
#define STAMP_MAX 48
/* A weekday or a month, as in "Wed," or "sept.". */
#define DATE_WORD_MAX 5
#define PRINTK_DECIMALS 6
/* The seconds since 1970 have this many digits. */
#define EPOCH_DIGITS 10

static bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static size_t skip_digits(struct scan *text)
{
	const char *start = text->at;

	while (text->at < text->end && is_digit(*text->at))
		text->at++;
	return text->at - start;
}

/* A terminal's control sequence, such as a colour or the one that a shell sends after a command. */
static bool skip_escape(struct scan *text)
{
	if (!scan_skip(text, "\033["))
		return false;
	while (text->at < text->end && *text->at >= ' ' && *text->at < '@')
		text->at++;
	if (!scan_left(text))
		return false;
	text->at++;
	scan_skip(text, "\r");
	return true;
}

/* The level that pstore and `dmesg -r` print: "<6>". A nameless task is "<6>-6". */
static bool skip_level(struct scan *text)
{
	return scan_skip(text, "<") && skip_digits(text) && scan_skip(text, ">") &&
	       !scan_starts(text, "-");
}

/* The level as `dmesg -x` prints it: "kern  :emerg : ". */
static bool skip_named_level(struct scan *text)
{
	return scan_skip(text, "kern  :") && scan_find(text, ": ");
}

/* The header of a line from /dev/kmsg or netconsole: "6,339,5140900,-;". */
static bool skip_kmsg_header(struct scan *text)
{
	for (int i = 0; i < 3; i++) {
		if (!skip_digits(text) || !scan_skip(text, ","))
			return false;
	}
	return scan_find(text, ";");
}

/* Any time in brackets, or the caller that follows the kernel's own: "[ T123]" or "[    C0]". */
static bool skip_brackets(struct scan *text)
{
	if (!scan_skip(text, "["))
		return false;

	struct scan inside = { text->at, memchr(text->at, ']', MIN(scan_left(text), STAMP_MAX)) };

	if (!inside.end)
		return false;
	text->at = inside.end + 1;
	scan_skip(text, " ");
	scan_blanks(&inside);
	if ((scan_skip(&inside, "T") || scan_skip(&inside, "C")) && skip_digits(&inside))
		return !scan_left(&inside);
	for (; scan_left(&inside) > 1; inside.at++) {
		if (is_digit(inside.at[0]) && (inside.at[1] == '.' || inside.at[1] == ':'))
			return true;
	}
	return false;
}

static bool starts_with_time_of_day(struct scan text)
{
	return skip_digits(&text) && scan_skip(&text, ":") && skip_digits(&text) == 2 &&
	       scan_skip(&text, ":") && skip_digits(&text) == 2;
}

/* "Mar 04 09:15:20", "2026-03-04T09:15:20.100+01:00", "09:15:20.100 ->" and the like. */
static bool skip_date(struct scan *text)
{
	const char *start = text->at;
	size_t letters = 0;

	if (scan_at_word_end(text) || *text->at == '#')
		return false;
	while (!starts_with_time_of_day(*text)) {
		if (!scan_left(text) || text->at - start > STAMP_MAX || *text->at == '[' ||
		    scan_starts(text, ": "))
			return false;
		letters = is_letter(*text->at) ? letters + 1 : 0;
		if (letters > DATE_WORD_MAX)
			return false;
		if (!skip_digits(text))
			text->at++;
	}
	scan_word(text);
	if (!scan_skip(text, " ->") && !scan_skip(text, " AM "))
		scan_skip(text, " PM ");
	scan_skip(text, " ");
	return true;
}

/* "1772615720.100000 ", from `ts %.s`. With a bar after it, it is function_graph's own time. */
static bool skip_epoch(struct scan *text)
{
	if (skip_digits(text) != EPOCH_DIGITS || (scan_skip(text, ".") && !skip_digits(text)))
		return false;
	return scan_skip(text, " ") && !scan_starts(text, "|");
}

/* What syslog and the journal put after their date: "HOST kernel: ". */
static bool skip_syslog_tag(struct scan *text)
{
	if (scan_skip(text, "kernel: "))
		return true;
	scan_word(text);
	return scan_skip(text, " kernel: ") || scan_skip(text, " kern.emerg kernel: ");
}

bool stamp_skip(struct scan *line)
{
	static bool (*const kinds[])(struct scan * text) = {
		skip_escape,   skip_level, skip_named_level, skip_kmsg_header,
		skip_brackets, skip_date,  skip_epoch,	     skip_syslog_tag,
	};
	const char *start = line->at;

	for (size_t kind = 0; kind < COUNT_OF(kinds) && !scan_at_word_end(line);) {
		struct scan rest = { line->at, line->at + MIN(scan_left(line), 4 * STAMP_MAX) };

		if (kinds[kind++](&rest)) {
			line->at = rest.at;
			kind = 0;
		}
	}
	return line->at > start;
}

const char *stamp_find_printk(struct scan text)
{
	const char *start = text.at;

	while (scan_find(&text, "[")) {
		struct scan before = { start, text.at - 1 }, level = before;

		scan_blanks(&text);
		if (!skip_digits(&text) || !scan_skip(&text, ".") ||
		    skip_digits(&text) != PRINTK_DECIMALS || !scan_skip(&text, "]"))
			continue;

		uint64_t number;

		if (scan_back(&level, ">") && scan_back_decimal(&level, &number) &&
		    scan_back(&level, "<"))
			return level.end;
		return before.end;
	}
	return NULL;
}
