/*
 * Text reports lost events where the loss ends, but a gap has to be delivered at its start. So gaps
 * are found in a pass of their own. Most texts have none, and a quick search for the kernel's
 * messages shows that without the pass.
 */
#ifndef FORMATS_INPUT_TEXT_GAP_SCAN_H
#define FORMATS_INPUT_TEXT_GAP_SCAN_H

#include "formats/events/recording.h"
#include "formats/input/text/piece.h"

#define TEXT_GAPS_MAX 1000000
#define TEXT_BUFFERS_MAX 65536

/* False if the text surely tells of no loss. */
bool gap_scan_is_needed(const struct text_pass *pass);

/* Fills in PASS's gaps, and counts them in RECORDING. */
struct error *gap_scan_run(struct text_pass *pass, struct recording *recording) MUST_CHECK;

#endif
