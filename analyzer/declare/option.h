/* Command-line options as data: one table drives the parser, --help and the man page. */
#ifndef ANALYZER_DECLARE_OPTION_H
#define ANALYZER_DECLARE_OPTION_H

#include "util/error.h"
#include "util/text.h"

struct flag {
	const char *name; /* without its dashes; NULL ends a table */
	char letter; /* or 0 */
	const char *argument; /* its name in the help; NULL if it takes none */
	const char *help;
	/* An error gets the flag's name put in front. VALUE lives as long as the target. */
	struct error *(*set)(void *target, const char *value);
	/*
	 * The member of the target that `set` gets. With no `set`, the value goes there, or it is a
	 * bool that becomes true.
	 */
	size_t offset;
	/*
	 * For an option that changes the gate's metrics. It appends text that is equal whenever the
	 * option's effect is, and nothing if the option was not given. A metrics file keeps that
	 * text, and the gate warns about runs that differ in it.
	 */
	void (*describe)(const void *target, struct text *text);
	/* If not NULL, the gate refuses such runs instead, and asks for "the same NOUN". */
	const char *must_agree;
};

#define OPTION_VALUES_SIZE_MAX 4096

/* Options that only some tables take. Several tables may list the same set. */
struct option_set {
	const struct flag *flags;
	/*
	 * The size of the struct that the flags fill in. It starts zeroed, and the table gets it
	 * from settings_options(). With a size of 0, they fill in the struct settings itself.
	 */
	size_t size;
	void (*release)(void *values); /* may be NULL: frees what that struct points to */
	bool for_all_tables; /* `report` and the gate, which make every table, take them too */
};

/* For an analysis: .options = OPTION_SETS(&all_tasks_options, &frequency_options) */
#define OPTION_SETS(...) ((const struct option_set *const[]){ __VA_ARGS__, NULL })

#endif
