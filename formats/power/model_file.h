/* Reads a power model in any of its forms. */
#ifndef FORMATS_POWER_MODEL_FILE_H
#define FORMATS_POWER_MODEL_FILE_H

#include "formats/power/power_model.h"

#define POWER_MODEL_MAX_MIB 16

/* PATH is a copy of the kernel's energy_model folder, a listing of it, or a CSV file. */
struct error *power_model_read(const char *path, struct power_model *model) MUST_CHECK;
/* TEXT is a listing or CSV, as UTF-8 with LF line ends. */
struct error *power_model_parse(const char *text, struct power_model *model) MUST_CHECK;

#endif
