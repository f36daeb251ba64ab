/*
 * usage: tracecmd_loop FILE
 * The least that a program built on libtracecmd could do: count the records, in time order.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <trace-cmd.h>

#include "util/memory.h"

static int count_record(struct tracecmd_input *input UNUSED, struct tep_record *record UNUSED,
			int cpu UNUSED, void *count)
{
	++*(unsigned long long *)count;
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: tracecmd_loop FILE");

	struct tracecmd_input *input = tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS);
	unsigned long long count = 0;

	if (!input || tracecmd_iterate_events(input, NULL, 0, count_record, &count) < 0)
		errx(1, "libtracecmd cannot read %s", argv[1]);
	tracecmd_close(input);
	printf("%llu records\n", count);
	return 0;
}
