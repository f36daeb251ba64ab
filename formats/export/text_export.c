/* Prints an exported trace.dat with the kernel's own formats. */
#include "formats/export/export.h"

#ifdef HAVE_LIBTRACECMD
#include <stdio.h>
#include <sys/wait.h>
#include <trace-cmd.h>
#include <unistd.h>

struct printing {
	struct output *output;
	struct trace_seq line;
};

static int print_record(struct tracecmd_input *handle, struct tep_record *record, int cpu UNUSED,
			void *owner)
{
	struct printing *printing = owner;
	struct tep_handle *tep = tracecmd_get_tep(handle);
	struct trace_seq *line = &printing->line;

	if (record->missed_events > 0)
		output_printf(printing->output, "CPU:%d [LOST %lld EVENTS]\n", record->cpu,
			      record->missed_events);
	else if (record->missed_events)
		output_printf(printing->output, "CPU:%d [LOST EVENTS]\n", record->cpu);
	trace_seq_reset(line);
	tep_print_event(tep, line, record, "%16s-%-5d [%03d] %s ", TEP_PRINT_COMM, TEP_PRINT_PID,
			TEP_PRINT_CPU, TEP_PRINT_LATENCY);
	trace_seq_printf(line, "%5llu.%09llu: ", record->ts / 1000000000, record->ts % 1000000000);
	tep_print_event(tep, line, record, "%s: %s", TEP_PRINT_NAME, TEP_PRINT_INFO);
	while (line->len && line->buffer[line->len - 1] == '\n')
		line->len--;
	/* Text from a trace must not reach a terminal as its commands. */
	for (char *at = line->buffer; at < line->buffer + line->len; at++) {
		if (((unsigned char)*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f)
			*at = '?';
	}
	output_write(printing->output, line->buffer, line->len);
	output_text(printing->output, "\n");
	return printing->output->failure ? -1 : 0;
}

/* Returns the process's exit status, which is an errno if the output has failed. */
static int print_all(int dat, struct output *output)
{
	SCOPED(free) VECTOR(struct tracecmd_input *) handles = { 0 };
	struct printing printing = { output };

	tracecmd_set_loglevel(TEP_LOG_NONE);
	tep_set_loglevel(TEP_LOG_NONE);

	struct tracecmd_input *top = tracecmd_open_fd(dat, TRACECMD_FL_LOAD_NO_PLUGINS);

	if (!top)
		return UINT8_MAX;
	trace_seq_init(&printing.line);
	*VECTOR_PUSH(&handles) = top;
	for (int i = 0; i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *instance = tracecmd_buffer_instance_handle(top, i);

		if (!instance)
			return UINT8_MAX;
		*VECTOR_PUSH(&handles) = instance;
	}

	int failure = tracecmd_iterate_events_multi(handles.at, (int)handles.count, print_record,
						    &printing);

	output_flush(output);
	return output->failure ?: failure < 0 ? UINT8_MAX : 0;
}

struct error *export_text(const struct export *export, struct output *output)
{
	SCOPED(output) struct output *dat = NULL;
	int status = 0;

	TRY(output_open_temporary(&dat));
	TRY(export_dat(export, dat));
	output_flush(dat);
	if (dat->failure || lseek(dat->fd, 0, SEEK_SET))
		return error_new("cannot write %s: %s", dat->name, strerror(dat->failure));
	output_text(output, "# tracer: nop\n");
	if (export->cutting.end) {
		SCOPED(free) char *window = cutting_text(&export->cutting);

		output_printf(output, "# %s\n", window);
	}
	output_flush(output);

	/* The libraries trust the formats in a file, and some make them crash. */
	pid_t child = fork();

	if (!child)
		_exit(print_all(dat->fd, output));
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return error_errno("cannot start a process to print it");
	if (!WIFEXITED(status) || WEXITSTATUS(status) == UINT8_MAX)
		return error_new("libtracecmd cannot print its records; --format dat has them all");
	output->failure = output->failure ?: WEXITSTATUS(status);
	return NULL;
}
#else
struct error *export_text(const struct export *export UNUSED, struct output *output UNUSED)
{
	return error_new(
		"this build of ftally has no libtracecmd; write --format dat, and give that "
		"to 'trace-cmd report'");
}
#endif
