/* `metrics -o DIR/`: a metrics file for each run, named after the run. */
#ifndef ANALYZER_CLI_METRICS_FOLDER_H
#define ANALYZER_CLI_METRICS_FOLDER_H

#include "analyzer/gate/samples.h"

/* Whether OUTPUT, which may be NULL, ends in a slash or is a folder already. */
bool names_folder(const char *output);
/* Makes FOLDER and its parents as needed. No file is replaced unless all could be written. */
struct error *metrics_folder_write(const char *folder, const struct samples *runs,
				   struct notes *warnings) MUST_CHECK;

#endif
