#include "tools/record/tasks.h"

#include <glob.h>
#include <unistd.h>

/* The longest name that the kernel's events hold. */
#define COMM_MAX 15

struct known_task {
	bool has_name, has_tgid;
};

void tasks_init(struct tasks *tasks)
{
	map_init(&tasks->known, 1, sizeof(struct known_task));
}

void tasks_deinit(struct tasks *tasks)
{
	free(tasks->names.at);
	free(tasks->tgids.at);
	map_deinit(&tasks->known);
	*tasks = (struct tasks){};
}

static void add_name(struct tasks *tasks, unsigned long pid, const char *name)
{
	struct known_task *task = map_insert(&tasks->known, MAP_KEY(pid));

	if (task->has_name || !*name)
		return;
	text_printf(&tasks->names, "%lu %.*s\n", pid, COMM_MAX, name);
	task->has_name = true;
}

/* TGID starts with the number. */
static void add_tgid(struct tasks *tasks, unsigned long pid, const char *tgid)
{
	struct known_task *task = map_insert(&tasks->known, MAP_KEY(pid));

	if (!task->has_tgid)
		text_printf(&tasks->tgids, "%lu %lu\n", pid, strtoul(tgid, NULL, 10));
	task->has_tgid = true;
}

/* The name that events would hold; "" if the task has gone. */
static void read_comm(const char *path, char name[COMM_MAX + 1])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, name, COMM_MAX);
	const char *worker;

	if (fd >= 0)
		close(fd);
	name[MAX(size, 0)] = 0;
	name[strcspn(name, "\n")] = 0;
	/* /proc adds the workqueue that a worker last served. */
	worker = text_after(name, "kworker/");
	if (worker && (is_digit(*worker) || *worker == 'u'))
		name[strcspn(name, "+-")] = 0;
}

bool tasks_have_true_pids(void)
{
	char name[COMM_MAX + 1];

	read_comm("/proc/2/comm", name);
	return text_equal(name, "kthreadd");
}

/* The kernel's own list holds 128 names by default, and enlarging it would empty it for others. */
void tasks_add_living(struct tasks *tasks)
{
	char name[COMM_MAX + 1];
	glob_t found;

	if (!tasks_have_true_pids() ||
	    glob("/proc/[0-9]*/task/[0-9]*/comm", GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		unsigned long pid = strtoul(strstr(path, "/task/") + strlen("/task/"), NULL, 10);

		read_comm(path, name);
		add_name(tasks, pid, name);
		add_tgid(tasks, pid, path + strlen("/proc/"));
	}
	globfree(&found);
}

/* Calls ADD for each line "PID TEXT" of LINES, which it takes. */
static void add_lines(struct tasks *tasks, char *lines,
		      void (*add)(struct tasks *tasks, unsigned long pid, const char *text))
{
	SCOPED(free) char *saved = lines;

	for (char *rest = saved, *line; (line = strsep(&rest, "\n"));) {
		char *text;
		unsigned long pid = strtoul(line, &text, 10);

		if (pid && *text == ' ')
			add(tasks, pid, text + 1);
	}
}

void tasks_add_older(struct tasks *tasks, const struct tasks *older)
{
	add_lines(tasks, xstrdup(older->names.at ?: ""), add_name);
	add_lines(tasks, xstrdup(older->tgids.at ?: ""), add_tgid);
}

void tasks_add_saved_names(struct tasks *tasks, const struct tracing *tracing)
{
	add_lines(tasks, tracing_read(tracing->top, "saved_cmdlines"), add_name);
}

void tasks_add_saved_tgids(struct tasks *tasks, const struct tracing *tracing)
{
	add_lines(tasks, tracing_read(tracing->top, "saved_tgids"), add_tgid);
}
