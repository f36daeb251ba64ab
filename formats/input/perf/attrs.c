/* The name of each event, and what its samples can be trusted with. */
#include <inttypes.h>

#include "formats/events/stack.h"
#include "formats/input/perf/file.h"
#include "util/text.h"

/* For a file that has lost perf's own names along with its end. */
static char *spell_attr(const struct perf_attr *attr)
{
	static const char *const generic[][10] = {
		[TYPE_HARDWARE] = { "cycles", "instructions", "cache-references", "cache-misses",
				    "branches", "branch-misses", "bus-cycles",
				    "stalled-cycles-frontend", "stalled-cycles-backend",
				    "ref-cycles" },
		[TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults", "context-switches",
				    "cpu-migrations", "minor-faults", "major-faults",
				    "alignment-faults", "emulation-faults", "dummy" },
	};

	if (attr->type < COUNT_OF(generic) && attr->config < COUNT_OF(generic[0]))
		return xstrdup(generic[attr->type][attr->config]);
	if (attr->type == TYPE_TRACEPOINT)
		return xasprintf("tracepoint %" PRIu64, attr->config);
	return xasprintf("type %" PRIu32 " config %#" PRIx64, attr->type, attr->config);
}

static void name_attr(struct perf_file *file, struct perf_attr *attr)
{
	SCOPED(free) char *spelled = spell_attr(attr);
	const char *name = attr->name ? attr->name : spelled;

	if (attr->type == TYPE_TRACEPOINT) {
		const char *known = file->schema && attr->config <= UINT16_MAX
					    ? schema_event_name(file->schema, attr->config)
					    : NULL;
		const char *colon = strchr(name, ':');

		attr->has_format = known;
		name = known ? known : colon ? colon + 1 : name;
	}
	attr->is_cpu_sample = attr->type != TYPE_TRACEPOINT &&
			      (event_is_cpu_sample(name) || event_is_cpu_sample(spelled));
	attr->name = names_intern(file->recording->names, name, strlen(name));
}

/* With a period among a sample's fields, the kernel logs every hit of a tracepoint despite -c. */
static bool is_thinned(const struct perf_attr *attr)
{
	return attr->by_frequency || (attr->period > 1 && !(attr->sample_fields & SAMPLE_PERIOD));
}

/* The events that give less than their users may expect, by cause. */
struct shortfalls {
	struct text formatless, thinned, per_task;
	unsigned int some_cpus;
	bool tracepoints;
};

static void list_event(struct text *list, const char *name)
{
	if (list->count < 200)
		text_list(list, "%s", name);
	else if (list->at[list->count - 1] != '.')
		text_list(list, "...");
}

static bool must_be_system_wide(const struct perf_file *file, const struct perf_attr *attr)
{
	const struct tracepoints *list = &file->recording->tracepoints;
	struct type_set system_wide = tracepoints_with_trait(list, TRACEPOINT_SYSTEM_WIDE);
	struct type_set types = tracepoints_named(
		list, schema_event_system(file->schema, attr->config), attr->name ?: "");

	return type_sets_meet(&types, &system_wide);
}

static bool has_fields(const struct perf_attr *attr)
{
	return attr->has_format && attr->sample_fields & SAMPLE_RAW &&
	       attr->sample_fields & SAMPLE_CPU;
}

static void trust_tracepoint(const struct perf_file *file, struct perf_attr *attr,
			     struct shortfalls *shortfalls)
{
	const char *name = attr->name ? attr->name : "";

	if (!has_fields(attr)) {
		list_event(&shortfalls->formatless, name);
	} else if (is_thinned(attr)) {
		list_event(&shortfalls->thinned, name);
	} else if (attr->per_task) {
		attr->trust = TRUST_OWN_TASKS;
		if (must_be_system_wide(file, attr))
			list_event(&shortfalls->per_task, name);
	} else {
		attr->trust = TRUST_ALL;
		if (attr->cpus && attr->cpus < file->recording->stated_cpus)
			shortfalls->some_cpus = attr->cpus;
	}
	shortfalls->tracepoints = true;
}

/* Only the command line would show a filter, and only the index of IDs shows the CPUs. */
static void note_if_enabled(const struct perf_file *file, const struct perf_attr *attr)
{
	uint64_t online = file->recording->stated_cpus;
	bool is_everywhere = !attr->per_task && online && attr->cpus >= online;

	if (attr->has_format && attr->sample_fields & SAMPLE_RAW &&
	    attr->sample_fields & SAMPLE_CPU && is_everywhere && !is_thinned(attr) &&
	    !attr->excludes_kernel && file->has_command_line && !file->filtered)
		recording_note_enabled(file->recording,
				       schema_event_system(file->schema, attr->config), attr->name);
}

static void warn_only_counted(struct notes *warnings, struct text *list, const char *why)
{
	if (list->at)
		notes_add(warnings, "only 'counts' can use %s: %s", list->at, why);
	free(list->at);
}

static void warn(const struct perf_file *file, struct shortfalls *shortfalls)
{
	struct notes *warnings = &file->recording->warnings;

	warn_only_counted(warnings, &shortfalls->formatless,
			  file->schema || file->piped
				  ? "the file lacks their fields"
				  : "perf writes the formats of tracepoints last, and they are "
				    "missing; 'perf record -o - >FILE' writes them first");
	warn_only_counted(warnings, &shortfalls->thinned,
			  "they were sampled, so most are missing; record with -c 1 and no -F");
	warn_only_counted(warnings, &shortfalls->per_task,
			  "they were recorded only while some tasks ran; record with -a");
	if (shortfalls->some_cpus)
		notes_add(warnings,
			  "only %u of %u CPUs were recorded, so the wakeups, frequency changes and "
			  "completions that the others logged are missing",
			  shortfalls->some_cpus, (unsigned int)file->recording->stated_cpus);
	if (file->filtered && shortfalls->tracepoints)
		notes_add(warnings,
			  "perf record was given a filter or a cgroup, and what that left "
			  "out does not show as lost");
}

void perf_settle_attrs(struct perf_file *file)
{
	struct shortfalls shortfalls = { 0 };
	struct map tracepoints;

	map_init(&tracepoints, 1, sizeof(struct perf_attr *));
	VECTOR_EACH(attr, &file->attrs) {
		name_attr(file, attr);
		/* Where the IDs are indexed, they say it of each event. */
		attr->per_task |= file->per_task && !attr->cpus;
		note_if_enabled(file, attr);
		if (attr->type != TYPE_TRACEPOINT || !attr->sampled)
			continue;
		trust_tracepoint(file, attr, &shortfalls);
		if (!has_fields(attr))
			continue;

		struct perf_attr **previous = map_insert(&tracepoints, MAP_KEY(attr->config));

		if (*previous) {
			(*previous)->instance = (*previous)->instance ?: 1;
			attr->instance = (*previous)->instance + 1;
		}
		*previous = attr;
	}
	map_deinit(&tracepoints);
	warn(file, &shortfalls);
}
