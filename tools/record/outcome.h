/* What the recorder says of a recording that has ended. */
#ifndef TOOLS_RECORD_OUTCOME_H
#define TOOLS_RECORD_OUTCOME_H

#include "tools/record/image.h"
#include "tools/record/wishes.h"

/* NAME is where IMAGE went. It covers LENGTH. */
void say_written(const struct image *image, const char *name, int64_t length);
/* Returns whether any events were lost. */
bool say_losses(const struct drain *drain);
/* Explains HIT from IMAGE, which went to the file PATH, or to standard output for NULL. */
void say_stop(const struct hit *hit, struct image *image, const char *path);
/* For triggers that did not stop it. False if one of them could not have. */
bool say_no_stop(const struct wishes *wishes, const struct past *past);

#endif
