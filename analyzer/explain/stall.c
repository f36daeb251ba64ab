#include "analyzer/explain/stall.h"

const char *const cause_names[] = { "running", "preempted", "irq",     "idle",
				    "timer",   "io",	    "unknown", NULL };

void stall_clear(struct stall *stall)
{
	free(stall->links.at);
	free(stall->pieces.at);
	free(stall->lanes.at);
	*stall = (struct stall){ .table = stall->table,
				 .detail = stall->detail,
				 .start = stall->start,
				 .end = stall->end,
				 .least = stall->least,
				 .pid = stall->pid,
				 .ends_at_exit = stall->ends_at_exit,
				 .comm = stall->comm };
}

void stalls_scope_end(struct stalls *stalls)
{
	VECTOR_EACH(stall, stalls)
		stall_clear(stall);
	free(stalls->at);
}

void stall_put_chain(const struct stall *stall, uint32_t link, struct text *text)
{
	const struct link *last = &stall->links.at[link];

	/* Not a comma, which a spreadsheet could read as part of one number. */
	if (last->depth) {
		stall_put_chain(stall, last->above, text);
		text_add(text, ">", 1);
	}
	if (last->who.pid != PID_UNKNOWN)
		text_printf(text, "%d", last->who.pid);
	else
		text_add(text, "", 0);
}
