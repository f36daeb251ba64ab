#include "analyzer/gate/show.h"

#include "analyzer/gate/history.h"

struct showing showing_of_comparison(const struct comparison *comparison)
{
	struct run_groups runs = comparison_groups(comparison);

	return (struct showing){ .comparison = comparison,
				 .outcome = comparison->outcome,
				 .reasons = &comparison->reasons,
				 .warnings = &comparison->warnings,
				 .runs = runs,
				 .window = runs_describe_window(&runs) };
}

struct showing showing_of_history(const struct history *history)
{
	struct run_groups runs = history_groups(history);

	return (struct showing){ .history = history,
				 .outcome = history->outcome,
				 .reasons = &history->reasons,
				 .warnings = &history->warnings,
				 .runs = runs,
				 .window = runs_describe_window(&runs) };
}
