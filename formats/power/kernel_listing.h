/*
 * The kernel's energy model, as `grep -r .` prints the folder /sys/kernel/debug/energy_model:
 *
 *	cpu0/cpus:0-3
 *	cpu0/flags:0x1
 *	cpu0/ps:408000/power:27769
 */
#ifndef FORMATS_POWER_KERNEL_LISTING_H
#define FORMATS_POWER_KERNEL_LISTING_H

#include "formats/power/power_model.h"

bool kernel_listing_recognize(const char *text);
struct error *kernel_listing_parse(const char *text, struct power_model *model) MUST_CHECK;

#endif
