/* The process of each task, from the TGID column of the kernel's text or perf script's PID/TID. */
#ifndef FORMATS_INPUT_TEXT_TGIDS_H
#define FORMATS_INPUT_TEXT_TGIDS_H

#include "formats/input/text/parsed_block.h"

/* This reads the whole text, since an event may name a task long before its own first line. */
struct error *text_find_tgids(const struct text_pass *pass, struct recording *recording) MUST_CHECK;

#endif
