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
	return scan_left(&ret->text) && scan_holds(text, ret->duration < 0 ? ") {" : ");");
}

static bool find_duration(struct scan text, const char *start_key, const char *end_key,
			  int64_t *ret)
{
	uint64_t start, end;

	if (!scan_find(&text, start_key) || !scan_hex(&text, &start) ||
	    !scan_find(&text, end_key) || !scan_hex(&text, &end) || end - start > TIME_MAX)
		return false;
	*ret = (int64_t)(end - start);
	return true;
}

/* Undrawn: "<-- NAME (DEPTH) (start: HEX  end: HEX)", or "func=NAME depth=N calltime=HEX ...". */
static bool parse_undrawn(struct scan text, struct graph_line *line)
{
	bool is_raw = scan_skip(&text, "func=");
	uint64_t depth;

	if (!is_raw && !scan_skip(&text, "--> ") && !scan_skip(&text, "<-- "))
		return false;
	line->text = scan_word(&text);
	if (!scan_find(&text, is_raw ? " depth=" : " (") || !scan_number(&text, &depth))
		return false;
	line->depth = (int32_t)depth;
	if (!find_duration(text, is_raw ? "calltime=" : "start: ", is_raw ? "rettime=" : "end: ",
			   &line->duration))
		line->duration = -1;
	return true;
}

bool parse_function_call(struct bodies *bodies, struct scan body, struct event *event)
{
	struct graph_line line;

	if (!parse_undrawn(body, &line) && (!graph_parse(body, &line) || line.shape > GRAPH_EXIT))
		return false;
	*EVENT_FIELDS_TO_SET(function_call, event) =
		(struct function_call){ scan_intern(bodies->names, line.text),
					.rettime = line.duration, .depth = line.depth };
	return true;
}
