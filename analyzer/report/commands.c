#include "analyzer/report/commands.h"

#include <inttypes.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NEEDS_NO_QUOTES ALPHANUMERIC "+,-./:=@_"

void command_add_word(struct text *command, const char *word)
{
	text_add(command, " ", 1);
	if (!*word || word[strspn(word, NEEDS_NO_QUOTES)])
		text_add_quoted(command, word);
	else
		text_printf(command, "%s", word);
}

void command_add_trace(struct text *command, const char *trace)
{
	SCOPED(free) char *path = xasprintf("%s%s", *trace == '-' ? "./" : "", trace);

	command_add_word(command, text_equal(trace, "-") ? "TRACE" : path);
}

/* A name from a trace may hold anything, so a wildcard stands in for all but plain characters. */
static void add_detail(struct text *command, const char *key, const struct cell *detail)
{
	SCOPED(free) struct text condition = { 0 };

	text_printf(&condition, "%s=", key);
	if (detail->is_number)
		text_printf(&condition, "%" PRIu64, (uint64_t)detail->number);
	for (const char *at = detail->text ?: ""; *at; at++) {
		if (strchr(NEEDS_NO_QUOTES " #()[]", *at))
			text_add(&condition, at, 1);
		else if (condition.at[condition.count - 1] != '*')
			text_add(&condition, "*", 1);
	}
	text_printf(command, " --where");
	command_add_word(command, condition.at);
}

void command_add_stall(struct text *command, const struct stall *stall,
		       const struct recording *recording)
{
	struct time_range time = stall_window(stall, recording);

	text_printf(command, " --of %s --worst 1", stall->table->name);
	if (stall_listed_pid(stall) != PID_UNKNOWN)
		text_printf(command, " --where pid=%d", (int)stall_listed_pid(stall));
	if (stall->table->stall->detail)
		add_detail(command, stall->table->stall->detail, &stall->detail);
	/* Stalls of one thread may overlap, so it is chosen by its end alone. */
	time.start = MAX(time.start, (time.end - 1) / NS_PER_US * NS_PER_US);
	if (time.start < time.end)
		text_printf(command, " --from %s --to %s", seconds_text(time.start).at,
			    seconds_text(time.end).at);
}
