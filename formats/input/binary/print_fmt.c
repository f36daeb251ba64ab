/*
 * libtraceevent can evaluate a `print fmt`, but it trusts its input. Version 1.7.1 crashes on a
 * division by zero, and uses freed memory on the sizeof() in the formats of real kernels. So the
 * one argument that matters is evaluated here.
 */
#include "formats/input/binary/print_fmt.h"

#include <inttypes.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define FIELD_PREFIX "REC->"
#define DEPTH_MAX 200

/* AT is at a quote. Returns what follows the one that closes it. */
static const char *skip_string(const char *at)
{
	for (at++; *at && *at != '"'; at++)
		at += *at == '\\' && at[1];
	return at + (*at != '\0');
}

/* The comma or closing bracket that ends the argument at AT, or the end of the text. */
static const char *argument_end(const char *at)
{
	for (size_t depth = 0; *at && (depth || !strchr(",)}", *at));) {
		depth += *at == '(' || *at == '{';
		depth -= *at == ')' || *at == '}';
		at = *at == '"' ? skip_string(at) : at + 1;
	}
	return at;
}

static bool holds(const char *at, const char *end, const char *part)
{
	return memmem(at, end - at, part, strlen(part));
}

/* Whether the argument from AT to END makes text of FIELD and of no other. */
static bool names_field(const char *at, const char *end, const char *field)
{
	bool is_met = false;

	if (!holds(at, end, "\""))
		return false;
	while ((at = memmem(at, end - at, FIELD_PREFIX, strlen(FIELD_PREFIX)))) {
		at += strlen(FIELD_PREFIX);
		if (!text_after(at, field) || strspn(at, WORD) != strlen(field))
			return false;
		is_met = true;
	}
	return is_met;
}

struct naming print_fmt_find_naming(const char *format, const char *field)
{
	SCOPED(free) char *with_suffix = xasprintf("%s=%%s%%s", field);
	const char *start = strstr(format, "\nprint fmt:"), *choice = NULL;
	size_t choices = 0;

	if (!start)
		return (struct naming){ NULL };

	const char *first = argument_end(start);

	for (const char *at = first, *end; *at == ','; at = end) {
		end = argument_end(++at);
		if (!names_field(at, end, field))
			continue;
		if (holds(at, end, "__print_"))
			return (struct naming){
				at, holds(start, first, with_suffix) && *end == ',' &&
					    names_field(end + 1, argument_end(end + 1), field)
			};
		choice = at;
		choices++;
	}
	/* Several choices between strings each spell one bit, and none names the value. */
	return (struct naming){ choices == 1 ? choice : NULL };
}

struct evaluation {
	const char *at;
	uint64_t value, mask; /* of the field */
	bool is_signed;
	unsigned int depth;
	struct text strings; /* all that were met or made */
};

/* Zeroed, it is unknown, as is an enumerator that the kernel has left as a name. */
struct operand {
	enum {
		UNKNOWN,
		NUMBER,
		STRING
	} kind;
	uint64_t number;
	size_t start, length; /* in the evaluation's strings */
};

static struct operand number(uint64_t value)
{
	return (struct operand){ NUMBER, value };
}

static bool take(struct evaluation *state, const char *token)
{
	state->at += strspn(state->at, " \t\r\n");
	if (!text_after(state->at, token))
		return false;
	state->at += strlen(token);
	return true;
}

/* Moves past the bracket that closes the list that is being read. */
static void close_list(struct evaluation *state)
{
	while (*(state->at = argument_end(state->at)) == ',')
		state->at++;
	state->at += *state->at != '\0';
}

static struct operand keep_string(struct evaluation *state, const char *text, size_t length)
{
	struct operand string = { STRING, .start = state->strings.count, .length = length };

	text_add(&state->strings, text, length);
	return string;
}

static void add_string(struct text *text, const struct evaluation *state, struct operand string)
{
	if (string.kind == STRING)
		text_add(text, state->strings.at + string.start, string.length);
}

static struct operand expression(struct evaluation *state);

/* NOLINTBEGIN(misc-no-recursion): expressions nest, and DEPTH_MAX bounds that. */

/* Reads ", { NUMBER, NAME }". */
static bool take_entry(struct evaluation *state, struct operand *value, struct operand *name)
{
	if (!take(state, ",") || !take(state, "{"))
		return false;
	*value = expression(state);
	state->at = argument_end(state->at);
	*name = take(state, ",") ? expression(state) : (struct operand){ UNKNOWN };
	close_list(state);
	if (name->kind != STRING)
		value->kind = UNKNOWN;
	return true;
}

static struct operand print_symbolic(struct evaluation *state)
{
	struct operand subject = expression(state), found = { UNKNOWN }, value, name;

	while (take_entry(state, &value, &name)) {
		if (!found.kind && subject.kind == NUMBER && value.kind == NUMBER &&
		    !((subject.number ^ value.number) & state->mask))
			found = name;
	}
	close_list(state);
	return found;
}

/* As in the kernel, a name takes its bits away, and the bits that are left over come in hex. */
static struct operand print_flags(struct evaluation *state)
{
	SCOPED(free) struct text names = { 0 };
	struct operand subject = expression(state), value, name;
	struct operand delimiter = take(state, ",") ? expression(state) : subject;
	uint64_t left = subject.number & state->mask;

	while (take_entry(state, &value, &name)) {
		uint64_t bits = value.number & state->mask;

		if (value.kind != NUMBER || !bits || (left & bits) != bits)
			continue;
		if (names.count)
			add_string(&names, state, delimiter);
		add_string(&names, state, name);
		left &= ~bits;
	}
	close_list(state);
	if (subject.kind != NUMBER || !names.count)
		return (struct operand){ UNKNOWN };
	if (left) {
		add_string(&names, state, delimiter);
		text_printf(&names, "0x%" PRIx64, left);
	}
	return keep_string(state, names.at, names.count);
}

/* AT follows an opening parenthesis. A cast has only words in it, and an operand after it. */
static bool take_cast(struct evaluation *state)
{
	const char *at = state->at + strspn(state->at, " ");

	if (is_digit(*at))
		return false;
	at += strspn(at, WORD " *");
	if (*at++ != ')')
		return false;
	at += strspn(at, " ");
	if (!*at || !strchr(WORD "(~!-", *at))
		return false;
	state->at = at;
	return true;
}

static struct operand named_operand(struct evaluation *state)
{
	const char *word = state->at;

	state->at += strspn(word, WORD);
	if (is_digit(*word))
		return number(strtoull(word, NULL, 0));
	if (state->at == word || !take(state, "("))
		return (struct operand){ UNKNOWN };
	if (text_after(word, "__print_symbolic"))
		return print_symbolic(state);
	if (text_after(word, "__print_flags"))
		return print_flags(state);
	close_list(state);
	return (struct operand){ UNKNOWN };
}

static struct operand unary(struct evaluation *state);

static struct operand unary_within_depth(struct evaluation *state)
{
	struct operand operand;

	if (take(state, "(")) {
		if (take_cast(state))
			return unary(state);
		operand = expression(state);
		if (!take(state, ")")) {
			close_list(state);
			operand.kind = UNKNOWN;
		}
		return operand;
	}
	if (take(state, FIELD_PREFIX)) {
		state->at += strspn(state->at, WORD);
		return number(state->value);
	}

	const char *start = state->at;

	if (*start == '"') {
		state->at = skip_string(start);
		return keep_string(state, start + 1, MAX(state->at - start, 2) - 2);
	}
	if (!*start || !strchr("-~!", *start))
		return named_operand(state);
	state->at++;
	operand = unary(state);
	operand.number = *start == '-'	 ? -operand.number
			 : *start == '~' ? ~operand.number
					 : !operand.number;
	return operand;
}

static struct operand unary(struct evaluation *state)
{
	struct operand operand = { UNKNOWN };

	if (++state->depth < DEPTH_MAX)
		operand = unary_within_depth(state);
	else
		state->at = "";
	state->depth--;
	return operand;
}

/* The signs of two letters come first, so that "<<" is not taken for "<". */
static const struct binary_operator {
	const char *sign;
	unsigned int precedence;
} operators[] = {
	{ "||", 1 }, { "&&", 2 }, { "==", 6 }, { "!=", 6 }, { "<=", 7 }, { ">=", 7 },
	{ "<<", 8 }, { ">>", 8 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "<", 7 },
	{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 },
};

static uint64_t apply(const struct evaluation *state, const char *sign, uint64_t a, uint64_t b)
{
	int order = state->is_signed ? ORDER((int64_t)a, (int64_t)b) : ORDER(a, b);
	bool is_doubled = sign[1] == sign[0], or_equal = sign[1] == '=';

	switch (*sign) {
	case '|':
		return is_doubled ? a || b : a | b;
	case '&':
		return is_doubled ? a && b : a & b;
	case '<':
		return is_doubled ? a << (b & 63) : order < or_equal;
	case '>':
		return is_doubled ? a >> (b & 63) : -order < or_equal;
	case '=':
	case '!':
		return !order == is_doubled;
	case '^':
		return a ^ b;
	case '*':
		return a * b;
	default:
		return *sign == '+' ? a + b : a - b;
	}
}

static struct operand binary(struct evaluation *state, unsigned int least_precedence)
{
	struct operand left = unary(state);

	for (;;) {
		const struct binary_operator *next = operators;

		take(state, "");
		while (next < operators + COUNT_OF(operators) && !text_after(state->at, next->sign))
			next++;
		if (next == operators + COUNT_OF(operators) || next->precedence < least_precedence)
			return left;
		take(state, next->sign);

		struct operand right = binary(state, next->precedence + 1);

		left = left.kind == NUMBER && right.kind == NUMBER
			       ? number(apply(state, next->sign, left.number, right.number))
			       : (struct operand){ UNKNOWN };
	}
}

static struct operand expression(struct evaluation *state)
{
	struct operand condition = binary(state, 0), unknown = { UNKNOWN };

	if (!take(state, "?"))
		return condition;
	state->depth++;

	struct operand if_true = expression(state);
	struct operand if_false = take(state, ":") ? expression(state) : unknown;

	state->depth--;
	return condition.kind != NUMBER ? unknown : condition.number ? if_true : if_false;
}

/* NOLINTEND(misc-no-recursion) */

void print_fmt_name(struct text *name, struct naming naming, uint64_t value, unsigned int size,
		    bool is_signed)
{
	struct evaluation state = { naming.expression, value,
				    size && size < 8 ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX,
				    is_signed };

	add_string(name, &state, expression(&state));
	if (naming.has_suffix && name->count && take(&state, ","))
		add_string(name, &state, expression(&state));
	free(state.strings.at);
}
