/* Puts events in time order. Those of the same time keep the order of their lines. */
#ifndef FORMATS_INPUT_TEXT_ORDER_H
#define FORMATS_INPUT_TEXT_ORDER_H

#include "formats/events/batch.h"
#include "util/sort.h"

void order_sort(struct batch *batch, struct sort_scratch *scratch);
/* Adds LATER, the events of later lines, to BATCH. Each is in order. */
void order_merge(struct batch *batch, const struct batch *later, struct sort_scratch *scratch);

#endif
