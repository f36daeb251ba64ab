/* Finds the events that an instance recorded in full, from the settings that were copied. */
#include <fnmatch.h>

#include "formats/input/tracefs/copy.h"
#include "util/number.h"
#include "util/text.h"

/* The first line of the file FOLDER NAME, to be freed: "" if there is none, "?" if unreadable. */
static char *read_setting(struct copy *copy, const char *folder, const char *name)
{
	SCOPED(free) char *text = NULL;
	SCOPED(error)
	struct error *error = copy_read_text(copy, folder, name, SETTING_MAX_SIZE, &text);

	return error ? xstrdup("?") : xstrndup(text ?: "", strcspn(text ?: "", "\n"));
}

/* MASK is in hex, with a comma between groups of digits: "f,ffffffff". */
static bool mask_has(const char *mask, uint64_t cpu)
{
	uint64_t digits_to_skip = cpu / 4, bits;

	for (size_t i = strlen(mask); i--;) {
		const char *digit = mask + i;

		if (*digit != ',' && !digits_to_skip--)
			return number_scan(&digit, digit + 1, 16, &bits) && bits >> cpu % 4 & 1;
	}
	return false;
}

static bool leaves_out_tasks_or_cpus(struct copy *copy, const char *instance)
{
	SCOPED(free) char *only = read_setting(copy, instance, "set_event_pid");
	SCOPED(free) char *except = read_setting(copy, instance, "set_event_notrace_pid");
	SCOPED(free) char *mask = read_setting(copy, instance, "tracing_cpumask");

	VECTOR_EACH(member, &copy->folder->members) {
		const char *at =
			text_after(text_after(member->path, instance) ?: "", "per_cpu/cpu");
		uint64_t cpu;

		if (*mask && at && number_scan(&at, strchr(at, '\0'), 10, &cpu) &&
		    !mask_has(mask, cpu))
			return true;
	}
	return *only || *except;
}

/* "1*" is an event that triggers switch on and off. */
static bool is_on_and_unfiltered(struct copy *copy, const char *folder)
{
	SCOPED(free) char *enable = read_setting(copy, folder, "enable");

	if (!text_equal(enable, "1"))
		return false;

	SCOPED(free) char *filter = read_setting(copy, folder, "filter");

	return !*filter || text_equal(filter, "none");
}

void copy_note_enabled(struct copy *copy, const char *instance)
{
	if (leaves_out_tasks_or_cpus(copy, instance))
		return;
	VECTOR_EACH(member, &copy->folder->members) {
		const char *path = text_after(text_after(member->path, instance) ?: "", "events/");

		if (!path || fnmatch("*/*/enable", path, FNM_PATHNAME))
			continue;

		const char *name = strchr(path, '/') + 1, *file = strchr(name, '/') + 1;
		SCOPED(free) char *folder = xstrndup(member->path, file - member->path);
		SCOPED(free) char *system = xstrndup(path, name - 1 - path);
		SCOPED(free) char *event = xstrndup(name, file - 1 - name);

		if (is_on_and_unfiltered(copy, folder))
			recording_note_enabled(copy->ring.recording, system, event);
	}
}
