#include "formats/input/dat/options.h"

#include <errno.h>
#include <inttypes.h>

#include "util/number.h"
#include "util/text.h"

/* A file has one option for each buffer's statistics, and few others. */
#define OPTIONS_MAX 100000

/* "CPU: 3" and that CPU's stats, or "Buffer: NAME" before those of an instance. */
static struct error *take_stats(struct dat *dat, const char *text)
{
	const char *name = text_after(text + strspn(text, "\n"), "Buffer: ");
	const char *at = text_after(text, "CPU: ");
	uint64_t cpu;

	if (name) {
		SCOPED(free) char *line = xstrndup(name, strcspn(name, "\n"));

		return dat_instance(dat, line, &dat->stats_instance);
	}
	if (at && number_scan(&at, at + strlen(at), 10, &cpu) && cpu < CPUS_MAX)
		buffer_stats_parse(
			text, strlen(text),
			VECTOR_REACH(&dat->instances.at[dat->stats_instance].stats, cpu));
	return NULL;
}

/* An instance's name, a colon, and the text of its last_boot_info. */
static struct error *take_last_boot(struct dat *dat, const char *text)
{
	size_t length = strcspn(text, ":"), instance;
	SCOPED(free) char *name = xstrndup(text, length);

	if (!text[length])
		return NULL;
	TRY(dat_instance(dat, name, &instance));
	dat->instances.at[instance].boot = earlier_boot_parse(text + length + 1);
	return NULL;
}

/* OFFSET has the date in it. */
static void take_date(struct dat *dat, int64_t offset)
{
	dat->date = offset - dat->ring.correction.offset;
	dat->has_date = true;
	dat->ring.correction.offset = offset;
}

static void take_offset(struct dat *dat, const char *text, int64_t scale)
{
	int64_t *offset = &dat->ring.correction.offset;
	char *end;

	errno = 0;

	int64_t ns = strtoll(text, &end, 0);

	if (errno || end == text || end[strspn(end, " \n")] ||
	    __builtin_mul_overflow(ns, scale, &ns) || __builtin_add_overflow(*offset, ns, &ns) ||
	    ns > TIME_MAX || ns < -TIME_MAX)
		recording_damage(dat->ring.recording, "its time offset is not a number within 146 "
						      "years, and is not applied");
	else if (scale == NS_PER_US)
		take_date(dat, ns);
	else
		*offset = ns;
}

static struct error *take_conversion(struct dat *dat, struct cursor data)
{
	struct time_correction *correction = &dat->ring.correction;

	/* An offset follows, which trace-cmd stores and never applies. */
	correction->multiplier = cursor_number(&data, 4);
	correction->shift = cursor_number(&data, 4);
	if (data.overrun || correction->shift > 63)
		return error_new("its conversion from cycles to nanoseconds is corrupt");
	return NULL;
}

/* "Linux HOST RELEASE MACHINE" */
static void take_uname(struct recording *recording, const char *text)
{
	const char *machine = strrchr(text, ' ');
	const char *release = machine ? memrchr(text, ' ', machine - text) : NULL;

	if (!release || recording->kernel)
		return;
	recording->kernel = xstrndup(release + 1, machine - release - 1);
	recording->architecture = xstrdup(machine + 1);
}

/* VERSION starts the option, and a NUL follows its END. */
static void take_attachments(struct recording *recording, const char *version, const char *end)
{
	for (const char *name = strchr(version, 0) + 1; name < end && strchr(name, 0) + 1 < end;) {
		const char *text = strchr(name, 0) + 1;

		if (text_equal(name, ATTACHED_TGIDS))
			recording_load_tgids(recording, text, strlen(text));
		else if (text_equal(name, ATTACHED_ENERGY_MODEL) && !recording->energy_model)
			recording->energy_model = xstrdup(text);
		else if (text_equal(name, ATTACHED_CGROUPS_AT_START))
			cgroup_list_load(&recording->cgroups_at_start, recording->names, text);
		else if (text_equal(name, ATTACHED_CGROUPS_AT_END))
			cgroup_list_load(&recording->cgroups_at_end, recording->names, text);
		else if (text_equal(name, ATTACHED_SKIPPED_MARKERS))
			recording_note_skipped_markers(recording);
		else if (text_equal(name, ATTACHED_DATES))
			dates_load(&recording->dates, text);
		else if (text_equal(name, ATTACHED_WINDOW))
			cutting_load(&recording->cutting, text, strlen(text));
		else if (text_equal(name, ATTACHED_EVENTS) && !recording->events_of_whole)
			recording->events_of_whole = xasprintf("\n%s", text);
		name = strchr(text, 0) + 1;
	}
}

struct error *dat_take_option(struct dat *dat, unsigned int id, struct cursor data)
{
	const char *text = (const char *)data.at;

	if (++dat->options > OPTIONS_MAX)
		return error_new("its options pass the limit of %d", OPTIONS_MAX);
	switch (id) {
	case OPTION_DATE:
	case OPTION_OFFSET:
		take_offset(dat, text, id == OPTION_DATE ? NS_PER_US : 1);
		return NULL;
	case OPTION_CPUCOUNT:
		dat->cpus = cursor_number(&data, 4);
		return NULL;
	case OPTION_TSC2NSEC:
		return take_conversion(dat, data);
	case OPTION_CPUSTAT:
		return take_stats(dat, text);
	case OPTION_LAST_BOOT_INFO:
		return take_last_boot(dat, text);
	case OPTION_TRACECLOCK:
		dat->lists_clocks = true;
		if (*text && !dat->instances.at[0].clock)
			dat->instances.at[0].clock = xstrdup(text);
		return NULL;
	case OPTION_UNAME:
		take_uname(dat->ring.recording, text);
		return NULL;
	case OPTION_VERSION:
		dat->is_ours = text_after(text, OUR_VERSION_PREFIX);
		if (dat->is_ours || text_after(text, EXPORT_VERSION_PREFIX))
			take_attachments(dat->ring.recording, text, text + data.left);
		return NULL;
	case OPTION_TIME_SHIFT:
		if (!dat->guest)
			dat_survive(dat, guest_create(data, &dat->guest),
				    "its times stay on the guest's clock");
		return NULL;
	default:
		return NULL;
	}
}
