/*
 * The pieces of a text, parsed ahead by threads and handed over in order.
 *
 * Lines may be out of order within two neighbouring pieces. A line that is earlier than one still
 * further back is held at that one's time, the floor. This depends on the text alone, so every
 * table and any number of threads see the same times.
 */
#ifndef FORMATS_INPUT_TEXT_FEED_H
#define FORMATS_INPUT_TEXT_FEED_H

#include "formats/input/text/piece.h"

/* More would only wait for the consumer, and each takes memory. */
#define TEXT_THREADS_MAX 8

struct feed;

/* PASS must outlive it. */
struct feed *feed_create(const struct text_pass *pass);
void feed_destroy(struct feed *feed);
DEFINE_SCOPED(feed)

/* Gives NULL at the end. The piece holds until the next call; its tallies count lines from the top.
 */
struct error *feed_next(struct feed *feed, struct text_piece **ret) MUST_CHECK;
/* No piece that is yet to come has an earlier time. It is -1 until two have had records. */
int64_t feed_floor(const struct feed *feed);

#endif
