#include "tools/record/probes.h"

#include <errno.h>
#include <unistd.h>

#include "util/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* The kernel allows 63 characters for an event's name, and "_begin" takes six. */
#define NAME_MAX_LENGTH 57
/*
 * How many calls may be under way at once. The kernel's default is two for each CPU, which is too
 * few for a function that sleeps.
 */
#define CALLS_MAX "1024"
/*
 * The function's type is not known, so its result is given as an int and as the whole register.
 * These fields also tell a recorder's probes from the user's own. tools/capture.sh has the same.
 */
#define END_FIELDS " ret=$retval:s32 retval=$retval"

static bool is_name(const char *text, const char *characters)
{
	return *text && !is_digit(*text) && !text[strspn(text, characters)];
}

struct error *probe_parse(const char *text, struct function_probe *ret)
{
	const char *equals = strchr(text, '='), *function = equals ? equals + 1 : text;
	const char *colon = strchr(function, ':'), *bare = colon ? colon + 1 : function;
	/* The compiler adds suffixes such as ".isra.0", which an event's name cannot have. */
	SCOPED(free)
	char *name = equals ? xstrndup(text, equals - text) : xstrndup(bare, strcspn(bare, "."));

	if (!is_name(name, NAME_CHARACTERS) || !is_name(bare, NAME_CHARACTERS ".") ||
	    (colon && (colon == function || function + strspn(function, NAME_CHARACTERS) != colon)))
		return error_new("'%s' is neither FUNCTION nor NAME=FUNCTION", text);
	if (strlen(name) > NAME_MAX_LENGTH)
		return error_new("'%s' is too long for an event's name; write NAME=FUNCTION", name);
	*ret = (struct function_probe){ TAKE(name), xstrdup(function) };
	return NULL;
}

void probe_deinit(struct function_probe *probe)
{
	free(probe->name);
	free(probe->function);
}

/* Always appends, because truncating kprobe_events would remove everybody's probes. */
static PRINTF_LIKE(2, 3) bool command(const struct tracing *tracing, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	SCOPED(free) char *line = xvasprintf(format, arguments);
	va_end(arguments);

	int fd = tracefs_instance_file_open(tracing->top, "kprobe_events", O_WRONLY | O_APPEND);
	bool is_done = fd >= 0 && write(fd, line, strlen(line)) >= 0;

	if (fd >= 0)
		close(fd);
	return is_done;
}

static struct error *explain_failure(const struct function_probe *probe)
{
	const char *cause = strerror(errno);

	/* Some kernels give the second for a function that they do not know. */
	if (errno == ENOENT || errno == EINVAL)
		cause = "the kernel allows no probe there, or /proc/kallsyms has no such function; "
			"it may be inlined, have a suffix such as .isra.0, or be in a module that "
			"is not loaded";
	else if (errno == EADDRNOTAVAIL)
		cause = "several functions have that name";
	return error_new("cannot probe '%s': %s", probe->function, cause);
}

/* Sets *EXISTS if kprobe_events has the probe's event with this SUFFIX. */
static struct error *look_up(const struct function_probe *probe, const struct tracing *tracing,
			     const char *suffix, bool *exists)
{
	SCOPED(free) char *defined = tracing_read(tracing->top, "kprobe_events");
	SCOPED(free) char *event = xasprintf(":" PROBE_SYSTEM "/%s_%s ", probe->name, suffix);
	const char *line = strstr(defined, event);
	const char *rest = line ? text_after(line + strlen(event), probe->function) : NULL;

	*exists = line;
	if (!line || (rest && strchr(" \n", *rest)))
		return NULL;
	return error_new("cannot probe '%s': the event " PROBE_SYSTEM ":%s_%s is on another "
			 "function already; choose another name with NAME=FUNCTION",
			 probe->function, probe->name, suffix);
}

static struct error *define_events(struct function_probe *probe, const struct tracing *tracing)
{
	const char *name = probe->name, *function = probe->function;
	bool has_begin, has_end;

	TRY(look_up(probe, tracing, "begin", &has_begin));
	TRY(look_up(probe, tracing, "end", &has_end));
	probe->is_in_use = true;
	/* The end comes first, so that probes_remove() knows a half-made probe as ours. */
	if (!has_end &&
	    !command(tracing, "r" CALLS_MAX ":" PROBE_SYSTEM "/%s_end %s" END_FIELDS "\n", name,
		     function) &&
	    /* Before Linux 4.12 the number of calls could not be set. */
	    !command(tracing, "r:" PROBE_SYSTEM "/%s_end %s" END_FIELDS "\n", name, function))
		return explain_failure(probe);
	if (!has_begin && !command(tracing, "p:" PROBE_SYSTEM "/%s_begin %s\n", name, function))
		return explain_failure(probe);
	return NULL;
}

struct error *probe_define(struct function_probe *probe, const struct tracing *tracing)
{
	if (!tracefs_file_exists(tracing->top, "kprobe_events"))
		return error_new("cannot probe '%s': this kernel lacks CONFIG_KPROBE_EVENTS",
				 probe->function);
	TRY(define_events(probe, tracing));
	probe->missed_before = probe_missed(probe, tracing);
	return NULL;
}

/* Each line of kprobe_profile has an event's name, its hits and its misses. */
uint64_t probe_missed(const struct function_probe *probe, const struct tracing *tracing)
{
	SCOPED(free) char *profile = tracing_read(tracing->top, "kprobe_profile");
	uint64_t missed = 0;

	for (char *rest = profile, *line; (line = strsep(&rest, "\n"));) {
		const char *suffix = text_after(line + strspn(line, " "), probe->name);

		if (suffix && (text_after(suffix, "_begin ") || text_after(suffix, "_end ")))
			missed += strtoull(strrchr(line, ' '), NULL, 10);
	}
	return missed - MIN(missed, probe->missed_before);
}

void probes_remove(const struct tracing *tracing, const char *name)
{
	SCOPED(free) char *defined = tracing_read(tracing->top, "kprobe_events");

	for (char *rest = defined, *line; (line = strsep(&rest, "\n"));) {
		const char *found = text_after(line + strcspn(line, ":"), ":" PROBE_SYSTEM "/");
		char *suffix = found ? strstr(found, "_end ") : NULL;

		if (!suffix || !strstr(suffix, END_FIELDS))
			continue;
		*suffix = '\0';
		/* The kernel refuses while another recorder has the event enabled. */
		if ((!name || text_equal(name, found)) &&
		    command(tracing, "-:" PROBE_SYSTEM "/%s_end\n", found))
			command(tracing, "-:" PROBE_SYSTEM "/%s_begin\n", found);
	}
}
