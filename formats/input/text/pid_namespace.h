/*
 * If perf ran in a container, each line starts with the id that its task has there, which is 0 for
 * a task outside. The fields of events have the machine's own ids. A switch shows both.
 */
#ifndef FORMATS_INPUT_TEXT_PID_NAMESPACE_H
#define FORMATS_INPUT_TEXT_PID_NAMESPACE_H

#include "formats/input/text/line_prefix.h"
#include "formats/input/text/parsed_block.h"

struct pid_namespace;

/* Leaves *RET alone if the ids agree, which the first few switches show. */
struct error *pid_namespace_find(const struct text_pass *pass,
				 struct pid_namespace **ret) MUST_CHECK;
void pid_namespace_destroy(struct pid_namespace *pid_namespace);

/* Gives HEAD, of the line that ends at LINE_END, the machine's ids, or else PID_UNKNOWN. */
void pid_namespace_translate(const struct pid_namespace *pid_namespace, uint64_t line_end,
			     struct line_prefix *head);

#endif
