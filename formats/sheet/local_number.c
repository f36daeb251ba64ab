#include "formats/sheet/local_number.h"

#include "formats/sheet/saved_text.h"

char local_number_mark(const char *number)
{
	const char *point = strrchr(number, '.'), *comma = strrchr(number, ',');

	if (point && comma)
		return point > comma ? '.' : ',';

	const char *last = point ? point : comma;

	if (!last)
		return 0;
	if (strchr(number, *last) != last)
		return point ? ',' : '.';

	bool could_group = last > number && last <= number + 3 && *number != '0' &&
			   strspn(last + 1, "0123456789") == 3 && !last[4];

	return could_group ? 0 : *last;
}

struct error *local_number_normalize(const char *number, char mark, struct text *text)
{
	char own_mark = local_number_mark(number);
	bool in_fraction = false;

	mark = own_mark ? own_mark : mark;
	if (!mark && strpbrk(number, ".,"))
		return error_new(
			"'%s' could hold a decimal mark or a thousands separator: write it "
			"with none, or with a fourth decimal",
			number);
	text_add(text, "", 0);
	for (const char *at = number; *at; at++) {
		size_t gap = *at != mark && strchr(".,'", *at) ? 1
			     : text_after(at, "\u2019")	       ? 3
							       : saved_text_space(at);

		/* A separator that is out of place stays, and so the number is refused later. */
		if (gap && at > number && !in_fraction && strspn(at + gap, "0123456789") == 3) {
			at += gap - 1;
			continue;
		}
		if (*at == '.' && mark != '.')
			return error_new("'%s' is not a number", number);
		in_fraction |= *at == mark;
		text_add(text, *at == mark ? "." : at, 1);
	}
	return NULL;
}
