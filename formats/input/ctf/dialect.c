#include "formats/input/ctf/dialect.h"

#include "util/text.h"

#define MAX_RT_PRIO 100
#define COMPAT "compat_syscall_"

enum rwbs_bit {
	RWBS_WRITE = 1,
	RWBS_DISCARD = 2,
	RWBS_READ = 4,
	RWBS_READ_AHEAD = 8,
	RWBS_BARRIER = 16,
	RWBS_SYNC = 32,
	RWBS_META = 64,
	RWBS_SECURE = 128,
	RWBS_FLUSH = 256,
	RWBS_FUA = 512,
	RWBS_PREFLUSH = 1024,
};

/* LTTng has no systems, so it puts one before each name that does not start with it already. */
static const struct {
	const char *lttng_prefix, *system, *ftrace_prefix;
} renamed[] = {
	{ "irq_softirq_", "irq", "softirq_" },
	{ "timer_hrtimer_", "timer", "hrtimer_" },
	{ "timer_itimer_", "timer", "itimer_" },
	{ "power_cpu_", "power", "cpu_" },
	{ "power_clock_", "power", "clock_" },
	{ "power_wakeup_source_", "power", "wakeup_source_" },
	{ "power_machine_suspend", "power", "machine_suspend" },
	{ "x86_irq_vectors_", "irq_vectors", "" },
	{ "x86_exceptions_", "exceptions", "" },
	{ "preemptirq_", "preemptirq", "" },
	{ "kmem_kmalloc", "kmem", "kmalloc" },
	{ "kmem_kfree", "kmem", "kfree" },
	{ "kmem_mm_", "kmem", "mm_" },
	{ "skb_kfree", "skb", "kfree_skb" },
	{ "skb_consume", "skb", "consume_skb" },
	{ "printk_console", "printk", "console" },
	{ "syscall_entry_", "syscalls", "sys_enter_" },
	{ "syscall_exit_", "syscalls", "sys_exit_" },
	{ COMPAT "entry_", "syscalls", "sys_enter_" },
	{ COMPAT "exit_", "syscalls", "sys_exit_" },
	{ "sched_", "sched", "sched_" },
	{ "block_", "block", "block_" },
	/* What is written to /proc/lttng-logger serves as a marker does. */
	{ "lttng_logger", "ftrace", "print" },
};

struct dialect dialect_of(bool is_perf, uint64_t lttng_version, const char *release)
{
	bool is_unreported = lttng_version < LTTNG_VERSION(2, 9, 15) ||
			     (lttng_version >= LTTNG_VERSION(2, 10, 0) &&
			      lttng_version < LTTNG_VERSION(2, 10, 12));

	return (struct dialect){ is_perf, lttng_version,
				 state_bits_of_kernel(release, !is_perf && is_unreported) };
}

static const char *intern(struct names *names, const char *text)
{
	return names_intern(names, text, strlen(text));
}

static int find_field(const struct ctf_event *event, const char *name, bool is_context)
{
	VECTOR_EACH(field, &event->fields) {
		if (field->name && field->is_context == is_context && text_equal(field->name, name))
			return (int)(field - event->fields.at);
	}
	return NO_FIELD;
}

static void give_role(struct ctf_event *event, enum field_role role, const char *name,
		      bool is_context)
{
	int place = find_field(event, name, is_context);
	bool is_comm =
		role == OWN_COMM || role == TASK_COMM || role == PREV_COMM || role == NEXT_COMM;

	if (place != NO_FIELD && is_comm == (event->fields.at[place].kind >= VALUE_COMM))
		event->roles[role] = place;
}

static void give_task_roles(struct ctf_event *event, const char *pid, const char *tgid,
			    const char *comm)
{
	give_role(event, TASK_PID, pid, false);
	give_role(event, TASK_TGID, tgid, false);
	give_role(event, TASK_COMM, comm, false);
}

static void rename_field(struct ctf_event *event, const char *from, const char *to)
{
	int place = find_field(event, from, false);

	if (place != NO_FIELD)
		event->fields.at[place].name = to;
}

static void convert_field(struct ctf_event *event, const char *name, enum conversion conversion)
{
	int place = find_field(event, name, false);

	if (place != NO_FIELD && event->fields.at[place].kind < VALUE_COMM)
		event->fields.at[place].conversion = conversion;
}

static void translate_perf(struct ctf_event *event, struct names *names)
{
	const char *colon = strchr(event->name, ':');

	if (text_after(event->name, "perf_") && find_field(event, "perf_ip", false) == NO_FIELD) {
		event->is_side_band = true;
		give_task_roles(event, "tid", "pid", "comm");
		return;
	}
	/* After the colon of a counter, such as "cycles:u", come its modifiers. */
	if (colon && find_field(event, "common_type", false) != NO_FIELD) {
		event->system = names_intern(names, event->name, colon - event->name);
		event->name = intern(names, colon + 1) ?: event->name;
	}
	give_role(event, OWN_PID, "perf_tid", false);
	give_role(event, OWN_PID, "common_pid", false);
	give_role(event, OWN_TGID, "perf_pid", false);
	give_role(event, OWN_CPU, "perf_cpu", false);
	give_role(event, SAMPLE_PERIOD, "perf_period", false);
	VECTOR_EACH(field, &event->fields) {
		if (text_after(field->name, "perf_") || text_equal(field->name, "common_type") ||
		    text_equal(field->name, "common_pid"))
			field->name = NULL;
	}
}

/* What ftrace calls a pid is a tid to LTTng, whose pid is the process. */
static void translate_lttng_sched(const struct dialect *dialect, struct ctf_event *event)
{
	static const char *const tasks[][3] = {
		{ "tid", "pid", "tgid" },
		{ "prev_tid", "prev_pid", "prev_tgid" },
		{ "next_tid", "next_pid", "next_tgid" },
		{ "old_tid", "old_pid", "old_tgid" },
		{ "parent_tid", "parent_pid", "parent_tgid" },
		{ "child_tid", "child_pid", "child_tgid" },
	};
	static const char *const priorities[] = { "prio", "prev_prio", "next_prio", "oldprio",
						  "newprio" };
	bool lacks_offset = dialect->lttng_version < LTTNG_VERSION(2, 7, 1) &&
			    text_after(event->name, "sched_wak");

	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		if (find_field(event, tasks[i][0], false) == NO_FIELD)
			continue;
		rename_field(event, tasks[i][1], tasks[i][2]);
		rename_field(event, tasks[i][0], tasks[i][1]);
	}
	for (size_t i = 0; i < COUNT_OF(priorities) && !lacks_offset; i++)
		convert_field(event, priorities[i], FROM_LTTNG_PRIORITY);
	if (text_equal(event->name, "sched_process_fork"))
		give_task_roles(event, "child_pid", "child_tgid", "");
}

static void translate_lttng(const struct dialect *dialect, struct ctf_event *event,
			    struct names *names)
{
	event->is_compat = text_after(event->name, COMPAT);
	if (text_equal(event->name, "lttng_statedump_process_state"))
		give_task_roles(event, "tid", "pid", "name");
	if (text_equal(event->name, "lttng_logger"))
		rename_field(event, "msg", "buf");
	for (size_t i = 0; i < COUNT_OF(renamed) && !event->system; i++) {
		const char *rest = text_after(event->name, renamed[i].lttng_prefix);
		SCOPED(free)
		char *name = rest ? xasprintf("%s%s", renamed[i].ftrace_prefix, rest) : NULL;

		if (name && *name) {
			event->system = renamed[i].system;
			event->name = intern(names, name) ?: event->name;
		}
	}
	if (text_after(event->name, "sched_"))
		translate_lttng_sched(dialect, event);
	if (text_after(event->name, "block_"))
		convert_field(event, "rwbs", FROM_RWBS_BITS);
	give_role(event, OWN_PID, "tid", true);
	give_role(event, OWN_TGID, "pid", true);
	give_role(event, OWN_COMM, "procname", true);
	/* A field that starts with an underscore holds the length of the next one. */
	VECTOR_EACH(field, &event->fields) {
		if (field->is_context || (*field->name == '_' && strstr(field->name, "_length")))
			field->name = NULL;
	}
}

void dialect_translate(const struct dialect *dialect, struct ctf_event *event, struct names *names)
{
	for (size_t role = 0; role < FIELD_ROLES; role++)
		event->roles[role] = NO_FIELD;
	if (dialect->is_perf)
		translate_perf(event, names);
	else
		translate_lttng(dialect, event, names);
	if (!text_equal(event->name, "sched_switch"))
		return;
	convert_field(event, "prev_state", FROM_TASK_STATE);
	give_role(event, PREV_PID, "prev_pid", false);
	give_role(event, PREV_COMM, "prev_comm", false);
	give_role(event, NEXT_PID, "next_pid", false);
	give_role(event, NEXT_COMM, "next_comm", false);
}

enum value_kind converted_kind(const struct ctf_field *field)
{
	const char *end = strchr(field->name, '\0');

	if (field->conversion == FROM_RWBS_BITS)
		return VALUE_TEXT;
	/* LTTng 2.0 stores some names as arrays of numbers. */
	if ((field->kind == VALUE_TEXT || field->kind == VALUE_BYTE_ARRAY) &&
	    end - field->name >= 4 && text_equal(end - 4, "comm"))
		return VALUE_COMM;
	return field->kind;
}

/* In the order in which the kernel writes the letters. Gives their count. */
static size_t spell_rwbs(uint64_t bits, char *letters)
{
	bool moves_data = bits & (RWBS_WRITE | RWBS_DISCARD | RWBS_READ);
	char *to = letters;

	/* Before Linux 4.8, the bit for a flush also stood for one ahead of a write. */
	if (bits & RWBS_PREFLUSH || (bits & RWBS_FLUSH && moves_data))
		*to++ = 'F';
	*to++ = bits & RWBS_WRITE     ? 'W'
		: bits & RWBS_DISCARD ? 'D'
		: bits & RWBS_READ    ? 'R'
		: bits & RWBS_FLUSH   ? 'F'
				      : 'N';
	if (bits & RWBS_SECURE)
		*to++ = 'E';
	if (bits & RWBS_FUA)
		*to++ = 'F';
	if (bits & RWBS_READ_AHEAD)
		*to++ = 'A';
	if (bits & RWBS_SYNC)
		*to++ = 'S';
	if (bits & RWBS_META)
		*to++ = 'M';
	return to - letters;
}

struct field_value dialect_convert(const struct dialect *dialect, const struct ctf_field *field,
				   struct field_value value, struct converted_text *text)
{
	uint64_t number = value.number;

	switch (field->conversion) {
	case FROM_LTTNG_PRIORITY:
		return (struct field_value){ number + MAX_RT_PRIO };
	case FROM_TASK_STATE:
		return (struct field_value){ reported_state(&dialect->state_bits, number) };
	case FROM_RWBS_BITS:
		/* The bit for barriers came later, and moved the others up. */
		if (dialect->lttng_version < LTTNG_VERSION(2, 1, 0))
			number = number % RWBS_BARRIER | number / RWBS_BARRIER * RWBS_SYNC;
		return (struct field_value){ spell_rwbs(number, text->at), text->at };
	default:
		return value;
	}
}
