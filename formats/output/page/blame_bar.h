/* A bar that is split by cause. */
#ifndef FORMATS_OUTPUT_PAGE_BLAME_BAR_H
#define FORMATS_OUTPUT_PAGE_BLAME_BAR_H

#include "formats/output/document.h"
#include "util/output.h"

/* A square in the colour of BLAME, for a key. */
void blame_swatch_write(struct output *output, const struct blame *blame);
/* AMOUNTS, one for each blame, take the place of their own unless it is NULL. The scale stays. */
void blame_bar_write(struct output *output, const struct blames *blames, const int64_t *amounts);
/* The bar of some times, and its key. Nothing if there are none. */
void blames_write(struct output *output, const struct blames *blames);

#endif
