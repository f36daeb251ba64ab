/* A user's own power model: a CSV file of cpus, freq_khz, power_mw and perhaps idle_state. */
#ifndef FORMATS_POWER_POWER_TABLE_H
#define FORMATS_POWER_POWER_TABLE_H

#include "formats/power/power_model.h"

struct error *power_table_parse(const char *text, struct power_model *model) MUST_CHECK;

#endif
