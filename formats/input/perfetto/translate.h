/* Turns one Perfetto event into ours, by ftrace's names and in ftrace's units. */
#ifndef FORMATS_INPUT_PERFETTO_TRANSLATE_H
#define FORMATS_INPUT_PERFETTO_TRANSLATE_H

#include "formats/input/perfetto/bundle.h"
#include "formats/input/perfetto/file.h"

/* The task that a CPU runs. A compact switch names only the next one. */
struct running_task {
	int32_t pid, prio;
	struct comm comm;
};

/* No task has this priority. */
#define TASK_UNKNOWN ((struct running_task){ PID_UNKNOWN, 140 })

struct translator;

/* One for each thread and pass. Its arguments must outlive it. */
struct error *translator_create(const struct perfetto_file *file, const struct request *request,
				struct translator **ret) MUST_CHECK;
void translator_destroy(struct translator *translator);
/* What went wrong, other than damage, since the last call. */
struct error *translator_take_error(struct translator *translator) MUST_CHECK;
/* Warns of what its events do not tell. */
void translator_report(const struct translator *translator, struct recording *recording);

/*
 * These append the wanted events of one record, whose time and CPU are in ORIGIN. They return false
 * for a damaged one.
 *
 * DESCRIPTION is for an event that bundles describe: its line as catalog.h has them, interned.
 */
bool translate_plain(struct translator *translator, const struct plain_event *plain,
		     const char *description, size_t symbol_table, struct event *origin,
		     struct batch *batch);
/*
 * For an event that has just been translated: if nothing is wanted of its kind, the type that such
 * records show the recording to hold. Otherwise 0.
 */
uint8_t translator_unwanted_type(const struct translator *translator, uint32_t number,
				 const char *description);
/* The same for a compact waking. */
uint8_t translator_unwanted_waking_type(const struct translator *translator,
					const struct bundle *bundle);
/* These take the next of the bundle's compact records, all but its time. */
bool translate_switch(struct translator *translator, struct bundle *bundle,
		      struct running_task *task, struct event *origin, struct batch *batch);
bool translate_waking(struct translator *translator, struct bundle *bundle,
		      const struct running_task *task, struct event *origin, struct batch *batch);

#endif
