#include "tools/record/symbols.h"

#include <stdio.h>

/* LINE is "ADDRESS TYPE NAME", perhaps followed by "[MODULE]", and TYPE points into it. */
static bool is_wanted(const char *line, const char *type, unsigned int kinds)
{
	/* A module's symbols are not sorted, so we cannot tell which one ends a wanted symbol. */
	if (strchr(line, '['))
		return kinds;
	/* Most data symbols that start with __ are made by macros, and name no lock. */
	if (strchr("bBdD", *type))
		return kinds & SYMBOLS_OF_VARIABLES && !text_after(type + 1, " __");
	if (strchr("tTwW", *type) && kinds & SYMBOLS_OF_FUNCTIONS)
		return true;
	/* trace-cmd prints this name before each marker. */
	return text_after(type + 1, " tracing_mark_write\n");
}

bool symbols_copy(struct text *to, unsigned int kinds)
{
	FILE *table = fopen("/proc/kallsyms", "re");
	SCOPED(free) char *line = NULL;
	bool kept_last = false, has_addresses = false;
	size_t room = 0;

	if (!table)
		return false;
	while (getline(&line, &room, table) > 0) {
		size_t digits = strcspn(line, " ");
		bool keep;

		/* Addresses are all zeros where kernel.kptr_restrict hides them. */
		if (!line[digits] || !line[digits + 1] || strspn(line, "0") == digits)
			continue;
		has_addresses = true;
		keep = is_wanted(line, line + digits + 1, kinds);
		/* A symbol reaches up to the next one, so a placeholder marks where it ends. */
		if (keep)
			text_add(to, line, strlen(line));
		else if (kept_last)
			text_printf(to, "%.*s t _omitted\n", (int)digits, line);
		if (kept_last && !kinds)
			break;
		kept_last = keep;
	}
	fclose(table);
	return has_addresses;
}
