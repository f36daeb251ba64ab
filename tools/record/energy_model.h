/* The kernel's energy model, which gives each CPU's power at each frequency. It is in debugfs. */
#ifndef TOOLS_RECORD_ENERGY_MODEL_H
#define TOOLS_RECORD_ENERGY_MODEL_H

/*
 * The model as `grep -r . /sys/kernel/debug/energy_model` prints it, for the caller to free.
 * NULL if the board has none.
 */
char *energy_model_read(void);

#endif
