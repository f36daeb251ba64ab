/*
 * A task's name may hold anything, so the columns are read backwards from the time, and the name is
 * what remains. The time is the first "DIGITS: " before which they make sense.
 */
#include "formats/input/text/line_prefix.h"

/* How far into a line its time can end, with an instance's name and a logger's stamp before it. */
#define HEAD_MAX 512
/* The latency layouts cut a task's name to this length. */
#define SHORT_COMM_MAX 8
#define FLAGS_MIN 3
#define FLAGS_MAX 10

/* The nanoseconds that one unit of the last of so many decimals stands for. */
static int32_t decimals_unit(size_t decimals)
{
	static const int32_t unit[] = { 0,     100000000, 10000000, 1000000, 100000,
					10000, 1000,	  100,	    10,	     1 };

	return unit[decimals];
}

/* What the tools print for a task whose name they do not know: "<...>", "<7952>" or ":7952". */
static bool is_nameless(struct scan comm, int32_t pid)
{
	uint64_t number;

	if (scan_is(&comm, "<...>"))
		return true;
	return (scan_skip(&comm, ":") || (scan_skip(&comm, "<") && scan_back(&comm, ">"))) &&
	       scan_number(&comm, &number) && !scan_left(&comm) && (int64_t)number == pid;
}

static bool is_word_character(char c)
{
	return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (uint8_t)c >= 0x80;
}

/*
 * The tools align a name to the right of a column of fixed width, so whatever else starts a line is
 * what lies left of that column. A name that is merely too long has no padding in the right place.
 */
static struct scan name_column(struct scan text, size_t comm_max)
{
	size_t width = comm_max == COMM_MAX ? COMM_MAX + 1 : comm_max;

	if (scan_left(&text) <= width)
		return text;

	struct scan column = { text.end - width, text.end };
	bool is_apart = !is_word_character(column.at[-1]);
	bool is_padded = scan_blanks(&column);

	if (comm_max == COMM_MAX ? is_padded && (is_apart || scan_left(&column) < COMM_MAX)
				 : is_padded || is_apart)
		return column;
	return text;
}

/* TEXT is all before the pid. What is too long for a name has something else in front. */
static void take_comm(struct name_cache *names, struct scan text, size_t comm_max,
		      struct line_prefix *head)
{
	head->is_wide = scan_left(&text) > comm_max + 1;
	scan_blanks(&text);

	struct scan rest = text;

	head->is_crowded = scan_left(&text) > comm_max;
	if (head->is_crowded && scan_starts(&text, "[") && scan_find(&rest, "] ")) {
		/* The stamp of a terminal's log or of the kernel's console. */
		scan_blanks(&rest);
		text = rest;
	}
	head->instance = NULL;
	if (scan_left(&text) > comm_max && scan_find(&rest, ": ")) {
		head->instance = scan_intern(names, (struct scan){ text.at, rest.at - 2 });
		scan_blanks(&rest);
	}
	rest = name_column(rest, comm_max);
	head->comm = is_nameless(rest, head->pid) ? NULL : scan_intern(names, rest);
}

static bool back_pid(struct scan *text, int32_t *ret)
{
	uint64_t pid;

	if (!scan_back_decimal(text, &pid) || pid > INT32_MAX)
		return false;
	*ret = (int32_t)pid;
	return true;
}

/* "NAME-PID" */
static bool back_ftrace_task(struct name_cache *names, struct scan text, size_t comm_max,
			     struct line_prefix *head)
{
	if (!back_pid(&text, &head->pid) || !scan_back(&text, "-"))
		return false;
	head->tgid = 0;
	take_comm(names, text, comm_max, head);
	return true;
}

/* "NAME TID" or "NAME PID/TID". A task that has exited is ":-1 -1". */
static bool back_perf_task(struct name_cache *names, struct scan text, struct line_prefix *head)
{
	struct scan ids = scan_back_word(&text);
	uint64_t number = 0;

	scan_back_blanks(&text);
	if (scan_is(&ids, "-1") || scan_back(&ids, "/-1")) {
		head->pid = PID_UNKNOWN;
		if (!scan_back(&text, ":-1"))
			return false;
	} else if (!back_pid(&ids, &head->pid) ||
		   (scan_left(&ids) && !(scan_number(&ids, &number) && scan_is(&ids, "/")))) {
		return false;
	}
	head->tgid = number <= INT32_MAX ? (int32_t)number : PID_UNKNOWN;
	take_comm(names, text, COMM_MAX, head);
	return true;
}

/* "(  959)" or "(-----)", if it is there. Returns it as `struct line_prefix` has it. */
static int32_t back_tgid(struct scan *text)
{
	struct scan rest = *text;
	int32_t tgid;

	if (!scan_back(&rest, ")"))
		return 0;
	if (!back_pid(&rest, &tgid))
		tgid = PID_UNKNOWN;
	while (rest.at < rest.end && (is_digit(rest.end[-1]) || rest.end[-1] == '-'))
		rest.end--;
	scan_back_blanks(&rest);
	if (!scan_back(&rest, "(") || !scan_back_blanks(&rest))
		return 0;
	*text = rest;
	return tgid;
}

static bool take_cpu(struct scan *word, struct line_prefix *head)
{
	uint64_t cpu;

	if (!scan_decimal(word, &cpu) || cpu > UINT32_MAX)
		return false;
	head->cpu = cpu;
	return true;
}

/* From flags such as "d.h2.". Their columns differ between kernels, but their letters do not. */
static enum event_context context_of_letters(struct scan flags)
{
	if (scan_left(&flags) < FLAGS_MIN)
		return CONTEXT_UNKNOWN;
	for (; flags.at < flags.end; flags.at++) {
		if (*flags.at == 's')
			return CONTEXT_SOFTIRQ;
		if (*flags.at && strchr("hHzZ", *flags.at))
			return CONTEXT_HARDIRQ;
	}
	return CONTEXT_TASK;
}

/* "TASK [001]", with flags after it or stuck to it. */
static bool back_wide(struct name_cache *names, struct scan text, struct line_prefix *head)
{
	struct scan word = scan_back_word(&text), flags = word;

	if (!scan_starts(&word, "[") && scan_left(&word) <= FLAGS_MAX) {
		scan_back_blanks(&text);
		word = scan_back_word(&text);
	}
	if (!scan_skip(&word, "[") || !take_cpu(&word, head) || !scan_skip(&word, "]"))
		return false;
	head->context = context_of_letters(scan_starts(&flags, "[") ? word : flags);
	scan_back_blanks(&text);
	if (back_perf_task(names, text, head)) {
		/* What perf prints in that place are flags of its own. */
		head->context = CONTEXT_UNKNOWN;
		head->layout = LAYOUT_PERF;
		return true;
	}

	int32_t tgid = back_tgid(&text);

	if (!back_ftrace_task(names, text, COMM_MAX, head))
		return false;
	head->tgid = tgid;
	return true;
}

/* "TASK   1d..2." */
static bool back_narrow(struct name_cache *names, struct scan text, struct line_prefix *head)
{
	struct scan word = scan_back_word(&text);

	scan_back_blanks(&text);
	if (!take_cpu(&word, head) || scan_left(&word) < FLAGS_MIN || scan_left(&word) > FLAGS_MAX)
		return false;
	head->context = context_of_letters(word);
	return back_ftrace_task(names, text, SHORT_COMM_MAX, head);
}

/* TEXT is all before the decimal point. */
static bool back_seconds(struct name_cache *names, struct scan text, struct line_prefix *head)
{
	uint64_t seconds;

	if (!scan_back_decimal(&text, &seconds) || seconds >= TIME_MAX / NS_PER_S ||
	    !scan_back_blanks(&text))
		return false;
	head->time = (int64_t)seconds * NS_PER_S;
	head->layout = LAYOUT_FTRACE;
	if (back_wide(names, text, head) || back_narrow(names, text, head))
		return true;
	head->layout = LAYOUT_PERF_NO_CPU;
	head->cpu = CPU_UNKNOWN;
	head->context = CONTEXT_UNKNOWN;
	return back_perf_task(names, text, head);
}

/* "TASK 1d..2.  1234us+", where the last character tells of the delay to the next line. */
static bool back_latency(struct name_cache *names, struct scan text, struct line_prefix *head)
{
	uint64_t microseconds;

	text.end--;
	if (!scan_back(&text, "us") || !scan_back_decimal(&text, &microseconds) ||
	    microseconds > TIME_MAX / NS_PER_US || !scan_back_blanks(&text))
		return false;
	head->time = (int64_t)microseconds * NS_PER_US;
	head->layout = LAYOUT_LATENCY;
	return back_narrow(names, text, head);
}

/* "NAME PID CPU FLAGS PREEMPT INDEX [MICROSECONDS] 1.234ms (+0.005ms)", the time in hex. */
static bool back_verbose(struct name_cache *names, struct scan text, struct line_prefix *head)
{
	struct scan words[7];
	uint64_t microseconds, flags;

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		words[i] = scan_back_word(&text);
		scan_back_blanks(&text);
	}
	if (!scan_back(&words[0], "ms)") || !scan_skip(&words[2], "[") ||
	    !scan_hex(&words[2], &microseconds) || microseconds > TIME_MAX / NS_PER_US)
		return false;
	head->time = (int64_t)microseconds * NS_PER_US;
	head->layout = LAYOUT_FTRACE;
	head->context = scan_decimal(&words[5], &flags) ? context_of_flags(flags) : CONTEXT_UNKNOWN;
	return take_cpu(&words[6], head) && back_perf_task(names, text, head);
}

/*
 * No tool prints fewer than six decimals. Such a time is believed only after columns that can be
 * neither part of a name that has something before it, nor the start of any log's line.
 */
static bool is_plain(struct scan columns, const struct line_prefix *head)
{
	return !scan_holds(columns, ": ") && !scan_starts(&columns, "[") &&
	       head->layout != LAYOUT_PERF_NO_CPU;
}

/* Takes "SECONDS.FRACTION: " where `heads` says that it is. With LEARN, after any columns. */
SCAN_INLINE bool take_seconds(struct prefix_parser *prefixes, struct scan *line, bool learn,
			      struct line_prefix *ret)
{
	size_t colon = prefixes->point + 1 + prefixes->decimals;

	if (scan_left(line) < colon + 2 || line->at[prefixes->point] != '.' ||
	    line->at[colon] != ':' || !is_blank(line->at[colon + 1]))
		return false;

	struct scan columns = { line->at, line->at + prefixes->point };
	struct known_prefix *known =
		&prefixes->known[prefix_cache_slot(columns, COUNT_OF(prefixes->known))];
	uint32_t fraction = 0;

	for (const char *at = columns.end + 1; at < line->at + colon; at++) {
		if (!is_digit(*at))
			return false;
		fraction = fraction * 10 + (*at - '0');
	}
	if (!prefix_cache_holds(&known->key, columns)) {
		if (!learn || !back_seconds(prefixes->names, columns, ret))
			return false;
		if (prefixes->decimals < 6 && !is_plain(columns, ret))
			return false;
		prefix_cache_keep(&known->key, columns);
		known->head = *ret;
	}
	*ret = known->head;
	ret->time += fraction * decimals_unit(prefixes->decimals);
	line->at += colon + 2;
	return true;
}

static bool take_time_before(struct prefix_parser *prefixes, struct scan *line, const char *colon,
			     struct line_prefix *ret)
{
	struct scan text = { line->at, colon }, whole = text;
	uint64_t fraction;

	if (scan_back_decimal(&whole, &fraction) && colon - whole.end <= 9 &&
	    scan_back(&whole, ".")) {
		prefixes->point = scan_left(&whole);
		prefixes->decimals = colon - whole.end - 1;
		return take_seconds(prefixes, line, true, ret);
	}
	if (!back_latency(prefixes->names, text, ret) && !back_verbose(prefixes->names, text, ret))
		return false;
	line->at = colon + 2;
	return true;
}

/* "SECONDS |" or "MICROSECONDS us |" */
static bool take_graph_time(struct scan *text, int64_t *ret)
{
	struct scan relative;

	scan_blanks(text);
	relative = *text;
	if (scan_scaled(text, NS_PER_S, ret) && scan_skip(text, " |"))
		return true;
	if (!scan_scaled(&relative, NS_PER_US, ret) || !scan_skip(&relative, " us |"))
		return false;
	*text = relative;
	return true;
}

/* "TIME |  CPU)  NAME-PID  |", and the flags if they are there. */
static bool take_graph(struct name_cache *names, struct scan *line, struct line_prefix *head)
{
	struct scan text = *line, rest;
	int64_t relative;

	if (!take_graph_time(&text, &head->time))
		return false;
	rest = text;
	if (take_graph_time(&rest, &relative))
		text = rest;
	scan_blanks(&text);
	if (!take_cpu(&text, head) || !scan_skip(&text, ")"))
		return false;
	rest = text;
	for (struct scan task = { text.at, text.at };
	     !back_ftrace_task(names, task, SHORT_COMM_MAX, head);) {
		if (!scan_find(&rest, " |") || rest.at - text.at > HEAD_MAX)
			return false;
		task.end = rest.at - 2;
		scan_back_blanks(&task);
	}
	text = rest;
	scan_blanks(&rest);

	struct scan flags = scan_word(&rest);

	head->context = CONTEXT_UNKNOWN;
	if (scan_left(&flags) >= FLAGS_MIN && scan_left(&flags) <= FLAGS_MAX &&
	    scan_skip(&rest, " |")) {
		head->context = context_of_letters(flags);
		text = rest;
	}
	head->layout = LAYOUT_GRAPH;
	head->is_crowded = head->is_wide = false;
	*line = text;
	return true;
}

/* The same after anything else. The time is the word before the first bar that follows a digit. */
static bool take_crowded_graph(struct name_cache *names, struct scan *line,
			       struct line_prefix *head)
{
	struct scan rest = { line->at, line->at + MIN(scan_left(line), HEAD_MAX) };

	while (scan_find(&rest, " |  ")) {
		struct scan before = { line->at, rest.at - strlen(" |  ") };
		struct scan time = scan_back_word(&before), text = { time.at, line->end };

		if (!scan_holds(time, ".") || !take_graph(names, &text, head))
			continue;
		head->is_crowded = true;
		*line = text;
		return true;
	}
	return false;
}

static __attribute__((noinline)) bool search(struct prefix_parser *prefixes, struct scan *line,
					     struct line_prefix *ret)
{
	struct scan rest = { line->at, line->at + MIN(scan_left(line), HEAD_MAX) };

	if (scan_starts(line, "# "))
		return false;
	if (take_graph(prefixes->names, line, ret))
		return true;
	scan_blanks(&rest);
	/* Columns that are this short could be a task's name. */
	rest.at += MIN(scan_left(&rest), COMM_MAX);
	for (const char *colon; (colon = memchr(rest.at, ':', scan_left(&rest)));) {
		rest.at = colon + 1;
		if (rest.at < rest.end && is_blank(*rest.at) &&
		    take_time_before(prefixes, line, colon, ret))
			return true;
	}
	return take_crowded_graph(prefixes->names, line, ret);
}

bool line_prefix_parse(struct prefix_parser *prefixes, struct scan *line, struct line_prefix *ret)
{
	return take_seconds(prefixes, line, false, ret) || search(prefixes, line, ret);
}

bool line_prefix_has_ticks(struct name_cache *names, struct scan line)
{
	struct scan rest = { line.at, line.at + MIN(scan_left(&line), HEAD_MAX) };
	struct line_prefix head;
	uint64_t ticks;

	while (scan_find(&rest, ": ")) {
		struct scan text = { line.at, rest.at - strlen(": ") };

		if (scan_back_decimal(&text, &ticks) && scan_back_blanks(&text) &&
		    (back_wide(names, text, &head) || back_narrow(names, text, &head)))
			return true;
	}
	return false;
}
