/*
 * libtraceevent formats these arguments only while it prints a whole event, for which it has to
 * parse the `print fmt` (see print_fmt.c). Version 1.7.1 also reads past the end of the record if a
 * string lacks its NUL.
 */
#include "formats/input/binary/printk.h"

#include <inttypes.h>
#include <stdio.h>

/* The kernel's own output ends at a page. */
#define TEXT_MAX 4096

struct conversion {
	bool left, zeros, alternate, plus;
	int width, precision; /* the precision is negative if there is none */
	unsigned int size;
};

struct arguments {
	struct cursor cursor;
	size_t size;
	unsigned int long_size;
};

/* vbin_printf() aligns each number to its size, but to no more than 4. */
static uint64_t take_number(struct arguments *arguments, unsigned int size)
{
	size_t used = arguments->size - arguments->cursor.left;

	cursor_take(&arguments->cursor, -used % MIN(size, 4));
	return cursor_number(&arguments->cursor, size);
}

static int parse_count(const char **format, struct arguments *arguments)
{
	int count = 0;

	if (**format == '*') {
		++*format;
		count = (int32_t)take_number(arguments, 4);
		return MAX(MIN(count, TEXT_MAX), -TEXT_MAX);
	}
	for (; is_digit(**format); ++*format)
		count = MIN(count * 10 + **format - '0', TEXT_MAX);
	return count;
}

static struct conversion parse_conversion(const char **format, struct arguments *arguments)
{
	struct conversion conversion = { .precision = -1, .size = 4 };

	for (; **format && strchr("-0#+ ", **format); ++*format) {
		conversion.left |= **format == '-';
		conversion.zeros |= **format == '0';
		conversion.alternate |= **format == '#';
		conversion.plus |= **format == '+';
	}
	conversion.width = parse_count(format, arguments);
	conversion.left |= conversion.width < 0;
	conversion.width = abs(conversion.width);
	if (**format == '.') {
		++*format;
		conversion.precision = parse_count(format, arguments);
	}
	for (char last = 0; **format && strchr("hlLzZt", **format); last = *(*format)++) {
		if (**format == 'h')
			conversion.size = last == 'h' ? 1 : 2;
		else
			conversion.size = **format == 'L' || last == 'l' ? 8 : arguments->long_size;
	}
	return conversion;
}

static void add_padded(struct text *text, const struct conversion *conversion, const char *string)
{
	text_printf(text, "%*.*s", conversion->left ? -conversion->width : conversion->width,
		    conversion->precision, string);
}

static void add_number(struct text *text, struct conversion conversion, char type, uint64_t number)
{
	uint64_t sign_bit = 1ULL << (conversion.size * 8 - 1);
	const char *prefix = conversion.alternate && (type | 0x20) == 'x' ? "0x" : "";

	if ((type == 'd' || type == 'i') && (number & sign_bit)) {
		prefix = "-";
		number = (sign_bit << 1) - number;
	} else if (conversion.plus) {
		prefix = "+";
	}

	int zeros =
		conversion.zeros && !conversion.left ? conversion.width - (int)strlen(prefix) : 0;
	SCOPED(free)
	char *digits = xasprintf(type == 'x'   ? "%s%.*" PRIx64
				 : type == 'X' ? "%s%.*" PRIX64
				 : type == 'o' ? "%s%.*" PRIo64
					       : "%s%.*" PRIu64,
				 prefix, MAX(MAX(zeros, conversion.precision), 1), number);

	conversion.precision = -1;
	add_padded(text, &conversion, digits);
}

static void add_pointer(struct text *text, const char **format, struct arguments *arguments)
{
	size_t extension =
		strspn(*format, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");

	/* Since 4.16, what has to be dereferenced is stored as its text. */
	if (extension && !strchr("SsFfxKe", **format))
		text_printf(text, "%s", cursor_string(&arguments->cursor));
	else
		text_printf(text, "0x%" PRIx64, take_number(arguments, arguments->long_size));
	*format += extension;
}

void printk_format(struct text *text, const char *format, struct cursor cursor,
		   unsigned int long_size)
{
	struct arguments arguments = { cursor, cursor.left, long_size };

	text_add(text, "", 0);
	while (*format && text->count < TEXT_MAX && !arguments.cursor.overrun) {
		if (*format != '%') {
			text_add(text, format++, 1);
			continue;
		}
		format++;

		struct conversion conversion = parse_conversion(&format, &arguments);
		char type = *format++;

		if (type == '%')
			text_add(text, "%", 1);
		else if (type == 's')
			add_padded(text, &conversion, cursor_string(&arguments.cursor));
		else if (type == 'c')
			add_padded(text, &conversion,
				   (char[]){ (char)take_number(&arguments, 1), 0 });
		else if (type == 'p')
			add_pointer(text, &format, &arguments);
		else if (type && strchr("diuxXo", type))
			add_number(text, conversion, type,
				   take_number(&arguments, conversion.size));
		else
			break;
	}
}
