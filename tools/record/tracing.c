#include "tools/record/tracing.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/record/say.h"
#include "util/bytes.h"
#include "util/number.h"
#include "util/text.h"

/* Instances are named ftally-PID, or ftally-PID-spans. tools/capture.sh does the same. */
#define INSTANCE_PREFIX "ftally-"
#define SPANS_SUFFIX "-spans"

char *tracing_read(struct tracefs_instance *instance, const char *format, ...)
{
	SCOPED(free) char *file = NULL;
	va_list arguments;
	char *content;

	va_start(arguments, format);
	file = xvasprintf(format, arguments);
	va_end(arguments);
	content = tracefs_instance_file_read(instance, file, NULL);
	return content ? content : xstrdup("");
}

uint64_t tracing_statistic(struct tracefs_instance *instance, unsigned int cpu, const char *name)
{
	SCOPED(free) char *stats = tracing_read(instance, "per_cpu/cpu%u/stats", cpu);
	char *rest = stats;

	while (rest) {
		const char *after = text_after(strsep(&rest, "\n"), name);

		if (after && *after == ':')
			return strtoull(after + 1, NULL, 10);
	}
	return 0;
}

static struct error *set(struct tracefs_instance *instance, const char *file, const char *value)
{
	SCOPED(free) char *path = tracefs_instance_get_file(instance, file);

	if (tracefs_instance_file_write(instance, file, value) >= 0)
		return NULL;
	if (errno == ENOMEM && text_equal(file, "buffer_size_kb"))
		return error_new("not enough memory for %s KiB per CPU; lower --buffer", value);
	return error_errno("cannot write '%s' to '%s'", value, path);
}

/* With FTALLY_TRACEFS set, nothing else is looked at and nothing is mounted. */
static struct error *find_tracefs(struct tracing *tracing)
{
	const char *folder = getenv("FTALLY_TRACEFS");

	if (!folder || !*folder) {
		tracing->mounted_by_us = tracefs_tracing_dir_is_mounted(false, NULL) != 1;
		folder = tracefs_tracing_dir();
	}
	if (!folder)
		return error_new("tracefs is not mounted, and mounting it failed: that takes root, "
				 "and a kernel with CONFIG_FTRACE");
	tracing->folder = xstrdup(folder);
	tracing->top = tracefs_instance_alloc(folder, NULL);
	errno = 0;
	if (!tracing->top || !tracefs_dir_exists(tracing->top, "instances"))
		return error_errno("cannot use '%s' as tracefs%s", folder,
				   errno == EACCES ? " without root" : "");
	return NULL;
}

/* Removes the instances of recorders that were killed. True if a live one keeps markers. */
static bool sweep_instances(struct tracing *tracing)
{
	SCOPED(free) char *path = xasprintf("%s/instances", tracing->folder);
	DIR *folder = opendir(path);
	bool markers_taken = false;

	if (!folder)
		return false;
	for (struct dirent *entry; (entry = readdir(folder));) {
		const char *at = text_after(entry->d_name, INSTANCE_PREFIX);
		uint64_t pid;

		if (!at || !number_scan(&at, at + strlen(at), 10, &pid) || pid > INT32_MAX ||
		    (*at && !text_equal(at, SPANS_SUFFIX)) || (pid_t)pid == getpid())
			continue;
		/* The kernel refuses if it is in use from another pid namespace. */
		if (kill((pid_t)pid, 0) && errno == ESRCH &&
		    !unlinkat(dirfd(folder), entry->d_name, AT_REMOVEDIR)) {
			say("note: removed the instance '%s' of a recorder that was killed",
			    entry->d_name);
			tracing->has_swept = true;
		} else if (*at) {
			markers_taken = true;
		}
	}
	closedir(folder);
	return markers_taken;
}

static struct error *find_cpus(struct tracing *tracing)
{
	for (unsigned int cpu = 0; cpu < CPUS_MAX; cpu++) {
		SCOPED(free) char *folder = xasprintf("per_cpu/cpu%u", cpu);

		if (tracefs_dir_exists(tracing->top, folder))
			*VECTOR_PUSH(&tracing->cpus) = cpu;
	}
	return tracing->cpus.count ? NULL : error_new("'%s/per_cpu' has no CPU", tracing->folder);
}

static bool top_level_is_tracing(const struct tracing *tracing)
{
	SCOPED(free) char *tracer = tracing_read(tracing->top, "current_tracer");
	SCOPED(free) char *events = tracing_read(tracing->top, "set_event");

	return *events || (*tracer && !text_equal(tracer, "nop\n"));
}

/* Reading a buffer empties it, so the top-level one is ours only if nobody else is using it. */
static struct error *decide_on_markers(struct tracing *tracing, enum marker_wish wish, bool taken)
{
	const char *loser = wish == MARKERS_OPTIONAL ? "the programs' markers" : "'spans'";
	uint64_t entries = 0;

	if (wish == MARKERS_UNWANTED)
		return NULL;
	if (taken || top_level_is_tracing(tracing)) {
		const char *user = taken ? "another recorder is using it"
					 : "it has a tracer or events on, which "
					   "'trace-cmd reset' would end";

		if (wish == MARKERS_ASKED_FOR)
			return error_new("'spans' needs the top-level buffer, but %s", user);
		say("note: skipping %s, for lack of the top-level buffer: %s", loser, user);
		return NULL;
	}
	VECTOR_EACH(cpu, &tracing->cpus)
		entries += tracing_statistic(tracing->top, *cpu, "entries");
	tracing->keeps_markers = !entries || wish == MARKERS_ASKED_FOR;
	if (entries && tracing->keeps_markers)
		say("note: discarding the older records in the top-level buffer");
	else if (entries)
		say("note: skipping %s, as the top-level buffer holds older records; "
		    "with --for all or --for spans they are discarded",
		    loser);
	return NULL;
}

static struct error *create_instance(struct tracing *tracing)
{
	SCOPED(free)
	char *name = xasprintf(INSTANCE_PREFIX "%d%s", getpid(),
			       tracing->keeps_markers ? SPANS_SUFFIX : "");
	SCOPED(free) char *path = xasprintf("%s/instances/%s", tracing->folder, name);

	/* One that bears our pid may be a dead recorder's, and have other events on. */
	if (rmdir(path) && errno == EBUSY)
		return error_new("'%s' belongs to a recorder in another container", path);
	/* tracefs_instance_create() would look for tracefs by itself. */
	if (mkdir(path, 0750) && errno != EEXIST)
		return error_errno("cannot create '%s'%s", path,
				   errno == EACCES ? " without root" : "");
	tracing->own = tracefs_instance_alloc(tracing->folder, name);
	return tracing->own ? NULL : error_errno("cannot open '%s'", path);
}

/*
 * What to write to get back the setting that reads as TEXT: the choice in "local [mono] boot", and
 * from "7 (expanded: 1408)" the size that the kernel gives a buffer at its first use.
 */
static char *setting_value(const char *text)
{
	const char *choice = strchr(text, '['), *expanded = strchr(text, ':');
	const char *value = choice ? choice + 1 : expanded ? expanded + 2 : text;

	return xstrndup(value, strcspn(value, "])\n"));
}

/* Has tracing_restore() write back to FILE what it holds now. */
static void remember(struct tracing *tracing, const char *file)
{
	SCOPED(free) char *text = tracing_read(tracing->top, "%s", file);

	*VECTOR_PUSH(&tracing->borrowed) =
		(struct borrowed_setting){ xstrdup(file), setting_value(text) };
}

/* Changes a setting of the top level. One that this kernel lacks is passed over. */
static struct error *borrow(struct tracing *tracing, const char *file, const char *value)
{
	SCOPED(free) char *text = tracing_read(tracing->top, "%s", file);
	SCOPED(free) char *old = setting_value(text);

	if (!*old || (text_equal(old, value) && !strstr(text, "expanded")))
		return NULL;
	/* buffer_size_kb reads as X when the CPUs' sizes differ. */
	if (text_equal(old, "X")) {
		VECTOR_EACH(cpu, &tracing->cpus) {
			SCOPED(free) char *own_file = xasprintf("per_cpu/cpu%u/%s", *cpu, file);

			remember(tracing, own_file);
		}
	} else {
		remember(tracing, file);
	}
	return set(tracing->top, file, value);
}

/* The options that change what gets into a buffer. An instance inherits them from the top level. */
static const struct {
	const char *file, *value;
} needed_options[] = {
	/* Only a buffer that overwrites marks a loss where it happened. */
	{ "options/overwrite", "1" },
	{ "options/markers", "1" },
	/* These add a stack trace to every event. */
	{ "options/stacktrace", "0" },
	{ "options/userstacktrace", "0" },
};

static struct error *set_up_instance(struct tracing *tracing, const char *size)
{
	SCOPED(free) char *clocks = tracing_read(tracing->own, "trace_clock");
	SCOPED(free) char *header = tracing_read(tracing->own, "events/header_page");

	TRY(tracing_switch(tracing->own, false));
	/* Unlike the default, it is in step on all CPUs, and programs can read it too. */
	tracing->clock = strstr(clocks, "mono") ? "mono" : "local";
	TRY(set(tracing->own, "trace_clock", tracing->clock));
	TRY(set(tracing->own, "buffer_size_kb", size));
	for (size_t i = 0; i < COUNT_OF(needed_options); i++)
		if (tracefs_file_exists(tracing->own, needed_options[i].file))
			TRY(set(tracing->own, needed_options[i].file, needed_options[i].value));
	/* The kernel is to save each task's process and name. The second option has no file here.
	 */
	if (tracefs_file_exists(tracing->own, "options/record-tgid"))
		TRY(set(tracing->own, "options/record-tgid", "1"));
	if (tracefs_file_exists(tracing->own, "trace_options"))
		TRY(set(tracing->own, "trace_options", "record-cmd"));
	tracing->layout.big_endian = HOST_IS_BIG_ENDIAN;
	return page_layout_parse(header, strlen(header), &tracing->layout);
}

static struct error *set_up_top_level(struct tracing *tracing, const char *size)
{
	/* The file has one page layout, and a new instance takes markers from every CPU. */
	static const char *const alike[] = { "buffer_subbuf_size_kb", "tracing_cpumask" };

	remember(tracing, "tracing_on");
	TRY(tracing_switch(tracing->top, false));
	TRY(borrow(tracing, "trace_clock", tracing->clock));
	TRY(borrow(tracing, "buffer_size_kb", size));
	for (size_t i = 0; i < COUNT_OF(alike); i++) {
		SCOPED(free) char *text = tracing_read(tracing->own, "%s", alike[i]);
		SCOPED(free) char *value = setting_value(text);

		TRY(borrow(tracing, alike[i], value));
	}
	for (size_t i = 0; i < COUNT_OF(needed_options); i++)
		TRY(borrow(tracing, needed_options[i].file, needed_options[i].value));
	if (tracefs_instance_file_clear(tracing->top, "trace") < 0)
		return error_errno("cannot empty '%s/trace'", tracing->folder);
	return NULL;
}

struct error *tracing_open(struct tracing *tracing, unsigned int buffer_kb, enum marker_wish wish)
{
	SCOPED(free) char *size = xasprintf("%u", buffer_kb);

	tracing->buffer_kb = buffer_kb;
	TRY(find_tracefs(tracing));
	TRY(find_cpus(tracing));
	TRY(decide_on_markers(tracing, wish, sweep_instances(tracing)));
	TRY(create_instance(tracing));
	TRY(set_up_instance(tracing, size));
	return tracing->keeps_markers ? set_up_top_level(tracing, size) : NULL;
}

struct error *tracing_switch(struct tracefs_instance *instance, bool on)
{
	return set(instance, "tracing_on", on ? "1" : "0");
}

void tracing_restore(struct tracing *tracing)
{
	while (tracing->borrowed.count) {
		struct borrowed_setting *setting = &tracing->borrowed.at[--tracing->borrowed.count];

		say_error(error_wrap(set(tracing->top, setting->file, setting->value), "warning"));
		free(setting->file);
		free(setting->value);
	}
	if (tracing->own && tracefs_instance_destroy(tracing->own))
		say_error(error_errno("warning: cannot remove the instance '%s'",
				      tracefs_instance_get_name(tracing->own)));
	tracefs_instance_free(TAKE(tracing->own));
}

void tracing_close(struct tracing *tracing)
{
	tracefs_instance_free(tracing->top);
	/* This fails if somebody has begun to use it, and then it should stay. */
	if (tracing->folder && tracing->mounted_by_us)
		umount(tracing->folder);
	free(tracing->folder);
	free(tracing->borrowed.at);
	free(tracing->cpus.at);
	*tracing = (struct tracing){};
}
