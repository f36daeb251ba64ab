/* Finding and reading the runs that a command line names. */
#ifndef ANALYZER_GATE_LOAD_H
#define ANALYZER_GATE_LOAD_H

#include "analyzer/engine/run.h"
#include "analyzer/gate/comparison.h"
#include "analyzer/gate/rules.h"

#define RUNS_MAX 1000

struct loader {
	const struct settings *settings;
	struct notes *warnings; /* about the files; each names its own */
	void (*on_trace)(const char *path, const struct run *run); /* after each pass */
	bool read_stdin;
};

/* PATH is a trace, a metrics file or a folder of them. A run that RUNS has already counts once. */
struct error *load_runs(struct loader *loader, const char *path, struct samples *runs) MUST_CHECK;
/* Refuses runs that were measured in ways that do not compare, and warns of lesser differences. */
struct error *load_check_alike(const struct loader *loader,
			       const struct comparison *comparison) MUST_CHECK;
/* Adds the rules of a limits file. */
struct error *load_rules(struct loader *loader, const char *path, struct rules *rules) MUST_CHECK;

#endif
