/*
 * Text tells of a loss at its end, and a gap is delivered at its start, so gaps are found in a pass
 * of their own.
 */
#ifndef FORMATS_INPUT_TEXT_GAP_SCAN_H
#define FORMATS_INPUT_TEXT_GAP_SCAN_H

#include "formats/events/recording.h"
#include "formats/input/text/parsed_block.h"

#define TEXT_GAPS_MAX 1000000
#define TEXT_BUFFERS_MAX 65536

/* Fills in PASS's gaps, and counts them in RECORDING. */
struct error *gap_scan_run(struct text_pass *pass, struct recording *recording) MUST_CHECK;

#endif
