/* A chart as a picture of lines that needs no script. */
#ifndef FORMATS_OUTPUT_PAGE_LINES_H
#define FORMATS_OUTPUT_PAGE_LINES_H

#include "formats/output/document.h"
#include "util/output.h"

/* A series of level 0 has the colour of a comparison's first set, and any other the second's. */
void lines_write(struct output *output, const struct chart *chart, const struct time_axis *axis);

#endif
