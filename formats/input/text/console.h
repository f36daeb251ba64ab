/*
 * Repairs a text that was captured from a console. There each line may have a logger's stamp before
 * it, a kernel message may land in the middle of it, and the terminal may wrap it.
 */
#ifndef FORMATS_INPUT_TEXT_CONSOLE_H
#define FORMATS_INPUT_TEXT_CONSOLE_H

#include "formats/events/recording.h"
#include "formats/input/io/spool.h"
#include "formats/input/text/line_prefix.h"
#include "formats/input/text/sniffed.h"

/*
 * Quick. False if TEXT has only records and the lines that the tools print beside them. On the way
 * it sets *HAS_INSTANCES if a record has an instance's name before it, or room for one.
 */
bool console_may_need_repair(struct prefix_parser *prefixes, const struct sniffed *sniffed,
			     struct scan text, bool *has_instances);

/*
 * Copies SOURCE to TO without the stamps, and with the pieces of each record joined. A record that
 * cannot be put together for certain becomes a mark of a lost event. Lines keep their numbers.
 */
struct error *console_repair(const struct source *source, const struct sniffed *sniffed,
			     struct recording *recording, struct spool *to) MUST_CHECK;

#endif
