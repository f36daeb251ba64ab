/*
 * libtraceevent's table of symbols does not say which are data. Version 1.7.1 also gives up at the
 * first bad line of kallsyms, and names an address after the symbol below it, however far that is.
 * It keeps the formats of trace_printk too, but has no function to look one up.
 */
#include "formats/input/binary/symbols.h"

#include "util/number.h"
#include "util/text.h"

/* kallsyms has no sizes. Further than this from the next symbol lies the heap, not a variable. */
#define SYMBOL_MAX_SIZE (1 << 20)
#define BLANKS " \t\r"

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	/* A search ends on the last of equals, and the kernel prints the first of its list. */
	return ORDER(a->address, b->address) ?: ORDER(b->text, a->text);
}

/* What follows the address at the start of LINE, or NULL. */
static char *after_address(char *line, uint64_t *address)
{
	const char *at = text_after(line, "0x") ?: line;

	/* Addresses that the kernel hides from the reader are all zero. */
	if (!number_scan(&at, at + strlen(at), 16, address) || !*address)
		return NULL;
	return line + (at - line);
}

/* Cuts the next word out of *REST. It is empty if none is left. */
static const char *next_word(char **rest)
{
	char *word = *rest + strspn(*rest, BLANKS), *end = word + strcspn(word, BLANKS);

	*rest = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

/* "ffffffc008010000 T _stext", perhaps with "\t[module]". */
void symbols_parse_kallsyms(struct symbols *symbols, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		uint64_t address;
		char *rest = after_address(line + strspn(line, BLANKS), &address);

		if (!rest || !strspn(rest, BLANKS))
			continue;

		const char *type = next_word(&rest), *name = next_word(&rest);

		/* Names with a $ mark code and data for the ARM disassembler. */
		if (strlen(type) != 1 || strchr("Aa", *type) || !*name || *name == '$')
			continue;
		*VECTOR_PUSH(symbols) = (struct symbol){ address, name, strchr("BbDd", *type),
							 *next_word(&rest) == '[' };
		if (text_equal(name, "_text"))
			symbols->text_start = address;
	}
	VECTOR_SORT(symbols, by_address);
}

/* The kernel writes a newline, a tab and a quote with a backslash, and a backslash as it is. */
static void unescape(char *text)
{
	char *to = text;

	for (; *text; text++) {
		if (text[0] == '\\' && text[1] && strchr("nt\"", text[1])) {
			text++;
			*to++ = *text == 'n' ? '\n' : *text == 't' ? '\t' : '"';
		} else {
			*to++ = *text;
		}
	}
	*to = '\0';
}

/* 0xffffffc008e1c2a8 : "B|%d|%s\n" */
void symbols_parse_printk(struct symbols *symbols, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		uint64_t address;
		char *rest = after_address(line, &address);
		char *open = rest ? strchr(rest, '"') : NULL;
		char *close = open ? strrchr(open + 1, '"') : NULL;

		if (!close)
			continue;
		*close = '\0';
		unescape(open + 1);
		*VECTOR_PUSH(symbols) = (struct symbol){ address, open + 1 };
	}
	VECTOR_SORT(symbols, by_address);
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	size_t below = COUNT_BEFORE(symbols->at, symbols->count, item->address <= address);

	if (!below)
		return NULL;

	const struct symbol *symbol = &symbols->at[below - 1];
	bool bounded =
		below < symbols->count && symbol[1].address - symbol->address <= SYMBOL_MAX_SIZE;

	return symbol->address == address || bounded ? symbol : NULL;
}

const struct symbol *symbols_find_last(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *first = symbols_find(symbols, address);

	if (!first)
		return NULL;
	return &symbols->at[COUNT_BEFORE(symbols->at, symbols->count,
					 item->address < first->address)];
}
