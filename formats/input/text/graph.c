#include "formats/input/text/graph.h"

#include "formats/events/function_graph.h"
#include "formats/input/text/body.h"

#define INDENT 2

/* A function's name ends before its arguments or its module. */
static struct scan take_function(struct scan *text)
{
	const char *start = text->at;

	while (!scan_at_word_end(text) && *text->at != '(')
		text->at++;
	return (struct scan){ start, text->at };
}

/* "+ 44.208 us   |", where the first character grades the duration; or "|" alone. */
static bool take_duration(struct scan *text, int64_t *ret)
{
	*ret = -1;
	if (scan_skip(text, "|"))
		return true;
	if (scan_left(text) > 1 && !is_digit(*text->at) && is_blank(text->at[1]))
		text->at++;
	scan_blanks(text);
	if (!scan_scaled(text, NS_PER_US, ret) || !scan_skip(text, " us"))
		return false;
	scan_blanks(text);
	return scan_skip(text, "|");
}

bool graph_parse(struct scan text, struct graph_line *ret)
{
	scan_blanks(&text);
	ret->shape = GRAPH_ARROW;
	if (scan_starts(&text, "==========>") || scan_starts(&text, "<=========="))
		return true;
	if (!take_duration(&text, &ret->duration) || !scan_skip(&text, "  "))
		return false;

	const char *margin = text.at;

	scan_blanks(&text);
	ret->depth = (text.at - margin) / INDENT;
	if (scan_skip(&text, "/* ")) {
		ret->shape = GRAPH_COMMENT;
		scan_back(&text, "*/");
		scan_back_blanks(&text);
		ret->text = text;
		return true;
	}
	if (scan_skip(&text, "}")) {
		ret->shape = GRAPH_EXIT;
		ret->text = scan_skip(&text, " /* ") ? take_function(&text)
						     : (struct scan){ text.at, text.at };
		return ret->duration >= 0;
	}
	ret->text = take_function(&text);
	ret->shape = ret->duration < 0 ? GRAPH_ENTRY : GRAPH_LEAF;
	if (ret->shape == GRAPH_LEAF)
		return scan_left(&ret->text) && scan_holds(text, ");");
	/* trace-cmd puts the caller, in a comment, between the arguments and the brace. */
	return scan_left(&ret->text) && (scan_holds(text, ") {") || scan_holds(text, "*/ {"));
}

static bool find_hex(struct scan text, const char *key, uint64_t *ret)
{
	return scan_find(&text, key) && scan_hex(&text, ret);
}

static bool find_number(struct scan text, const char *key, uint64_t *ret)
{
	return scan_find(&text, key) && scan_number(&text, ret);
}

static int64_t duration_between(uint64_t start, uint64_t end)
{
	return end - start <= TIME_MAX ? (int64_t)(end - start) : -1;
}

/* By the event's own format: "--> NAME (DEPTH)", or "<-- NAME (DEPTH) (start: HEX  end: HEX)". */
static bool parse_arrows(struct scan text, struct graph_line *line)
{
	uint64_t depth, start, end;

	if (!scan_skip(&text, "--> ") && !scan_skip(&text, "<-- "))
		return false;
	line->text = scan_word(&text);
	if (!find_number(text, " (", &depth))
		return false;
	line->depth = (int32_t)depth;
	line->duration = find_hex(text, "start: ", &start) && find_hex(text, "end: ", &end)
				 ? duration_between(start, end)
				 : -1;
	return true;
}

/* "func=NAME depth=N calltime=HEX rettime=HEX", in an order that differs between kernels. */
static bool parse_raw(struct scan text, struct graph_line *line)
{
	struct scan rest = text;
	uint64_t depth, start, end;

	if (!scan_holds(scan_word(&rest), "=") || !find_number(text, "depth=", &depth))
		return false;
	rest = text;
	if (!scan_find(&rest, "func="))
		return false;
	line->text = scan_word(&rest);
	line->text.end = memchr(line->text.at, '+', scan_left(&line->text)) ?: line->text.end;
	line->depth = (int32_t)depth;
	line->duration = find_hex(text, "calltime=", &start) && find_hex(text, "rettime=", &end)
				 ? duration_between(start, end)
				 : -1;
	return true;
}

bool parse_function_call(struct bodies *bodies, struct scan body, struct event *event)
{
	struct graph_line line;

	if (!parse_arrows(body, &line) && !parse_raw(body, &line) &&
	    (!graph_parse(body, &line) || line.shape > GRAPH_EXIT))
		return false;
	*EVENT_FIELDS_TO_SET(function_call, event) =
		(struct function_call){ scan_intern(bodies->names, line.text),
					.rettime = line.duration, .depth = line.depth };
	return true;
}
