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

struct error *tracing_set(struct tracefs_instance *instance, const char *file, const char *value)
{
	SCOPED(free) char *path = tracefs_instance_get_file(instance, file);

	if (tracefs_instance_file_write(instance, file, value) >= 0)
		return NULL;
	if (errno == ENOMEM && strstr(file, "buffer_size_kb"))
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

struct error *tracing_create_instance(struct tracing *tracing)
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
	if (!tracing->own)
		return error_errno("cannot open '%s'", path);

	SCOPED(free) char *clocks = tracing_read(tracing->own, "trace_clock");

	/* Unlike the default, it is in step on all CPUs, and programs can read it too. */
	tracing->clock = xstrdup(strstr(clocks, "mono") ? "mono" : "local");
	return tracing_switch(tracing->own, false);
}

char *tracing_read_setting(struct tracefs_instance *instance, const char *file)
{
	SCOPED(free) char *text = tracing_read(instance, "%s", file);
	const char *choice = strchr(text, '['), *expanded = strchr(text, ':');
	const char *value = choice ? choice + 1 : expanded ? expanded + 2 : text;

	return xstrndup(value, strcspn(value, "])\n"));
}

const struct needed_option needed_options[NEEDED_OPTIONS] = {
	/* Only a buffer that overwrites marks a loss where it happened. */
	{ "options/overwrite", "1" },
	{ "options/markers", "1" },
	/* These add a stack trace to every event. */
	{ "options/stacktrace", "0" },
	{ "options/userstacktrace", "0" },
};

struct error *tracing_set_up_instance(struct tracing *tracing)
{
	SCOPED(free) char *size = xasprintf("%u", tracing->buffer_kb);
	SCOPED(free) char *header = tracing_read(tracing->own, "events/header_page");

	TRY(tracing_set(tracing->own, "trace_clock", tracing->clock));
	TRY(tracing_set(tracing->own, "buffer_size_kb", size));
	for (size_t i = 0; i < COUNT_OF(needed_options); i++)
		if (tracefs_file_exists(tracing->own, needed_options[i].file))
			TRY(tracing_set(tracing->own, needed_options[i].file,
					needed_options[i].value));
	/*
	 * Have the kernel save each task's tgid and name. An instance has no file for record-cmd,
	 * so that goes through trace_options.
	 */
	if (tracefs_file_exists(tracing->own, "options/record-tgid"))
		TRY(tracing_set(tracing->own, "options/record-tgid", "1"));
	if (tracefs_file_exists(tracing->own, "trace_options"))
		TRY(tracing_set(tracing->own, "trace_options", "record-cmd"));
	tracing->layout.big_endian = HOST_IS_BIG_ENDIAN;
	return page_layout_parse(header, strlen(header), &tracing->layout);
}

struct error *tracing_open(struct tracing *tracing, unsigned int buffer_kb)
{
	tracing->buffer_kb = buffer_kb;
	TRY(find_tracefs(tracing));
	TRY(find_cpus(tracing));
	tracing->markers_are_taken = sweep_instances(tracing);
	return NULL;
}

struct error *tracing_switch(struct tracefs_instance *instance, bool on)
{
	return tracing_set(instance, "tracing_on", on ? "1" : "0");
}

void tracing_remove_instance(struct tracing *tracing)
{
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
	free(tracing->clock);
	free(tracing->cpus.at);
	*tracing = (struct tracing){};
}

int64_t tracing_now(const struct tracing *tracing)
{
	static const char label[] = "now ts:";
	SCOPED(free)
	char *stats = tracing_read(tracing->own, "per_cpu/cpu%u/stats", tracing->cpus.at[0]);
	const char *at = strstr(stats, label);
	int64_t time;

	if (!at)
		return 0;
	at += strlen(label);
	at += strspn(at, " ");
	return number_scan_scaled(&at, NS_PER_S, &time) ? time : 0;
}
