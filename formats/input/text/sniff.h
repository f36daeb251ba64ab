/* Looks at both ends of a text, to tell whether it is a trace, who printed it and if it is cut. */
#ifndef FORMATS_INPUT_TEXT_SNIFF_H
#define FORMATS_INPUT_TEXT_SNIFF_H

#include "formats/events/recording.h"
#include "formats/input/io/source.h"
#include "formats/input/text/sniffed.h"

/* Refuses what cannot be read. A last line that is cut short is damage, and leaves SOURCE. */
struct error *text_sniff(struct source *source, struct recording *recording,
			 struct sniffed *ret) MUST_CHECK;

/* For the repaired copy of a text, whose header and first record have moved. */
struct error *text_sniff_again(const struct source *source, struct recording *recording,
			       struct sniffed *sniffed) MUST_CHECK;

#endif
