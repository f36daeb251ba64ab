/* Tells text that is no trace from a trace, when only its start has arrived. */
#ifndef FORMATS_INPUT_TEXT_JUNK_H
#define FORMATS_INPUT_TEXT_JUNK_H

#include "formats/input/io/source.h"

/* The search for a record gives up within this many bytes. */
#define JUNK_SAMPLE_SIZE (17 << 20)

/* Refuses START if no more of it would make it a trace, or if its records have stopped coming. */
struct error *text_refuse_junk(const struct source *start) MUST_CHECK;

#endif
