/*
 * Finding a text's gaps and repairing a console's log each take passes of their own. Most texts
 * need neither, which this search shows at a fraction of the cost.
 */
#ifndef FORMATS_INPUT_TEXT_QUICK_SEARCH_H
#define FORMATS_INPUT_TEXT_QUICK_SEARCH_H

#include "formats/input/text/parsed_block.h"

/* Each is false only if that is sure. */
struct suspicions {
	bool of_loss; /* the text may tell of lost events */
	bool of_console; /* it may have stamps, or records in pieces */
	bool of_instances; /* trace-cmd may have printed several */
};

struct suspicions quick_search(const struct text_pass *pass);

#endif
