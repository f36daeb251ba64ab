/*
 * Finding a text's gaps and repairing a console's log each take passes of their own. Most texts
 * need neither, which this search shows at a fraction of the cost.
 */
#ifndef FORMATS_INPUT_TEXT_QUICK_SEARCH_H
#define FORMATS_INPUT_TEXT_QUICK_SEARCH_H

#include "formats/input/text/line_prefix.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/parsed_block.h"

/* Each is false only if that is sure. */
struct suspicions {
	bool of_loss; /* the text may tell of lost events */
	bool of_console; /* it may have stamps, or records in pieces */
	bool of_instances; /* trace-cmd may have printed several */
};

static inline bool suspicions_any(struct suspicions found)
{
	return found.of_loss || found.of_console || found.of_instances;
}

struct suspicions quick_search(const struct text_pass *pass);

/* One thread's working memory. Starts zeroed. */
struct searcher {
	struct name_cache names;
	struct prefix_parser prefixes;
};

/* The same in one block. */
struct suspicions quick_search_lines(struct searcher *searcher, const struct text_pass *pass,
				     const struct lines *lines);

#endif
