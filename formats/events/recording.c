#include "formats/events/recording.h"

#include "formats/events/pid_map.h"
#include "util/number.h"
#include "util/text.h"

#define DAMAGE_NOTES_MAX 5

size_t recorded_cpus(const struct pass_summary *found)
{
	size_t count = 0;

	for (size_t cpu = 0; cpu < found->cpus.count; cpu++)
		count += cpu_was_recorded(found, cpu);
	return count;
}

struct recording *recording_create(void)
{
	struct recording *recording = NEW(struct recording);

	tracepoints_init(&recording->tracepoints);
	recording->names = names_create();
	map_init(&recording->saved_comms, 1, sizeof(const char *));
	map_init(&recording->tgids, 1, sizeof(int32_t));
	return recording;
}

void recording_destroy(struct recording *recording)
{
	free(recording->format);
	free(recording->kernel);
	free(recording->architecture);
	free(recording->clock);
	free(recording->found.cpus.at);
	free(recording->energy_model);
	free(recording->dates.at);
	free(recording->events_of_whole);
	free(recording->enabled_events.at);
	free(recording->cgroups_at_start.at);
	free(recording->cgroups_at_end.at);
	map_deinit(&recording->saved_comms);
	map_deinit(&recording->tgids);
	names_destroy(recording->names);
	notes_clear(&recording->warnings);
	free(recording);
}

void recording_note_skipped_markers(struct recording *recording)
{
	notes_add(&recording->warnings,
		  "the programs' markers were not recorded, as the top-level buffer was in use, so "
		  "their spans and counters are missing");
}

void recording_note_enabled(struct recording *recording, const char *system, const char *name)
{
	struct enabled_event event = {
		names_intern(recording->names, system, strlen(system ?: "")),
		names_intern(recording->names, name, strlen(name ?: "")),
	};

	/* The events of "ftrace" have no switch: tracers and programs write them. */
	if (event.system && event.name && !text_equal(event.system, "ftrace"))
		*VECTOR_PUSH(&recording->enabled_events) = event;
}

void recording_find_enabled(struct recording *recording)
{
	const struct tracepoints *list = &recording->tracepoints;

	VECTOR_EACH(event, &recording->enabled_events) {
		struct type_set types = tracepoints_named(list, event->system, event->name);

		TYPE_SET_EACH(type, &types) {
			if (!(list->at[type]->traits & TRACEPOINT_PROBES))
				type_set_add(&recording->enabled, type);
		}
	}
}

void recording_load_comms(struct recording *recording, const char *text, size_t size)
{
	for (const char *at = text, *end = text + size, *line_end; at < end; at = line_end + 1) {
		uint64_t pid;

		line_end = memchr(at, '\n', end - at) ?: end;
		if (!number_scan(&at, line_end, 10, &pid) || pid > INT32_MAX || at == line_end ||
		    *at++ != ' ')
			continue;

		size_t length = line_end - at;

		while (length && at[length - 1] == '\r')
			length--;
		if (length != 5 || memcmp(at, "<...>", 5) != 0)
			*(const char **)map_insert(&recording->saved_comms, MAP_KEY(pid)) =
				names_intern(recording->names, at, length);
	}
}

void recording_add_tgid(struct recording *recording, int32_t pid, int32_t tgid)
{
	pid_map_add(&recording->tgids, pid, tgid);
}

void recording_load_tgids(struct recording *recording, const char *text, size_t size)
{
	for (const char *at = text, *end = text + size, *line_end; at < end; at = line_end + 1) {
		uint64_t pid, tgid;

		line_end = memchr(at, '\n', end - at) ?: end;
		if (number_scan(&at, line_end, 10, &pid) && at < line_end && *at++ == ' ' &&
		    number_scan(&at, line_end, 10, &tgid) && MAX(pid, tgid) <= INT32_MAX)
			recording_add_tgid(recording, (int32_t)pid, (int32_t)tgid);
	}
}

int32_t recording_tgid(const struct recording *recording, int32_t pid)
{
	/* The kernel lists no process for the idle task. */
	if (!pid && recording->tgids.count)
		return 0;
	return pid_map_find(&recording->tgids, pid);
}

struct error *recording_set_clock(struct recording *recording, const char *text, size_t size)
{
	/* tsc2nsec is trace-cmd's name for cycles that come with their conversion. */
	static const char *const in_ns[] = { "local",	 "global", "perf", "mono",
					     "mono_raw", "boot",   "tai",  "tsc2nsec" };
	SCOPED(free) char *list = xstrndup(text, MIN(size, 1024));
	char *name = strchr(list, '[') ? strchr(list, '[') + 1 : list;

	name[strcspn(name, "] \r\n")] = '\0';
	if (!*name)
		return NULL;
	free(recording->clock);
	recording->clock = xstrdup(name);
	for (size_t i = 0; i < COUNT_OF(in_ns); i++) {
		if (text_equal(name, in_ns[i]))
			return NULL;
	}
	return error_new("its clock '%s' cannot be turned into nanoseconds; record with another, "
			 "such as 'trace-cmd record -C mono'",
			 name);
}

void recording_damage(struct recording *recording, const char *format, ...)
{
	size_t before = recording->warnings.count;
	va_list arguments;

	recording->damaged = true;
	if (recording->damage_notes > DAMAGE_NOTES_MAX)
		return;
	va_start(arguments, format);
	SCOPED(free) char *place = xvasprintf(format, arguments);
	va_end(arguments);
	notes_add(&recording->warnings, "damaged: %s", place);
	if (recording->warnings.count > before && ++recording->damage_notes > DAMAGE_NOTES_MAX) {
		free(recording->warnings.at[--recording->warnings.count]);
		notes_add(&recording->warnings, "damaged in more places than these %d",
			  DAMAGE_NOTES_MAX);
	}
}

void recording_count(struct recording *recording, unsigned int cpu, uint64_t records, int64_t first,
		     int64_t last)
{
	struct pass_summary *found = &recording->found;

	if (!records)
		return;
	int64_t start = recording->cutting.end ? MIN(first, recording->cutting.first) : first;

	found->first = found->records ? MIN(found->first, start) : start;
	found->last = MAX(found->last, MAX(last, recording->cutting.last));
	found->records += records;
	if (cpu == CPU_UNKNOWN)
		return;

	struct cpu_summary *summary = VECTOR_REACH(&found->cpus, cpu);

	summary->first = summary->records ? MIN(summary->first, first) : first;
	summary->last = MAX(summary->last, last);
	summary->records += records;
}

void recording_count_gap(struct recording *recording, unsigned int cpu, uint64_t lost_events)
{
	struct cpu_summary *summary = VECTOR_REACH(&recording->found.cpus, cpu);

	summary->gaps++;
	/* No buffer loses this many, and sums of such counts must not overflow. */
	if (lost_events && lost_events < 1ULL << 48 && summary->lost_events < 1ULL << 48)
		summary->lost_events += lost_events;
	else
		summary->lost_uncounted = true;
}

char *recording_name_events(const struct recording *recording, const struct type_set *types)
{
	struct text text = { 0 };

	for (unsigned int type = 0; type < recording->tracepoints.count; type++) {
		if (type_set_has(types, type))
			text_printf(&text, "%s\n", recording->tracepoints.at[type]->name);
	}
	return text.at;
}

void recording_add_events_of_whole(struct recording *recording)
{
	for (unsigned int type = 0;
	     recording->events_of_whole && type < recording->tracepoints.count; type++) {
		SCOPED(free)
		char *line = xasprintf("\n%s\n", recording->tracepoints.at[type]->name);

		if (strstr(recording->events_of_whole, line))
			type_set_add(&recording->found.present, type);
	}
}

const struct dates *recording_dates(const struct recording *recording)
{
	static struct date_step none;
	static const struct dates same = { &none, 1, 1 };
	const int64_t year_2001 = 978307200 * NS_PER_S;

	if (recording->dates.count)
		return &recording->dates;
	/* No machine has run for so long, so these are dates, as in LTTng. TAI is seconds off. */
	return recording->found.first >= year_2001 && !text_equal(recording->clock ?: "", "tai")
		       ? &same
		       : NULL;
}

int64_t recording_start(const struct recording *recording)
{
	return MAX(recording->found.first, recording->cutting.start);
}

int64_t recording_end(const struct recording *recording)
{
	return MIN(recording->found.last, recording->cutting.end ?: INT64_MAX);
}
